"""Our own JSON: bad input, limits, and streaming."""

import io
import json
import tracemalloc

import pytest

from records.domain.errors import Invalid, TooLarge
from reviews.intake import jsontext
from reviews.intake.files import read_sources
from reviews.intake.limits import MAX_BYTES, MAX_OBSERVATIONS
from reviews.intake.skipped import SkippedRows
from reviews.intake.tools import parts
from tests.reviews.intake import outputs
from tests.reviews.intake.outputs import read, values
from tests.support.builders import a_document, a_source

SOURCE = a_source("a", value="262.0")
DOCUMENT = json.dumps(a_document(SOURCE), indent=1)
VALUE = "/profiles/0/observations/0/value"
BAD_INPUT = {
    "unknown key": ('"title"', '"titel"', "/titel: Unknown key 'titel'. Did you mean 'title'?"),
    "negative": ('"262.0"', "-1.5", f"{VALUE}: A figure cannot be negative"),
    "NaN": ('"262.0"', "NaN", f"{VALUE}: Expected a decimal figure"),
    "unitless": ('"tokens/s"', "null", "/observations/0/unit: Every observation needs a unit"),
    "wrong unit": ('"tokens/s"', '"GB"', "/observations/0/unit: The unit GB does not fit generation"),
    "script": ("https://example.org/a", "javascript:alert(1)", "/url: Expected an http or https address"),
    "NUL": ("Post a", "Post\\u0000", "/title: Text cannot hold NUL"),
    "duplicate key": ('"title"', '"author"', "the key 'author' is in one object twice"),
    "malformed": ('"262.0"', "262.0.0", "Malformed JSON on line"),
    "deep": ('"262.0"', "[" * 40 + "]" * 40, "more than 32 levels"),
    "very deep": ('"262.0"', "[" * 100_000, "more than 32 levels"),
}


def loaded(data, name="-", skipped=None):
    return list(read_sources(io.BytesIO(data.encode() if isinstance(data, str) else data), name, skipped))


def refusal(data):
    with pytest.raises(Invalid) as raised:
        loaded(data)
    return str(raised.value)


@pytest.mark.parametrize("fault", BAD_INPUT)
def test_bad_input_names_its_field_or_line(fault):
    good, bad, message = BAD_INPUT[fault]
    line = json.dumps(SOURCE) + "\n"

    assert message in refusal(DOCUMENT.replace(good, bad))
    in_lines = refusal(line + "\n" + line.replace(good, bad) + line)
    assert message in in_lines
    assert "line 3" in in_lines


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (DOCUMENT[:-2], "Malformed JSON on line"),
        (DOCUMENT + "x", "Extra data"),
        (DOCUMENT.replace('"version": 1', '"version": 1,\n"version": 1'), "line 4: the key 'version'"),
        (DOCUMENT.replace('"version": 1', '"version": 2'), "/version: Expected 1"),
        (DOCUMENT.replace("Post a", "Café").encode("cp1252"), "line 7: it is not UTF-8"),
        ('{"format": "highvram.submission", "version": 1, "sources": []}', "/sources: Expected a list"),
        ('{"format": "highvram.submission", "version": 1, "sources": 5}', "/sources: Expected a list"),
        ('{"a": 1}', "/format"),
        ("[1]", "which is an object"),
        ("{oops", "line 1, column 2"),
    ],
)
def test_a_broken_document_says_where(data, message):
    assert message in refusal(data)


def test_a_number_keeps_its_digits_in_any_unicode_encoding():
    for encoding in ("utf-8-sig", "utf-16", "utf-16-be"):
        assert values(DOCUMENT.replace('"262.0"', "11992.70").encode(encoding)) == ["11992.70"]


def test_a_code_fence_around_a_document_is_passed_over():
    assert (
        loaded(f"```json\n{DOCUMENT}\n```\n") == loaded(f"```\n{json.dumps(SOURCE)}\n```") == loaded(DOCUMENT)
    )


def test_json_may_be_nested_32_levels_and_brackets_in_text_do_not_count():
    assert jsontext.loads("[" * 32 + json.dumps('\\"' + "[{" * 40) + "]" * 32)
    for data in ("[" * 33 + "]" * 33, '{"a":' * 33 + "1" + "}" * 33):
        with pytest.raises(Invalid, match="32 levels"):
            jsontext.loads(data)
    with pytest.raises(Invalid, match="32 levels"):
        read(json.dumps(outputs.RECORD | {"more": json.loads("[" * 32 + "]" * 32)}))


def test_lines_of_sources_are_told_from_a_tools_lines_by_content():
    with_tool_output = dict(reversed(a_source("a", output=outputs.JSONL * 300).items()))

    assert loaded(json.dumps(with_tool_output), "run.txt")[0]["key"] == "post-a"
    assert loaded(outputs.JSONL, "sources.jsonl")[0]["profiles"][0]["runtime"]["harness"] == "llama-bench"


@pytest.mark.parametrize("chunk", [1, 7, 100])
def test_where_a_document_is_cut_into_chunks_does_not_matter(monkeypatch, chunk):
    text = json.dumps(dict(reversed(a_document(a_source(title='é\\"'), a_source()).items())), indent=1)
    whole, fault = loaded(text), refusal(text.replace('"version": 1', '"version": ?'))
    monkeypatch.setattr(jsontext, "_CHUNK", chunk)

    assert loaded(text) == whole
    assert refusal(text.replace('"version": 1', '"version": ?')) == fault


def test_a_large_document_is_never_held_whole(tmp_path):
    path = tmp_path / "large.json"
    path.write_text(json.dumps(a_document(*(a_source(notes=["n" * 5000] * 20) for _ in range(300)))))

    tracemalloc.start()
    with path.open("rb") as file:
        count = sum(1 for _ in read_sources(file, path.name))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert count == 300
    assert peak < path.stat().st_size / 4


def test_large_tool_output_is_loaded_in_parts_that_keep_the_header_and_the_line_numbers(monkeypatch):
    monkeypatch.setattr(parts, "MAX_BYTES", 2000)
    monkeypatch.setattr(parts, "_PART", 1000)
    row, skipped = outputs.CSV.splitlines(True)[1], SkippedRows()

    sources = loaded(outputs.CSV + row * 40 + row.replace("88.200000", "inf"), skipped=skipped)

    assert (len(sources) > 2, sum(len(source["profiles"]) for source in sources)) == (True, 41)
    assert [row.line for row in skipped.listed()] == [43]


def many(kind, rows):
    if kind == "sheet":
        return "metric,value,unit\n" + "generation,1,t/s\n" * rows
    if kind == "output":
        return "[ Prompt: 2.0 t/s | Generation: 1.0 t/s ]\n" * (rows // 2)
    source = a_source()
    source["profiles"][0]["observations"] = [{"metric": "generation", "value": "1", "unit": "t/s"}] * rows
    return json.dumps(a_document(source))


@pytest.mark.parametrize("kind", ["sheet", "output", "document"])
def test_an_upload_holds_ten_thousand_observations_and_a_load_any_number(kind):
    with pytest.raises(TooLarge, match="10,000 observations"):
        read(many(kind, MAX_OBSERVATIONS + 2))

    rows = [
        row
        for source in loaded(many(kind, MAX_OBSERVATIONS + 2))
        for p in source["profiles"]
        for row in p["observations"]
    ]
    assert len({row["id"] for row in rows}) == len(rows) > MAX_OBSERVATIONS


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b" " * (MAX_BYTES + 1), "10 MB"),
        (b"t/s\n" * 300_001, "lines"),
        (b"metric,value,unit\n" + b",1\n" * 10_002, "rows"),
    ],
    ids=["bytes", "lines", "skipped rows"],
)
def test_other_limits_of_an_upload(data, cause):
    with pytest.raises(TooLarge, match=cause):
        read(data)

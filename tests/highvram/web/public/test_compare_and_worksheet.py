import csv
import io

from reviews.services import moderation
from tests.support.builders import publish

W = "profile.workload."
CONTROLLED = {
    "timing_definition": "Decode alone.",
    "profile.model.revision": "abc",
    W + "configured_context": 4096,
    W + "batch_size": 1,
    W + "concurrency": 1,
    W + "peak_memory": {"value": "5", "unit": "GB"},
}


def a_pair(value="100.0", **changes):
    publish("a", value=value, changes=CONTROLLED)
    publish("b", value="150.0", changes=CONTROLLED | {"profile.hardware.name": "RTX 5090"} | changes)


def test_a_matched_pair_has_a_ratio(read, api):
    a_pair()

    answer = api().get("compare/", a="a", b="b").json()

    assert (answer["verdict"], answer["differs"], answer["unknown"], answer["ratio"]) == (
        "matched",
        [],
        [],
        "1.5",
    )
    assert "B is 1.5 × A" in read("/compare/?a=a&b=b").text
    assert "B is 0.667 × A" in read("/compare/?ids=b&ids=a").text


def test_an_unknown_field_leaves_no_ratio(read, api):
    a_pair(**{W + "batch_size": None})

    answer, page = api().get("compare/", a="a", b="b").json(), read("/compare/?a=a&b=b")

    assert (answer["verdict"], answer["unknown"], answer["ratio"]) == ("unknown", [W + "batch_size"], None)
    assert "Batch size 1 Not reported Unknown" in page.text
    assert "× A" not in page.text


def test_a_difference_leaves_no_ratio(read, api):
    a_pair(**{"profile.model.quantization": "Q8_0"})

    answer, page = api().get("compare/", a="a", b="b").json(), read("/compare/?a=a&b=b")

    assert (answer["verdict"], answer["differs"]) == ("differs", ["profile.model.quantization"])
    assert "Quantization Q4_0 Q8_0 Differs" in page.text
    assert "× A" not in page.text


def test_there_is_no_ratio_to_zero_or_to_a_retracted_record(api, moderator):
    a_pair(value="0")
    assert api().get("compare/", a="a", b="b").json()["ratio"] is None
    assert api().get("compare/", a="b", b="a").json()["ratio"] is not None

    moderation.retract_record(actor=moderator, record_id="a", seen=1, reason="Wrong card.")

    assert api().get("compare/", a="b", b="a").json()["ratio"] is None


def test_the_same_hardware_is_explained(read):
    publish("a")
    publish("b")

    assert "As a repeat of one setup: matched" in read("/compare/?a=a&b=b").text


def test_one_record_is_offered_partners_and_a_bad_choice_is_named(read, api):
    a_pair()

    assert "?a=a&b=b" in read("/compare/?a=a").links
    assert "takes two records" in read("/compare/?ids=a&ids=b&ids=a", 400).text
    assert "nope" in read("/compare/?a=a&b=nope", 404).text
    assert api().get("compare/", a="a", b="nope").status_code == 404
    assert api().get("compare/", a="a").json()["errors"][0]["pointer"] == "/b"


def test_the_worksheet_has_ids_links_settings_unknowns_and_blank_targets(client, db):
    a_pair()

    response = client.get("/worksheet/worksheet.txt?ids=a,b")

    text = response.content.decode()
    assert response["Content-Disposition"].startswith("attachment")
    for said in (
        "/records/a/?revision=1",
        "https://example.org/b",
        "Quantization: Q4_0",
        "exact hardware",
        "offer",
    ):
        assert said in text
    assert "KV cache type" in text.split("Not reported")[1]
    assert text.count("[ ] Pass   [ ] Fail") == 8


def test_the_csv_worksheet_leaves_targets_and_unknowns_empty_and_runs_no_formula(client, db):
    publish("a", value="262.0", title="=1+1")

    [row] = csv.DictReader(io.StringIO(client.get("/worksheet/worksheet.csv?ids=a").content.decode()))

    assert (row["id"], row["value"], row["source_title"]) == ("a", "262.0", "'=1+1")
    assert row["quality_target"] == row["memory_pass"] == row["workload_batch_size"] == ""


def test_a_worksheet_refuses_unknown_ids_and_too_many(read):
    assert "no record 'nope'" in read("/worksheet/?ids=nope", 404).text
    assert "up to 25" in read("/worksheet/?ids=" + ",".join(map(str, range(26))), 400).text
    assert "at least one" in read("/worksheet/worksheet.txt", 400).text

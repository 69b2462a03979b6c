import csv
import io
import zipfile
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook, load_workbook

from records.domain.errors import Invalid, TooLarge
from reviews.intake import document, template
from tests.reviews.intake.outputs import profiles, read, values

NAMES = ["metric", "value", "unit", "source_url", "source_published", "hardware_name"]
NAMES += ["workload_prompt_tokens", "workload_flash_attention"]
ROWS = [
    [
        "prompt_processing",
        "11992.70",
        "tokens/s",
        "https://example.org/a",
        "2025-05-16",
        "Café; 16",
        "2048",
        "true",
    ],
    ["generation", "119.782", "tokens/s", "https://example.org/a", "2025-05-16", "Café; 16", "2048", "true"],
    ["generation", "262.0", "tokens/s", "https://example.org/b", "2025-03-04", 'A "B", C', "", ""],
]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def as_xlsx(rows, formats=None):
    book, file = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for cell, number_format in (formats or {}).items():
        book.active[cell].number_format = number_format
    book.save(file)
    return file.getvalue()


def one_cell(name, cell, *others):
    """A sheet whose first row has this cell, and whose other rows have the others."""
    rows = [{"metric": "generation", "value": "7", "unit": "t/s", name: each} for each in (cell, *others)]
    return as_csv([list(rows[0]), *(row.values() for row in rows)])


CLEAN = as_csv([NAMES, *ROWS])


def test_rows_that_agree_share_a_source_and_a_profile():
    first, second = read(CLEAN).document["sources"]

    assert [len(source["profiles"]) for source in (first, second)] == [1, 1]
    assert values(CLEAN) == ["11992.70", "119.782", "262.0"]
    assert first["profiles"][0]["workload"] == {"prompt_tokens": 2048, "flash_attention": True}
    assert "workload" not in second["profiles"][0]


@given(
    delimiter=st.sampled_from(",;\t"),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252", "xlsx"]),
    header=st.sampled_from([str, str.upper, lambda name: f" {name.replace('_', ' ').title()} "]),
    marks=st.sampled_from([("", "."), (",", "."), ("", ","), (".", ","), ("\xa0", ",")]),
    day=st.sampled_from(
        ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%Y/%m/%d 00:00"]
    ),
    unknown=st.sampled_from(["", "n/a", "N/A", "-"]),
    above=st.sampled_from([[], [["My results"], []], [["sep=;"]]]),
    order=st.permutations(range(len(NAMES))),
)
def test_however_it_is_saved_a_sheet_reads_as_the_clean_one(
    delimiter, line_end, quoting, encoding, header, marks, day, unknown, above, order
):
    def saved(row):
        whole, fraction = row[1].split(".")
        value = f"{int(whole):,}".replace(",", marks[0]) + marks[1] + fraction
        cells = [
            row[0],
            value,
            *row[2:4],
            date.fromisoformat(row[4]).strftime(day),
            *row[5:7],
            row[7].upper(),
        ]
        return [cells[place] or unknown for place in order]

    rows = [
        *above,
        [header(NAMES[place]) for place in order],
        saved(ROWS[0]),
        [],
        *map(saved, ROWS[1:]),
        [""] * 8,
    ]
    text = as_csv(rows, delimiter=delimiter, lineterminator=line_end, quoting=quoting)

    assert read(as_xlsx(rows) if encoding == "xlsx" else text.encode(encoding)) == read(CLEAN)


def test_typed_cells_of_a_workbook_read_as_they_are_shown():
    rows = [
        [
            row[0],
            float(row[1]),
            *row[2:4],
            date.fromisoformat(row[4]),
            row[5],
            *((2048, True) if row[6] else ()),
        ]
        for row in ROWS
    ]

    assert read(as_xlsx([NAMES, *rows], {"B2": "#,##0.00", "B4": "0.0"})) == read(CLEAN)


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        (one_cell("value", "1,234"), "cell B2 (line 2, value): '1,234' could be 1234 or 1.234"),
        (one_cell("value", "1,234", "2.5"), "could be 1234 or 1.234"),
        (one_cell("value", "1.234", "2,5"), "could be 1234 or 1.234"),
        (
            one_cell("source_published", "03/04/2025"),
            "cell D2 (line 2, source_published): The date '03/04/2025' could",
        ),
        (one_cell("source_published", "2025/02/30"), "not in the calendar"),
        (one_cell("value", "-3"), "cannot be negative"),
        (one_cell("value", "NaN"), "cell B2"),
        (one_cell("value", "#DIV/0!"), "spreadsheet's error"),
        (one_cell("unit", ""), "cell C2 (line 2, unit): Every observation needs a unit"),
        (one_cell("unit", "ms"), "does not fit generation"),
        (one_cell("source_url", "javascript:alert(1)"), "cell D2"),
        (one_cell("hardware_name", "a\0"), "NUL"),
        (one_cell("workload_batch_size", "1.5"), "whole number"),
        (one_cell("model_size_value", "3.5"), "model_size_unit"),
        (one_cell("workload_settings", '{"a": }'), "Malformed JSON"),
        ("metric,value,unit\ngeneration,1,5,t/s\n", "cell D2 (line 2): This cell has no column"),
        ('metric,value,unit\ngeneration,"1,t/s\n', "line 2: A quotation mark"),
        ("metric,value,Value,unit\n", "twice"),
        ("metric,value\ngeneration,1\n", "no unit column"),
        ("metric,value,unit\n", "no observations"),
    ],
)
def test_a_cell_that_is_wrong_or_ambiguous_is_named(sheet, message):
    with pytest.raises(Invalid) as refusal:
        read(sheet)

    assert message in str(refusal.value)


def test_a_missing_result_a_total_and_an_unknown_column_are_named_and_left_out():
    sheet = "id,metric,value,unit,hardware_nmae\na,generation,5,t/s,x\nb,generation,n/a,t/s,x\nTotal,,5,,\n"

    assert values(sheet) == ["5"]
    assert [row.line for row in read(sheet).skipped] == [1, 3, 4]
    assert "Did you mean hardware_name?" in read(sheet).skipped[0].reason


def test_lists_and_settings_can_be_typed_without_json():
    assert profiles(one_cell("profile_tags", "vision, agentic"))[0]["tags"] == ["vision", "agentic"]
    assert profiles(one_cell("workload_settings", "a=1; b = 2"))[0]["workload"] == {
        "settings": {"a": "1", "b": "2"}
    }


def test_both_templates_read_back_once_filled_in():
    row = dict(zip(NAMES, ROWS[0], strict=True))
    cells = [row.get(column.name, "") for column in template.TEMPLATE_COLUMNS]
    book, file = load_workbook(io.BytesIO(template.as_xlsx())), io.BytesIO()
    book.active.append(cells)
    book.save(file)

    for filled in (template.as_csv() + as_csv([cells]).encode(), file.getvalue()):
        assert read(filled) == read(as_csv([NAMES, ROWS[0]]))
        assert document.read_upload(read(filled).document)


def with_sheet_xml(change):
    original, file = zipfile.ZipFile(io.BytesIO(as_xlsx([NAMES, *ROWS]))), io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy:
        for name in original.namelist():
            copy.writestr(name, change(original.read(name)) if "sheet1" in name else original.read(name))
    return file.getvalue()


@pytest.mark.parametrize(
    ("change", "refusal", "cause"),
    [
        (lambda xml: xml + b" " * (65 << 20), TooLarge, "unpacks to more than 64 MB"),
        (lambda xml: b'<!DOCTYPE a [<!ENTITY b "c">]>' + xml, Invalid, "entities"),
        (lambda xml: xml[: len(xml) // 2], Invalid, "damaged"),
    ],
)
def test_a_workbook_that_is_a_bomb_or_broken_is_refused(change, refusal, cause):
    with pytest.raises(refusal, match=cause):
        read(with_sheet_xml(change))

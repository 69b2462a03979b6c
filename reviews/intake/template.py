"""An empty spreadsheet for contributors: the snapshot's columns, with the most used ones first."""

import csv
import io

from openpyxl import Workbook
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from records.domain.fields import IDENTIFIERS
from records.snapshots.format.contract import COLUMNS, Column

_FIRST = (
    "source_url",
    "hardware_name",
    "model_name",
    "model_quantization",
    "runtime_name",
    "workload_test",
    "workload_prompt_tokens",
    "workload_generated_tokens",
    "metric",
    "value",
    "unit",
)
_HINTS = {
    "figure": "A number as the source prints it, such as 262.0",
    "count": "A whole number",
    "flag": "true or false",
    "date": "2025-05-16, 2025-05 or 2025",
    "url": "An http or https address",
    "list": 'One entry, or a JSON list such as ["first", "second"]',
    "map": 'A JSON object such as {"n_batch": "2048"}',
    "text": "Text",
}
TEMPLATE_COLUMNS = sorted(
    (column for column in COLUMNS if column.field and column.field.path not in IDENTIFIERS),
    key=lambda column: _FIRST.index(column.name) if column.name in _FIRST else len(_FIRST),
)


def _choices(column: Column) -> tuple[str, ...]:
    return column.field.kind.choices if column.field and column.part != "value" else ()


def _hint(column: Column) -> str:
    kind = column.field.kind.name if column.field and not column.part else "figure"
    return ", ".join(_choices(column)) or _HINTS[kind]


def as_csv() -> bytes:
    sheet = io.StringIO()
    csv.writer(sheet).writerow(column.name for column in TEMPLATE_COLUMNS)
    return sheet.getvalue().encode("utf-8-sig")  # with the mark, Excel saves it as UTF-8 again


def as_xlsx() -> bytes:
    book = Workbook()
    sheet, guide = book.worksheets[0], book.create_sheet("Columns")
    sheet.title, sheet.freeze_panes = "Observations", "A2"
    guide.append(["Column", "Meaning", "What to write; leave the cell empty if the source does not say"])
    for place, column in enumerate(TEMPLATE_COLUMNS, 1):
        letter = get_column_letter(place)
        sheet.cell(1, place, column.name).font = Font(bold=True)
        sheet.column_dimensions[letter].width = max(len(column.name) + 3, 14)
        sheet.column_dimensions[letter].number_format = "@"  # or the spreadsheet turns 262.0 into 262
        if choices := _choices(column):
            menu = DataValidation(type="list", formula1=f'"{",".join(choices)}"', allow_blank=True)
            menu.add(f"{letter}2:{letter}10001")
            sheet.add_data_validation(menu)
        guide.append([column.name, column.description, _hint(column)])
    for letter, width in zip("ABC", (36, 32, 80), strict=True):
        guide.column_dimensions[letter].width = width
        guide[f"{letter}1"].font = Font(bold=True)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()

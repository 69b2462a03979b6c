"""A worksheet for testing one's own workload against chosen records. The targets are the reader's to fill in."""

import csv
from typing import NamedTuple

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from highvram.web.public.display import citations, setups
from highvram.web.public.display.setups import Fact
from records import queries
from records.domain import display
from records.domain.errors import Invalid, NotFound
from records.domain.records import Record
from records.domain.values import shown
from records.snapshots.format import contract

MAX_RECORDS = 25
_MEANING = ("scope", "statistic", "timing_definition")
TARGETS = {
    "Quality": "Answers that you would accept on your own prompts",
    "First response": "The longest wait for the first token",
    "Completion time": "The longest wait for a whole answer",
    "Memory": "The most in use, at your longest context",
}
REMINDER = (
    "Before you buy, confirm the exact hardware (edition, memory and number of devices) and the offer itself "
    "(price, condition, seller and returns)."
)


class Entry(NamedTuple):
    record: Record
    link: str
    settings: list[Fact]
    unknowns: list[str]


def _entry(record: Record) -> Entry:
    meaning = [
        Fact(display.field(key), display.value(record.get(key), key)) for key in _MEANING if record.get(key)
    ]
    settings = [*meaning, *setups.stated(record.profile)]
    return Entry(record, citations.permalink(record), settings, setups.not_reported([record.profile]))


def _entries(request: HttpRequest) -> list[Entry]:
    given = (part.strip() for text in request.GET.getlist("ids") for part in text.split(","))
    ids = list(dict.fromkeys(filter(None, given)))
    if len(ids) > MAX_RECORDS:
        raise Invalid(f"A worksheet holds up to {MAX_RECORDS} records, and {len(ids)} were chosen.")
    found = queries.records_by_id(ids)
    if missing := [record_id for record_id in ids if record_id not in found]:
        raise NotFound(f"There is no record {shown(missing[0])}.")
    return [_entry(found[record_id]) for record_id in ids]


def _context(entries: list[Entry]) -> dict[str, object]:
    return {"entries": entries, "targets": TARGETS, "reminder": REMINDER}


def _chosen(request: HttpRequest) -> list[Entry]:
    if not (entries := _entries(request)):
        raise Invalid("Choose at least one record for the worksheet.")
    return entries


def _as_download(response: HttpResponse, suffix: str) -> HttpResponse:
    response["Content-Disposition"] = f'attachment; filename="highvram-worksheet.{suffix}"'
    return response


@require_safe
def worksheet(request: HttpRequest) -> HttpResponse:
    entries = _entries(request)
    ids = ",".join(entry.record.id for entry in entries)
    return render(request, "public/worksheet.html", _context(entries) | {"ids": ids})


@require_safe
def as_text(request: HttpRequest) -> HttpResponse:
    context = _context(_chosen(request))
    return _as_download(render(request, "public/worksheet.txt", context, "text/plain; charset=utf-8"), "txt")


@require_safe
def as_csv(request: HttpRequest) -> HttpResponse:
    """The worksheet's own columns, then a snapshot's, which are safe to open in a spreadsheet."""
    entries = _chosen(request)
    names = (target.lower().replace(" ", "_") for target in TARGETS)
    blanks = [f"{name}_{part}" for name in names for part in ("target", "result", "pass")]
    response = HttpResponse(content_type="text/csv; charset=utf-8")
    writer = csv.writer(response)
    writer.writerow(["record_url", *blanks, "not_reported", "reminder", *contract.COLUMN_NAMES])
    for entry in entries:
        cited = contract.csv_row(contract.flat_row(entry.record.document()))
        writer.writerow([entry.link, *[None] * len(blanks), "; ".join(entry.unknowns), REMINDER, *cited])
    return _as_download(response, "csv")

"""Two records side by side, field by field."""

from dataclasses import replace
from typing import NamedTuple

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from highvram.http.errors import status_of
from records import queries
from records.domain import display
from records.domain.comparability import Comparison, Verdict, controlled_pair, same_setup
from records.domain.errors import Invalid, NotFound
from records.domain.fields import FIELDS, is_known
from records.domain.records import Record
from records.queries.catalogue import cached_catalogue
from records.queries.filters import UNKNOWN

_MAX_OFFERED = 25
_ORDER = (Verdict.DIFFERS, Verdict.UNKNOWN, Verdict.MATCHED)
_HARDWARE = "profile.hardware.name"
# For these a match does not mean "equal", so the bare verdict would mislead.
_RULES = {
    _HARDWARE: "Must be two kinds of hardware",
    "profile.hardware.edition": "Both must name an exact edition",
    "profile.hardware.accelerator_count": "Both must state it",
    "profile.workload.peak_memory": "Both must state it",
    "profile.model.revision": "A SHA-256 will do instead",
    "profile.runtime.version": "A commit or a build will do instead",
    "profile.workload.configured_context": "A context depth will do instead",
    "qualifier": "Neither may be approximate, a bound or a range",
}


class Line(NamedTuple):
    path: str
    a: object
    b: object
    verdict: Verdict | None
    rule: str | None


def _lines(a: Record, b: Record, comparison: Comparison) -> list[Line]:
    """What was compared, obstacles first; then whatever else either side states about its setup."""
    lines = [Line(p, a.get(p), b.get(p), comparison.fields.get(p), _RULES.get(p)) for p in FIELDS]
    compared = [line for verdict in _ORDER for line in lines if line.verdict is verdict]
    context = (line for line in lines if FIELDS[line.path].is_setup or line.path in ("scope", "statistic"))
    rest = (line for line in context if line.verdict is None)
    return compared + [line._replace(rule=None) for line in rest if is_known(line.a) or is_known(line.b)]


def _compared(a: Record, b: Record) -> dict[str, object]:
    names = cached_catalogue()
    comparison = controlled_pair(a.content, b.content, names)
    same_hardware = comparison.fields[_HARDWARE] is Verdict.DIFFERS
    return {
        "sides": (("A", a), ("B", b)),
        "comparison": comparison,
        "lines": _lines(a, b, comparison),
        "ratio": display.ratio(a, b, comparison),
        "same_setup": same_setup(a.content, b.content, names) if same_hardware else None,
    }


def _offered(record: Record) -> list[Record]:
    alike = queries.Filters(metric=record.get("metric"), model=record.get("profile.model.name") or UNKNOWN)
    found = queries.records_in(queries.matching(alike).exclude(record_id=record.id)[:_MAX_OFFERED])
    anything = queries.matching(replace(alike, model=None)).exclude(record_id=record.id)
    return found or queries.records_in(anything[:_MAX_OFFERED])


@require_safe
def compare(request: HttpRequest) -> HttpResponse:
    given = [*request.GET.getlist("a"), *request.GET.getlist("b"), *request.GET.getlist("ids")]
    ids = [text.strip() for text in given if text.strip()]
    context: dict[str, object] = {"ids": ids}
    try:
        if len(ids) > 2:
            raise Invalid(
                f"A comparison takes two records, and {len(ids)} were chosen. The first two are below."
            )
        records = [queries.record(record_id) for record_id in ids]
    except (Invalid, NotFound) as refusal:
        return render(
            request, "public/compare.html", context | {"refusal": refusal}, status=status_of(refusal)
        )
    if len(records) == 2:
        context |= _compared(*records)
    elif records:
        context |= {"chosen": records[0], "offered": _offered(records[0])}
    return render(request, "public/compare.html", context)

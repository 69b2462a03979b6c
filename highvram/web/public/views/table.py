"""The table: one test down many machines."""

from collections.abc import Sequence
from dataclasses import replace

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.views.decorators.http import require_safe

from highvram.http.errors import status_of
from highvram.web.public.display import table as shown
from highvram.web.public.display.chips import chips
from highvram.web.public.display.filter_form import filter_form
from highvram.web.public.display.nearest import nearest
from highvram.web.public.params import Params, ignored
from highvram.web.public.views.failures import excerpt
from records import queries
from records.domain.values import whole_number
from records.log.appended import Appended
from records.queries import caveats, collections, page_counts, table
from records.queries.cache import cache_until
from records.queries.changed_matches import changes_matches

_PAGE, _HEADING, _ROW = 2700, 110, 50  # heights in pixels, roughly, on a desktop
_MAX_NEAREST, _MAX_FAILURES = 3, 5


def _pages(listed: Sequence[table.Listed]) -> list[list[table.Listed]]:
    pages: list[list[table.Listed]] = [[]]
    room = _PAGE
    for group in listed:
        height = _HEADING + _ROW * min(len(group.machines), shown.MAX_ROWS)
        if height > room:
            pages.append([])
            room = _PAGE
        pages[-1].append(group)
        room -= height
    return pages


def _groups(
    asked: Params,
    filters: queries.Filters,
    chosen: Sequence[table.Listed],
    start: int,
    *,
    alone: bool = False,
) -> dict[str, object]:
    groups = list(table.groups(filters, chosen, start))
    records = [record for group in groups for row in group.rows for record in row.records]
    warnings = caveats.of(records, filters.size)
    return {
        "groups": [shown.shown(group, warnings, alone=alone) for group in groups],
        "caveats": warnings,
        "upstream_marks": collections.marks((record.id for record in records), filters.size),
        "alone": alone,
        "in_the_past": filters.size is not None,
        "here": _url_start(asked),
    }


def _url_start(asked: Params) -> str:
    """One more parameter may follow it."""
    return asked.url("/table/") + ("&" if asked.pairs() else "?")


def _nothing(asked: Params) -> dict[str, object]:
    wider = nearest(asked)
    context: dict[str, object] = {"wider": [(each, each.asked.url("/table/")) for each in wider]}
    if wider:
        filters = wider[0].asked.filters()
        start = table.start_of_newest(filters)
        context |= _groups(
            wider[0].asked, filters, _pages(table.listed(filters, start))[0][:_MAX_NEAREST], start
        )
    return context


def _absent_hardware(filters: queries.Filters) -> list[str]:
    names = filters.values("hardware")
    return [
        name
        for name in names
        if len(names) > 1 and not page_counts.observations(replace(filters, hardware=name))
    ]


def _changes_results(appended: Appended, filters: queries.Filters, *_: object) -> bool:
    """With no match, the page shows what fewer filters find."""
    is_unrelated = appended.is_only_new_sources and not changes_matches(appended, filters)
    return not (is_unrelated and page_counts.observations(filters))


@cache_until(_changes_results, 32)
def _results(filters: queries.Filters, asked: Params, page: int, group: str) -> str:
    start = 0 if group else table.start_of_newest(filters)  # a test's own page has all of its figures
    listed = table.listed(filters, start)
    observations, sources = page_counts.totals(filters)
    context = {"asked": asked, "tests": len(listed), "observations": observations, "sources": sources}
    failed = excerpt(asked.but(metric="", label=""))
    context["failures"] = failed._replace(listed=failed.listed[:_MAX_FAILURES])
    if not listed:
        return render_to_string("public/_table_nothing.html", context | _nothing(asked))
    pages = _pages(listed)
    page = min(max(page, 1), len(pages))
    one = [each for each in listed if each.key.id == group] if group else []
    machines = len(filters.values("hardware"))
    context |= _groups(asked, filters, one or pages[page - 1], start, alone=bool(one)) | {
        "group_is_gone": group and not one,
        "absent": (absent := _absent_hardware(filters)),
        "none_spans_all": machines > 1 and listed[0].covers < machines - len(absent),
        "only_newest": start and table.MAX_ON_PAGES,
        "page": page,
        "pages": len(pages),
    }
    return render_to_string("public/_table_results.html", context)


@require_safe
def table_page(request: HttpRequest) -> HttpResponse:
    asked, filters, refusal = Params.read(request.GET).but().usable()
    page, group = whole_number(request.GET.get("page") or "1"), request.GET.get("group", "")[:16]
    context = {
        "asked": asked,
        "refusal": refusal,
        "ignored": ignored(request.GET, "page", "group"),
        "chips": chips(asked, request.path),
        "form": filter_form(asked, request.path),
        "results": _results(filters, asked, page, group),
    }
    return render(request, "public/table.html", context, status=status_of(refusal) if refusal else 200)

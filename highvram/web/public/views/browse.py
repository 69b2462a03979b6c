"""The front page: every active record, filtered and counted."""

from typing import NamedTuple

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.views.decorators.http import require_safe

from highvram.http.errors import status_of
from highvram.web.public.display import facets, tables
from highvram.web.public.params import Params
from records import queries
from records.domain.errors import Invalid, NotFound
from records.models import Snapshot
from records.queries.cache import cache_until_records_change, immutable_cache
from records.queries.catalogue import cached_catalogue
from records.queries.paging import Page, page_of

PAGE_SIZE = 50
_SNAPSHOTS_OFFERED = 5


class Found(NamedTuple):
    observations: int
    sources: int
    results: str


@cache_until_records_change(64)
def _sidebar(asked: Params, filters: queries.Filters) -> str:
    sealed = Snapshot.objects.filter(status=Snapshot.Status.READY)[:_SNAPSHOTS_OFFERED]
    context = {
        "asked": asked,
        "facets": facets.facets(asked, filters, cached_catalogue()),
        "kept": asked.but(as_of="", snapshot="").parameters(),
        "snapshots": [
            (
                str(number),
                asked.but(as_of="", snapshot="" if asked.snapshot == str(number) else str(number)).url(),
            )
            for number in sealed.values_list("number", flat=True)
        ],
    }
    return render_to_string("public/_facets.html", context)


@immutable_cache(64)
def _results(asked: Params, page: Page, *, before_the_log: bool) -> str:
    context = {
        "sections": tables.sections(page.records()),
        "cut": page.cut,
        "moment": asked.moment.url(""),
        "before_the_log": before_the_log,
        "first": asked.after and asked.but().url(),
        "following": page.following and asked.but(after=page.following).url(),
    }
    return render_to_string("public/_results.html", context)


@cache_until_records_change(64)
def _found(asked: Params, filters: queries.Filters) -> Found:
    page = page_of(filters, asked.after, PAGE_SIZE)
    return Found(*queries.totals(filters), _results(asked, page, before_the_log=filters.size == 0))


@require_safe
def browse(request: HttpRequest) -> HttpResponse:
    """Results and filters are the same for every reader, so each is rendered once until it may have changed."""
    asked, refusal = Params.read(request.GET), None
    try:
        filters = asked.filters()
    except (Invalid, NotFound) as error:
        # A mistyped date should not cost the reader their other filters.
        asked, refusal = asked.but(as_of="", snapshot=""), error
        filters = asked.filters()
    context = {
        "asked": asked,
        "refusal": refusal,
        "kept": asked.but(q="").parameters(),
        "chips": facets.chips(asked),
        "sidebar": _sidebar(asked.but(), filters),
        "found": _found(asked, filters),
    }
    return render(request, "public/browse.html", context, status=status_of(refusal) if refusal else 200)

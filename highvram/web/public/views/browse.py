"""The front page: the questions that it leads to, and every active record, filtered and counted."""

from typing import NamedTuple

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.views.decorators.http import require_safe

from highvram.http.errors import status_of
from highvram.web.public.display import facets, listing, pagers
from highvram.web.public.display.chips import chips
from highvram.web.public.display.nearest import nearest
from highvram.web.public.display.questions import questions
from highvram.web.public.params import Params, ignored
from highvram.web.public.views.failures import excerpt
from records import queries
from records.domain.caveats import SUBJECT as CAVEAT
from records.domain.collections import Mark, Upstream
from records.domain.content import Source
from records.domain.records import Record
from records.log.appended import COLLECTION, SNAPSHOT
from records.models import Snapshot
from records.queries import caveats, collections, name_groups, page_counts
from records.queries.cache import cache_until_logged, cache_until_records_change, immutable_cache
from records.queries.cited_sources import title_of
from records.queries.paging import Page, page_of

PAGE_SIZE = 50
_ON_THE_FRONT = 18  # of more than a page, so that the questions are not lost above a long list
_SNAPSHOTS_OFFERED, _COLLECTIONS_OFFERED = 5, 12
_PAGES_KEPT = 256


class Beside(NamedTuple):
    """What can change while a page's revisions stay. So it is part of what their rendering is cached under."""

    caveats: frozenset[tuple[str, str]]
    marks: frozenset[tuple[str, Mark]]
    titles: tuple[str, ...]


class Front(NamedTuple):
    hardware: int
    models: int
    questions: str


class Found(NamedTuple):
    observations: int
    sources: int | None
    results: str
    front: Front | None


@cache_until_logged(SNAPSHOT, maxsize=1)
def _sealed() -> list[int]:
    ready = Snapshot.objects.filter(status=Snapshot.Status.READY)
    return list(ready.values_list("number", flat=True)[:_SNAPSHOTS_OFFERED])


@cache_until_records_change(64)
def _sidebar(asked: Params, filters: queries.Filters) -> str:
    context = {
        "asked": asked,
        "facets": list(map(facets.rendered, facets.facets(asked, filters))),
        "kept": asked.but(as_of="", snapshot="").pairs(),
        "snapshots": [
            (
                str(number),
                asked.but(as_of="", snapshot="" if asked.snapshot == str(number) else str(number)).url(),
            )
            for number in _sealed()
        ],
    }
    return render_to_string("public/_facets.html", context)


def _front() -> Front:
    listed = collections.listed()
    counts = collections.counts() if listed else {}
    largest = sorted(counts, key=lambda key: (-counts[key][Upstream.CURRENT], key))[:_COLLECTIONS_OFFERED]
    collected = [(key, listed[key]["title"] or key, counts[key][Upstream.CURRENT]) for key in largest]
    asked = render_to_string("public/_questions.html", questions()._asdict() | {"collected": collected})
    return Front(len(name_groups.all_hardware()), len(name_groups.all_models()), asked)


def _nothing(asked: Params, filters: queries.Filters) -> str:
    context = {
        "is_new_site": not asked.pairs(),
        "before_the_log": filters.size == 0,
        "wider": [(each, each.asked.url()) for each in nearest(asked)],
        "failed": excerpt(asked.but(metric="", label="")) if asked.pairs() else None,
    }
    return render_to_string("public/_absent.html", context)


@immutable_cache(8)
def _records(asked: Params, page: Page) -> list[Record]:
    """Kept briefly, because a first view needs them twice, and they are larger than their rendering."""
    return page.records()


@immutable_cache(_PAGES_KEPT)
def _rendered(asked: Params, page: Page, beside: Beside) -> str:
    context = {
        "asked": asked,
        "entries": listing.entries(listing.in_source_order(_records(asked, page))),
        "moment": asked.moment.url(""),
        "pager": pagers.by_cursor(page, asked.but().url()),
        "caveats": dict(beside.caveats),
        "upstream_marks": dict(beside.marks),
    }
    return render_to_string("public/_results.html", context)


@immutable_cache(_PAGES_KEPT)
def _listed(asked: Params, page: Page) -> tuple[list[str], list[Source]]:
    """The ids of its records, and their sources."""
    records = _records(asked, page)
    return [record.id for record in records], [
        *{each.source["key"]: each.source for each in records}.values()
    ]


@cache_until_logged(CAVEAT, COLLECTION, maxsize=_PAGES_KEPT)
def _warnings(
    asked: Params, page: Page, size: int | None
) -> tuple[frozenset[tuple[str, str]], frozenset[tuple[str, Mark]]]:
    ids, _ = _listed(asked, page)
    return frozenset(caveats.by_id(ids, size).items()), frozenset(collections.marks(ids, size).items())


def _results(asked: Params, filters: queries.Filters, page: Page) -> str:
    ids, sources = _listed(asked, page)
    if not ids:
        return _nothing(asked.but(), filters)
    beside = Beside(*_warnings(asked, page, filters.size), tuple(map(title_of, sources)))
    return _rendered(asked, page, beside)


@cache_until_records_change(64)
def _found(asked: Params, filters: queries.Filters, before: str) -> Found:
    observations, sources = page_counts.totals(filters)
    is_front = observations and not (asked.pairs() or before)
    size = min(_ON_THE_FRONT, PAGE_SIZE) if is_front and observations > PAGE_SIZE else PAGE_SIZE
    page = page_of(filters, asked.after, size, before=before)
    return Found(observations, sources, _results(asked, filters, page), _front() if is_front else None)


@require_safe
def browse(request: HttpRequest) -> HttpResponse:
    """Results and filters are the same for every reader, so each is rendered once until it may have changed."""
    asked, filters, refusal = Params.read(request.GET).usable()
    context = {
        "asked": asked,
        "refusal": refusal,
        "kept": asked.but(q="").pairs(),
        "chips": chips(asked),
        "ignored": ignored(request.GET, "before"),
        "sidebar": _sidebar(asked.but(), filters),
        "found": _found(asked, filters, request.GET.get("before", "")[:20]),
    }
    return render(request, "public/browse.html", context, status=status_of(refusal) if refusal else 200)

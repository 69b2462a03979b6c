"""Pages of records, the last published or changed first. The order never depends on a figure."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

from django.db.models import Count, Max, Q, QuerySet

from records import queries
from records.domain.records import Record
from records.domain.values import whole_number
from records.infra.cached_queries import cached_query
from records.models import Revision
from records.queries.cache import cache_until_records_change
from records.queries.changed_matches import cache_until_matches_change
from records.queries.matches import matches
from records.queries.page_counts import observations
from records.queries.planning import (
    Resolved,
    has_running_counts,
    matching_revisions,
    resolved,
    revisions_where,
)
from records.queries.reading import log_state

_FEW, _NEAREST = 2000, 20_000
_WALKED_FOR_A_LOOKUP = 10  # rows read in order, in the time that an index leads to one
_PAST_THE_END = 2**62


class Page(NamedTuple):
    positions: tuple[int, ...]  # of the revisions, in order
    following: str | None  # the `after` of the next page
    preceding: str | None  # the `before` of the previous one

    def records(self) -> list[Record]:
        return queries.records_at(self.positions)


# Takes the position that they must be past, how many, and whether to go from newer to older.
_Finder: TypeAlias = Callable[[int, int, bool], list[int]]


def _from_list(positions: Sequence[int], past: int, most: int, downwards: bool) -> list[int]:
    if downwards:
        return list(reversed(positions[: bisect_left(positions, past)][-most:]))
    return list(positions[bisect_right(positions, past) :][:most])


@cached_query
def _within(
    low: int, high: int, size: int | None, *, wanted: Resolved, most: int, downwards: bool
) -> QuerySet[Revision, int]:
    found = revisions_where([Q(since__range=(low, high)), *wanted.sifting(size)], size)
    return found.order_by("-since" if downwards else "since").values_list("since", flat=True)[:most]


@cached_query
def _next_revision(past: int, *, downwards: bool) -> QuerySet[Revision, int]:
    beyond = Revision.objects.filter(since__lt=past) if downwards else Revision.objects.filter(since__gt=past)
    return beyond.order_by("-since" if downwards else "since").values_list("since", flat=True)[:1]


def _from_database(filters: queries.Filters, past: int, most: int, downwards: bool) -> list[int]:
    """An index would give every match, to be sorted. Where they are many, the nearest entries have enough."""
    wanted, found = resolved(filters), list[int]()
    edge = past = min(past, filters.size or log_state().size) if downwards else past
    for _ in range(1 + _WALKED_FOR_A_LOOKUP * observations(filters) // _NEAREST):
        low, high = (edge - _NEAREST, edge - 1) if downwards else (edge + 1, edge + _NEAREST)
        found += _within(low, high, filters.size, wanted=wanted, most=most, downwards=downwards)
        # A pass leaves long stretches of entries that make no revision.
        if len(found) >= most or not (
            beyond := _next_revision(low if downwards else high, downwards=downwards)
        ):
            return found[:most]
        edge = beyond[0] + (1 if downwards else -1)
    rest = matching_revisions(filters).filter(Q(since__lt=past) if downwards else Q(since__gt=past))
    return list(rest.order_by("-since" if downwards else "since").values_list("since", flat=True)[:most])


def _finder(filters: queries.Filters) -> _Finder:
    # Asked for a few rows in order, the database would walk the whole log in search of them.
    may_be_few = not has_running_counts(filters) or observations(filters) <= _FEW
    if may_be_few and (found := matches(filters)).are_all:
        return partial(_from_list, found.positions)
    return partial(_from_database, filters)


def _position(cursor: str) -> int | None:
    """Earlier releases paged by `key:position`, or by a source's key alone, which leads to the first page."""
    _, has_key, position = cursor.rpartition(":")
    return whole_number(position) if has_key or position.isdecimal() else None


@cache_until_matches_change(256)
def page_of(filters: queries.Filters, after: str, size: int, *, before: str = "") -> Page:
    """A cursor is a position in the log, so a page stays put while more is published."""
    find = _finder(filters)
    if (start := _position(before)) is not None and len(newer := find(start, size + 1, False)) > size:
        return Page(tuple(reversed(newer[:size])), str(newer[0]), str(newer[size - 1]))
    end = _position(after)
    if end and (older := find(end, size + 1, True)):
        return _page(older, size, str(older[0]))
    return _page(find(_PAST_THE_END, size + 1, True), size, None)


def _page(positions: list[int], size: int, preceding: str | None) -> Page:
    return Page(
        tuple(positions[:size]), str(positions[size - 1]) if len(positions) > size else None, preceding
    )


@cache_until_records_change(1)
def sources_by_age() -> list[tuple[int, int]]:
    """For each source with active records, the position of its newest and their number. The newest first."""
    rows = queries.active().values("source_key").annotate(newest=Max("since"), records=Count("*"))
    return sorted(rows.values_list("newest", "records").order_by(), reverse=True)

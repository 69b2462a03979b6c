"""Which new and replaced revisions pass some filters, so that a write ends only the answers that it changes."""

from collections.abc import Callable
from functools import lru_cache
from typing import Concatenate, NamedTuple, ParamSpec, TypeVar

from django.db.models import QuerySet

from records.infra import batching
from records.infra.cached_queries import cached_query
from records.log.appended import COLLECTION, Appended, Revised
from records.models import Revision
from records.queries.cache import cache_until
from records.queries.filters import BESIDE_RECORDS, Filters
from records.queries.planning import Resolved, resolved

P = ParamSpec("P")
T = TypeVar("T")


class ChangedMatches(NamedTuple):
    came: list[Revised]
    went: list[Revised]


@cached_query
def _passing(positions: list[int], size: int, *, wanted: Resolved) -> QuerySet[Revision, int]:
    return Revision.objects.filter(*wanted.sifting(size), since__in=positions).values_list("since", flat=True)


@lru_cache(maxsize=256)
def _positions_passing(filters: Filters, appended: Appended) -> set[int] | None:
    if filters.size is not None:
        return set()
    if COLLECTION in appended.subjects and filters.given().keys() & BESIDE_RECORDS:
        return None
    rows = appended.were_active
    if not filters.given():
        return {row.since for row in rows}
    wanted = resolved(filters, rows)
    candidates = batching.batches(row.since for row in wanted.candidates(rows))
    return {since for batch in candidates for since in _passing(batch, appended.end, wanted=wanted)}


def changed_matches(filters: Filters, appended: Appended) -> ChangedMatches | None:
    """None if records may have come or gone without a new revision."""
    if (passing := _positions_passing(filters, appended)) is None:
        return None
    came, went = ([row for row in side if row.since in passing] for side in (appended.came, appended.went))
    return ChangedMatches(came, went)


def changes_matches(appended: Appended, filters: Filters, *args: object, **kwargs: object) -> bool:
    """Also for a match that came and went again: an answer may have been made between the two."""
    return _positions_passing(filters, appended) != set()


def cache_until_matches_change(
    maxsize: int,
) -> Callable[[Callable[Concatenate[Filters, P], T]], Callable[Concatenate[Filters, P], T]]:
    """For what is made only from the catalogue and the revisions that its first argument finds."""
    return cache_until(changes_matches, maxsize)

"""The records that some filters find, for as long as they are few enough for a page to count."""

from array import array
from dataclasses import replace
from typing import NamedTuple

from django.db.models import QuerySet

from records.infra.db import sql
from records.log.appended import Appended
from records.models import Revision
from records.queries import counts, planning, searching
from records.queries.cache import OUTDATED, Outdated, immutable_cache, incremental_cache
from records.queries.changed_matches import changed_matches
from records.queries.filters import Filters

MAX_COUNTED = 10_000
_SPARE = 200  # so that a retraction does not leave it in doubt whether there are more


class Matches(NamedTuple):
    """The positions of the revisions, oldest first. If they are not all, they are any, or none."""

    packed: bytes
    are_all: bool

    @property
    def positions(self) -> "array[int]":
        return array("q", self.packed)


def _of(positions: list[int], *, are_all: bool) -> Matches:
    kept = sorted(positions)[: MAX_COUNTED + _SPARE]
    return Matches(array("q", kept).tobytes(), are_all and len(positions) <= MAX_COUNTED)


def _first(revisions: QuerySet[Revision]) -> list[int]:
    return [since for (since,) in sql.rows_of(revisions.values_list("since")[: MAX_COUNTED + _SPARE])]


def _least_found(filters: Filters) -> int:
    """By a search: the running count of the records whose hardware, model and runtime alone have its words."""
    if not isinstance(filters.q, str) or filters.size is not None:
        return 0
    if not planning.has_running_counts(others := replace(filters, q=None)):
        return 0
    return counts.at_least(others, searching.in_names(filters.q), enough=MAX_COUNTED + _SPARE)


def _found(filters: Filters) -> Matches:
    if _least_found(filters) > MAX_COUNTED:
        return Matches(b"", are_all=False)
    if some := planning.in_first_sources(filters):
        revisions, are_all = some
        if len(positions := _first(revisions)) > MAX_COUNTED or are_all:
            return _of(positions, are_all=are_all)
    return _of(_first(planning.led_by_rarest(filters)), are_all=True)


def _update(found: Matches, appended: Appended, filters: Filters) -> Matches | Outdated:
    if (changed := changed_matches(filters, appended)) is None:
        return OUTDATED
    if not (changed.went or (changed.came and found.are_all)):
        return found
    went = {row.since for row in changed.went}
    kept = [position for position in found.positions if position not in went]
    if not found.are_all:
        return _of(kept, are_all=False) if len(kept) > MAX_COUNTED else OUTDATED
    return _of(kept + [row.since for row in changed.came], are_all=True)


_now = incremental_cache(_update, 128)(_found)
_in_the_past = immutable_cache(32)(_found)


def matches(filters: Filters) -> Matches:
    if filters.size is not None:
        return _in_the_past(filters)
    found: Matches = _now(filters).answer
    return found

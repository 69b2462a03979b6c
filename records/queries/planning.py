"""Turning filters into conditions on the projections, in the form that lets the database use the best index."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet

from records.domain.collections import Upstream
from records.infra.db import sql
from records.log.appended import Revised, names_of
from records.models import Revision
from records.models.projections import IS_ACTIVE, held_at
from records.queries import collections, searching
from records.queries.catalogue import cached_catalogue
from records.queries.conditions import (
    Condition,
    Values,
    any_of,
    by_meaning,
    by_name,
    in_file_names,
    unindexed,
    with_count,
)
from records.queries.criteria import CRITERIA, FILE_MODEL
from records.queries.filters import Filters
from records.queries.known_parts import KnownParts, known_parts
from records.queries.known_spellings import KnownSpellings, spellings_since

FACET_FILTERS = {"hardware", "accelerator_count", "model", "runtime", "metric", "label", "tag"}


def _conditions(filters: Filters, *, whole: bool) -> dict[str, Condition]:
    found: dict[str, Condition] = {}
    if wanted := filters.values("q"):
        found["q"] = any_of(searching.by_search(text, filters.size, whole=whole) for text in wanted)
    found |= resolved(filters).on_columns()
    if wanted := filters.values("collection"):
        found["collection"] = Condition(collections.in_collections(wanted, filters.size))
    if wanted := filters.values("upstream"):
        where, most = collections.upstream_is(wanted, filters.size), Upstream.CURRENT in wanted
        found["upstream"] = (
            Condition(where, excludes=True) if most else Condition(where, searching.FEW_SOURCES)
        )
    return found


class Resolved(NamedTuple):
    """Filters, with the spellings and meanings that they were read against. Equal ones give the same SQL."""

    filters: Filters
    spellings: KnownSpellings | None  # if any filter is on a facet
    parts: tuple[KnownParts, ...]

    def on_columns(self) -> dict[str, Condition]:
        """Those that a revision's own columns decide, but for a search."""
        found: dict[str, Condition] = {}
        for name, wanted in self.filters.given().items():
            if name in CRITERIA:
                found[name] = by_meaning(CRITERIA[name], wanted, known_parts(CRITERIA[name]))
            elif name == "accelerator_count":
                counts = Q(*map(with_count, wanted), _connector=Q.OR)
                found["hardware"] = found.get("hardware", Condition(Q())).narrowed(counts)
            elif name == "source":
                found[name] = Condition(
                    Q(source_key__in=wanted), 0, values=Values("source_key", frozenset(wanted))
                )
            elif name in FACET_FILTERS and self.spellings:
                found[name] = by_name(name, wanted, self.spellings)
        return found

    def sifting(self, size: int | None) -> list[Q]:
        """Conditions that use no index, for a query that something else leads."""
        found = [one.sifting for one in self.on_columns().values()]
        if wanted := self.filters.values("q"):
            searches = map(searching.has_words_or_id, wanted)
            found.append(unindexed(Q(*searches, _connector=Q.OR)))
        if wanted := self.filters.values("collection"):
            found.append(collections.in_collections(wanted, size, leading=False))
        if wanted := self.filters.values("upstream"):
            found.append(collections.upstream_is(wanted, size, leading=False))
        return found

    def candidates(self, rows: list[Revised]) -> list[Revised]:
        """Without those that are seen to fail with no query."""
        for column, allowed in _values_needed(self):
            rows = [row for row in rows if getattr(row, column) in allowed]
        return rows


@lru_cache(maxsize=512)
def _values_needed(wanted: Resolved) -> list[Values]:
    return [one.values for one in wanted.on_columns().values() if one.values]


def resolved(filters: Filters, also: Sequence[Revised] = ()) -> Resolved:
    """It holds for the revisions at the filters' log size and after, and for those in `also`."""
    given = filters.given()
    criteria = [CRITERIA[name] for name in given if name in CRITERIA] + [FILE_MODEL] * ("model" in given)
    has_names = not FACET_FILTERS.isdisjoint(given)
    spellings = spellings_since(filters.size).with_names({*map(names_of, also)}) if has_names else None
    return Resolved(filters.without_size(), spellings, tuple(map(known_parts, criteria)))


def is_by_facets(filters: Filters) -> bool:
    """Whether its conditions need only the facets' columns, which the running counts have too."""
    if not FACET_FILTERS.issuperset(filters.given()):
        return False
    return not (filters.model and in_file_names(filters.values("model"), cached_catalogue()))


def has_running_counts(filters: Filters) -> bool:
    """Whether its counts follow from the running ones, with no more work than for the records marked upstream."""
    return is_by_facets(replace(filters, upstream=None) if filters.upstream == Upstream.CURRENT else filters)


def conditions(filters: Filters) -> dict[str, Q]:
    """A condition for each filter. The number of accelerators is part of the hardware's."""
    return {name: one.where for name, one in _conditions(filters, whole=False).items()}


def sifting(filters: Filters) -> list[Q]:
    return resolved(filters).sifting(filters.size)


class Plan(NamedTuple):
    """Conditions for a page in some order. Only `leading`, or each of its `parts`, may use an index."""

    leading: Q
    parts: tuple[Q, ...]
    others: tuple[Q, ...]


def plan_for(filters: Filters, among: Collection[str] | None = None) -> Plan:
    """SQLite knows how common an index's values are on average, but not that one label is rare and another is not."""
    found = _conditions(filters, whole=False)
    rarest = min(filter(found.__contains__, among or found), key=lambda name: found[name].rows, default="")
    leading = found.pop(rarest, Condition(Q()))
    return Plan(leading.where, leading.parts, tuple(one.sifting for one in found.values() if one.where))


def revisions_where(wanted: Iterable[Q], size: int | None) -> QuerySet[Revision]:
    return Revision.objects.filter(held_at(size), IS_ACTIVE, *wanted)


def matching_since(filters: Filters, since: int) -> QuerySet[Revision]:
    """Active revisions that held at a log size or later, for the caller to narrow down by position."""
    return Revision.objects.filter(*sifting(replace(filters, size=since)), unindexed(Q(status="active")))


def led_by_rarest(filters: Filters) -> QuerySet[Revision]:
    """`matching_revisions`, for a caller that takes the first that are found, in no order."""
    found = sorted(_conditions(filters, whole=True).values(), key=lambda one: one.rows)
    if not found or found[0].rows == math.inf:
        return revisions_where((one.where for one in found), filters.size)
    return revisions_where([found[0].where, *(one.sifting for one in found[1:])], filters.size)


def in_first_sources(filters: Filters) -> tuple[QuerySet[Revision], bool] | None:
    """The matches in the first sources of a search or of a collection, and whether it has no others."""
    sources: QuerySet[Any, tuple[str]] | None = None
    if isinstance(filters.q, str) and filters.size is None:
        sources, rest = searching.sources_to_search(filters.q), filters
    elif filters.collection and not filters.q:
        sources, rest = (
            collections.members(filters.values("collection"), filters.size),
            replace(filters, collection=None),
        )
    if sources is None:
        return None
    keys = [key for (key,) in sources[: searching.FIRST_SOURCES]]
    wanted = [sql.text_among("source_key", set(keys)), *sifting(rest)]
    return revisions_where(wanted, filters.size), len(keys) < searching.FIRST_SOURCES


def matching_revisions(filters: Filters, *, whole: bool = False) -> QuerySet[Revision]:
    """The active records that pass every filter. `whole` says that all will be read, and not just a page."""
    return revisions_where((one.where for one in _conditions(filters, whole=whole).values()), filters.size)

"""From how many sources the active records that pass some filters are. It follows the log as `counts` does."""

from dataclasses import replace

from django.db.models import Count, Q, QuerySet

from records.domain.collections import Upstream
from records.infra import batching
from records.infra.cached_queries import cached_query
from records.log.appended import Appended
from records.models import FacetValue, Revision
from records.models.projections import held_at
from records.queries.cache import (
    OUTDATED,
    Outdated,
    immutable_cache,
    incremental_cache,
)
from records.queries.changed_matches import changed_matches
from records.queries.conditions import unindexed
from records.queries.counts import UNFILTERED, counts_of, follows_from_today, marked_upstream
from records.queries.filters import Filters
from records.queries.planning import (
    Resolved,
    matching_revisions,
    matching_since,
    resolved,
    revisions_where,
    sifting,
)


def _sources_gained(filters: Filters, start: int, end: int) -> int:
    touched = Revision.objects.filter(since__gte=start, since__lt=end).values("source_key")
    counts = (
        matching_since(filters, start)
        .filter(source_key__in=touched)
        .aggregate(
            before=Count("source_key", distinct=True, filter=held_at(start)),
            after=Count("source_key", distinct=True, filter=held_at(end)),
        )
    )
    return int(counts["after"] - counts["before"])


def _sources_in(revisions: QuerySet[Revision]) -> int:
    return int(revisions.aggregate(sources=Count("source_key", distinct=True))["sources"])


def _sources_afresh(filters: Filters) -> int:
    if filters == UNFILTERED:
        return FacetValue.objects.filter(facet="source").count()
    if filters != Filters(upstream=Upstream.CURRENT):
        return _sources_in(matching_revisions(filters, whole=True))
    marked = matching_revisions(marked_upstream(filters))
    still_current = revisions_where(sifting(filters), None)
    lost = _sources_in(marked) - _sources_in(still_current.filter(source_key__in=marked.values("source_key")))
    return _sources_afresh(UNFILTERED) - lost


@cached_query
def _sources_among(keys: list[str], size: int, *, wanted: Resolved) -> QuerySet[Revision, str | None]:
    held = unindexed(held_at(size) & Q(status="active"))
    found = Revision.objects.filter(*wanted.sifting(size), held, source_key__in=keys)
    return found.values_list("source_key", flat=True).distinct()


def _update_sources(count: int, appended: Appended, filters: Filters) -> int | Outdated:
    if (changed := changed_matches(filters, appended)) is None:
        return OUTDATED
    if not any(changed):
        return count
    wanted = resolved(replace(filters, size=appended.start))

    def with_matches(keys: set[str], size: int) -> int:
        return sum(len(_sources_among(batch, size, wanted=wanted)) for batch in batching.batches(keys))

    came, went = ({row.source_key for row in side} for side in changed)
    gained = len(came - went) - with_matches(came - went, appended.start)
    return count + gained - len(went - came) + with_matches(went - came, appended.end)


_sources_now = incremental_cache(_update_sources, 128)(_sources_afresh)


@immutable_cache(32)
def _sources_at(filters: Filters, size: int) -> int:
    if not follows_from_today(filters, size):
        return _sources_in(matching_revisions(replace(filters, size=size)))
    end, today = _sources_now(filters)
    return int(today) - _sources_gained(filters, size, end)


def totals(filters: Filters) -> tuple[int, int]:
    """How many observations pass the filters, and from how many sources."""
    plain = filters.without_size()
    sources = _sources_now(plain).answer if filters.size is None else _sources_at(plain, filters.size)
    return counts_of(filters)["metric"].total(), sources

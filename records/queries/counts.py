"""How many active records pass some filters: by facet, and in all.

Today's counts are made once, and then updated from the log. Those of the recent past are today's, less what has
happened since. So the work goes with what has changed, and not with the size of the log.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple, TypeAlias

import orjson
from django.db.models import Count, Q, QuerySet

from records.domain.collections import Upstream
from records.infra.db import sql
from records.log import store
from records.log.appended import Appended
from records.models import Combination, Revision
from records.models.projections import held_at
from records.projections import counts, lookups
from records.queries.cache import (
    OUTDATED,
    Outdated,
    cache_until_records_change,
    immutable_cache,
    incremental_cache,
)
from records.queries.changed_matches import changed_matches
from records.queries.criteria import FILE_MODEL
from records.queries.filters import BESIDE_RECORDS, Filters
from records.queries.known_parts import KnownParts, known_parts
from records.queries.planning import (
    conditions,
    has_running_counts,
    matching_revisions,
    matching_since,
)

Counts: TypeAlias = dict[str, Counter[Any]]
FACETS = {
    "hardware": ("hardware", "edition", "accelerator_count"),
    "model": ("model",),
    "runtime": ("runtime",),
    "metric": ("metric",),
    "label": ("label",),
    "tag": ("tags",),
}
# Counts are kept by system too, because the hardware filter also finds a record by that.
_COUNTED_BY = FACETS | {"hardware": ("hardware", "edition", "system", "accelerator_count")}
_COLUMNS = tuple(chain(*_COUNTED_BY.values()))
UNFILTERED = Filters()
_facets_of = attrgetter(*_COLUMNS)


def _spellings() -> Counts:
    found: Counts = {facet: Counter() for facet in FACETS}
    for facet, value, count in counts.values_of(*FACETS):
        found[facet][value] = count
    return found


@cache_until_records_change(2)
def spellings() -> Counts:
    """How many active records have each value, as spelled, by facet.

    Hardware is keyed by `(name, edition, system, accelerator_count)`.
    """
    return _spellings()


def _added_up(values: Iterable[Any], counts: Iterable[int]) -> Counter[Any]:
    sums: dict[Any, int] = {}
    for value, count in zip(values, counts, strict=True):
        sums[value] = sums.get(value, 0) + count
    return Counter(sums)


def _by_facet(rows: Sequence[tuple[Any, ...]]) -> Counts:
    """Each row starts with `_COLUMNS`, and ends with its number of records."""
    counts, width = [row[-1] for row in rows], len(_COUNTED_BY["hardware"])
    found = {"hardware": _added_up(map(itemgetter(slice(width)), rows), counts)}
    # The other facets have few combinations, so the rows are gone through once for all of them.
    others = _added_up(map(itemgetter(slice(width, len(_COLUMNS))), rows), counts)
    for place, facet in enumerate(list(_COUNTED_BY)[1:]):
        found[facet] = _added_up(map(itemgetter(place), others), others.values())
    by_tag: Counter[Any] = Counter()
    for tags, count in found["tag"].items():
        by_tag.update(dict.fromkeys(orjson.loads(tags or "[]"), count))
    return found | {"tag": by_tag}


def _counted(revisions: QuerySet[Revision]) -> Counts:
    return _by_facet(lookups.counted_by(_COLUMNS, revisions))


def _changes(filters: Filters, start: int, end: int) -> tuple[Counts, Counts]:
    """What came and what went between two log sizes, however far apart."""
    revisions = matching_since(filters, start)
    came = revisions.filter(held_at(end), since__gte=start)
    went = revisions.filter(until__gte=start, until__lt=end, since__lt=start)
    return _counted(came), _counted(went)


def _adjusted(counts: Counts, more: Mapping[str, Counter[Any]], fewer: Mapping[str, Counter[Any]]) -> Counts:
    return {facet: counts[facet] + more[facet] - fewer[facet] for facet in FACETS}


def marked_upstream(filters: Filters) -> Filters:
    return replace(filters, upstream=(Upstream.SUPERSEDED, Upstream.REMOVED))


def _by_combination(revisions: QuerySet[Revision]) -> Counter[int | None]:
    return Counter(dict(revisions.values_list("combination").annotate(members=Count("*"))))


def _update_marked(found: Counter[int | None], appended: Appended) -> Counter[int | None] | Outdated:
    if (changed := changed_matches(marked_upstream(UNFILTERED), appended)) is None:
        return OUTDATED
    came, went = (Counter[int | None](row.combination for row in side) for side in changed)
    return found + came - went if came or went else found


@incremental_cache(_update_marked, 1)
def _marked_now() -> Counter[int | None]:
    return _by_combination(matching_revisions(marked_upstream(UNFILTERED)))


def _marked_combinations() -> Counter[int | None]:
    """The records that are marked upstream. All filters share this."""
    size, found = _marked_now()
    # Another thread may have taken the cache past the log that this one's transaction sees.
    return found if size == store.size() else _by_combination(matching_revisions(marked_upstream(UNFILTERED)))


def _combinations(
    filters: Filters, columns: Sequence[str], *also: Q, limit: int | None = None
) -> list[tuple[Any, ...]]:
    """From the running counts. Each row has those columns, an id, and its number of records."""
    found = Combination.objects.filter(*conditions(replace(filters, upstream=None)).values(), *also)
    rows = sql.rows_of(found.values_list(*columns, "id", "records")[:limit])
    if not (rows and filters.upstream):
        return rows
    marked = _marked_combinations()  # most records are current, so it is quicker to count those that are not
    less = [(*row[:-1], row[-1] - marked[row[-2]]) if row[-2] in marked else row for row in rows]
    return [row for row in less if row[-1]]


def at_least(filters: Filters, also: Q, *, enough: int) -> int:
    """How many pass filters that have running counts, and a condition on facets. It may stop at `enough`."""
    return sum(count for _, count in _combinations(filters, (), also, limit=enough))


def _counted_afresh(filters: Filters) -> Counts:
    if filters == UNFILTERED:
        return _spellings()
    if filters.size is not None or not has_running_counts(filters):
        return _counted(matching_revisions(filters, whole=True))
    return _by_facet(_combinations(filters, _COLUMNS))


def _update_counts(found: Counts, appended: Appended, filters: Filters) -> Counts | Outdated:
    if (changed := changed_matches(filters, appended)) is None:
        return OUTDATED
    if not any(changed):
        return found
    rows = [(*_facets_of(row), step) for side, step in zip(changed, (1, -1), strict=True) for row in side]
    return {facet: _plus(found[facet], steps) for facet, steps in _by_facet(rows).items()}


def _plus(counts: Counter[Any], steps: Counter[Any]) -> Counter[Any]:
    """`+` would go through every key."""
    summed = counts.copy()
    for key, step in steps.items():
        summed[key] += step
        if not summed[key]:
            del summed[key]
    return summed


_counts_now = incremental_cache(_update_counts, 128)(_counted_afresh)


def follows_from_today(filters: Filters, size: int) -> bool:
    return 2 * size > store.size() and not filters.given().keys() & BESIDE_RECORDS


@immutable_cache(32)
def _counts_at(filters: Filters, size: int) -> Counts:
    if not follows_from_today(filters, size):
        return _counted(matching_revisions(replace(filters, size=size)))
    end, today = _counts_now(filters)
    came, went = _changes(filters, size, end)
    return _adjusted(today, went, came)


def counts_of(filters: Filters) -> Counts:
    """Each facet under all the filters, its own too."""
    plain = filters.without_size()
    if filters.size is not None:
        return _counts_at(plain, filters.size)
    found: Counts = _counts_now(plain).answer
    return found


def under_other_filters(filters: Filters) -> dict[str, Filters]:
    """For each facet, the filters that its choices are counted under: all but its own."""
    own = {facet: {facet: None} for facet in FACETS} | {
        "hardware": {"hardware": None, "accelerator_count": None}
    }
    given = filters.given().keys()
    return {facet: replace(filters, **names) if given & names else filters for facet, names in own.items()}


def spelling_counts(filters: Filters) -> Counts:
    """For each facet, how many records have each value, as spelled, under all the other filters.

    Hardware is keyed as in `spellings`. None is a value that was not reported.
    """
    others = under_other_filters(filters)
    found = {each: counts_of(each) for each in set(others.values())}
    return {facet: found[each][facet] for facet, each in others.items()}


@lru_cache(maxsize=2)
def _file_names(known: KnownParts) -> dict[int, str]:
    return {key: found.name for key, found in known.meanings.items() if found}


def _file_models_in(revisions: QuerySet[Revision]) -> Counter[str]:
    if not (named := _file_names(known_parts(FILE_MODEL))):
        return Counter()
    rows = revisions.values_list("model_key").annotate(members=Count("*"))
    found = [(named[key], count) for key, count in rows if key in named]
    return _added_up((name for name, _ in found), (count for _, count in found))


class Counted(NamedTuple):
    by_facet: Counts
    file_models: Counter[str]
    sources: int


def counted_at(positions: Collection[int]) -> Counted:
    """All that a page counts of some revisions, in one reading of them."""
    apart, named = ("source_key", "model_key"), _file_names(known_parts(FILE_MODEL))
    rows = lookups.counted_by(
        (*_COLUMNS, *apart), Revision.objects.filter(sql.number_among("since", positions)), apart
    )
    by_file = [row for row in rows if row[-2] in named]
    file_models = _added_up((named[row[-2]] for row in by_file), (row[-1] for row in by_file))
    return Counted(_by_facet(rows), file_models, len({row[-3] for row in rows}))


def _file_models_afresh(filters: Filters) -> Counter[str]:
    if not (named := _file_names(known_parts(FILE_MODEL))):
        return Counter()
    return _file_models_in(
        matching_revisions(filters, whole=True).filter(sql.number_among("model_key", named))
    )


def _update_file_models(found: Counter[str], appended: Appended, filters: Filters) -> Counter[str] | Outdated:
    if not (named := _file_names(known_parts(FILE_MODEL))):
        return found
    if (changed := changed_matches(filters, appended)) is None:
        return OUTDATED
    came, went = (Counter(named[row.model_key] for row in side if row.model_key in named) for side in changed)
    return found + came - went if came or went else found


_file_models_now = incremental_cache(_update_file_models, 64)(_file_models_afresh)
_file_models_in_the_past = immutable_cache(32)(_file_models_afresh)


def file_model_counts(filters: Filters) -> Counter[str]:
    """Under all the other filters, the records that the model filter finds only by their file's name."""
    others = replace(filters, model=None)
    if others.size is not None:
        return _file_models_in_the_past(others)
    found: Counter[str] = _file_models_now(others).answer
    return found


def facet_counts(filters: Filters) -> Counts:
    """`spelling_counts`, with hardware keyed by `(name, edition, accelerator_count)`."""
    found = spelling_counts(filters)
    without_system = map(itemgetter(0, 1, 3), found["hardware"])
    return found | {"hardware": _added_up(without_system, found["hardware"].values())}

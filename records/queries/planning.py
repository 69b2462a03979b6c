"""Turning filters into conditions on the projections, in the form that lets the database use the best index."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from operator import itemgetter
from typing import Any, NamedTuple

import orjson
from django.db.models import Case, Q, QuerySet, When

from records.domain.collections import Upstream
from records.domain.ids import PUBLIC_ID
from records.domain.names import Catalogue
from records.domain.search import phrases_of, searchable
from records.infra.db import sql
from records.log import store
from records.log.appended import Revised, names_of
from records.models import Revision, SourceWord
from records.models.projections import IS_ACTIVE, held_at
from records.queries import collections
from records.queries.catalogue import cached_catalogue
from records.queries.criteria import CRITERIA, FILE_MODEL, Criterion
from records.queries.filters import (
    UNKNOWN,
    Filters,
    count_asked,
    filter_key,
    finds_system,
    hardware_key,
    keys_of_hardware,
)
from records.queries.known_parts import KnownParts, known_parts
from records.queries.known_spellings import KnownSpellings, spellings_since

_FEW_SOURCES, _FEW_LISTS, _FEW_SPELLINGS = 300, 100, 12
_ROWS_SCANNED_IN_A_LOOKUP = 40
_FIRST_SOURCES = 2000
_LAST_CHARACTER = "\U0010ffff"
_NOTHING = Q(pk__in=[])
FACET_FILTERS = {"hardware", "accelerator_count", "model", "runtime", "metric", "label", "tag"}


class _Values(NamedTuple):
    """A revision cannot pass unless this column has one of these."""

    column: str
    allowed: frozenset[object]


class _Condition(NamedTuple):
    """`rows` is roughly how many an index finds for it, if it has one. `parts` may split it by spelling."""

    where: Q
    rows: float = math.inf
    parts: tuple[Q, ...] = ()
    excludes: bool = False  # no index can lead to its matches
    values: _Values | None = None

    @property
    def sifting(self) -> Q:
        """For beside another condition that leads. A hidden NOT EXISTS looks so dear that PostgreSQL compiles it."""
        return self.where if self.excludes or not self.where else unindexed(self.where)

    def narrowed(self, by: Q) -> "_Condition":
        return self._replace(where=self.where & by, parts=tuple(part & by for part in self.parts))


def unindexed(condition: Q) -> Q:
    """The same condition, which the planner can neither estimate nor choose an index for."""
    return Q(Case(When(condition, then=True), default=False))


def _one_of(column: str, values: set[str | None], known: KnownSpellings) -> _Condition:
    where = Q(**{f"{column}__in": values - {None}})
    rows = sum(known.sizes[column, value] for value in values)
    parts = tuple(Q(**{column: value}) for value in values) if 1 < len(values) <= _FEW_SPELLINGS else ()
    where = where | Q(**{column: None}) if None in values else where
    return _Condition(where, rows, parts, values=_Values(column, frozenset(values)))


@lru_cache(maxsize=4)
def _spellings_by_key(known: KnownSpellings) -> dict[str, set[tuple[str | None, ...]]]:
    found: dict[str, set[tuple[str | None, ...]]] = {}
    for name, edition, system in known.hardware:
        for key in keys_of_hardware(name, edition, known.catalogue):
            found.setdefault(key, set()).add((name, edition, system))
    return found


@lru_cache(maxsize=256)
def _hardware(wanted: str, known: KnownSpellings) -> _Condition:
    if wanted == UNKNOWN:
        return _Condition(Q(hardware=None, edition=None), known.sizes["hardware", None])
    key = hardware_key(wanted, known.catalogue)
    by_name = _spellings_by_key(known).get(key, set())
    systems = {system for *_, system in known.hardware - by_name if finds_system(key, system)}
    matching = by_name | {spelled for spelled in known.hardware if spelled[2] in systems}
    names = {name for name, _, _ in matching}
    indexed = _one_of("hardware", names, known)
    if names.isdisjoint(name for name, _, _ in known.hardware - matching):
        return indexed
    # The index finds names. Only some of their editions or systems match, so the rest are sifted out.
    whole = {name for name, _, _ in by_name} - {name for name, _, _ in known.hardware - by_name} - {None}
    exactly = Q(hardware__in=whole) | Q(system__in=systems)
    for name, edition in {(name, edition) for name, edition, _ in by_name if name not in whole}:
        exactly |= Q(hardware=name, edition=edition)
    return indexed.narrowed(unindexed(exactly))


@lru_cache(maxsize=256)
def _named(column: str, wanted: str, known: KnownSpellings) -> _Condition:
    if wanted == UNKNOWN:
        return _one_of(column, {None}, known)
    key = filter_key(column, known.catalogue)
    return _one_of(
        column, {name for name in getattr(known, column) if name and key(name) == key(wanted)}, known
    )


@lru_cache(maxsize=256)
def _tagged(wanted: str, known: KnownSpellings) -> _Condition:
    key = filter_key("tag", known.catalogue)
    spellings, lists = set(), set()
    for tags in filter(None, known.tags):
        if found := [tag for tag in orjson.loads(tags) if key(tag) == key(wanted)]:
            spellings.update(found)
            lists.add(tags)
    if len(lists) <= _FEW_LISTS:
        return _one_of("tags", {*lists}, known)
    # A tag that is in many different lists is common enough for a scan to find.
    return _Condition(
        Q(*(Q(tags__contains=orjson.dumps(tag).decode()) for tag in spellings), _connector=Q.OR)
    )


@lru_cache(maxsize=256)
def _by_meaning(criterion: Criterion, wanted: tuple[str, ...], known: KnownParts) -> _Condition:
    keys = criterion.accepting(wanted, known.meanings)
    where, rows = sql.number_among(criterion.column, keys), sum(map(known.sizes.__getitem__, keys))
    return _Condition(where, rows, values=_Values(criterion.column, frozenset(keys)))


def _in_file_names(models: Iterable[str], catalogue: Catalogue) -> list[_Condition]:
    keys = tuple(catalogue.model_key(name) for name in models)
    found = _by_meaning(FILE_MODEL, keys, known_parts(FILE_MODEL))
    return [found] if found.rows else []


def _count(wanted: str) -> Q:
    if wanted == UNKNOWN:
        return Q(accelerator_count=None)
    return _NOTHING if (count := count_asked(wanted)) is None else Q(accelerator_count=count)


def _any(options: Iterable[_Condition]) -> _Condition:
    first, *more = options
    if not more:
        return first
    where = Q(first.where, *(one.where for one in more), _connector=Q.OR)
    values = first.values
    for other in (one.values for one in more):
        is_alike = values and other and values.column == other.column
        values = (
            _Values(values.column, values.allowed | other.allowed) if values and other and is_alike else None
        )
    return _Condition(where, first.rows + sum(one.rows for one in more), values=values)


def _starting(column: str, prefix: str) -> Q:
    return Q(**{f"{column}__gte": prefix, f"{column}__lt": prefix + _LAST_CHARACTER})


def _sources_by_word(text: str) -> "list[QuerySet[SourceWord, tuple[str]]]":
    """For each of a search's longest words, the sources that have it now."""
    words = {word for word in "".join(phrases_of(text)).split() if len(word) > 1}
    longest = sorted(sorted(words), key=len, reverse=True)[:6]
    return [SourceWord.objects.filter(_starting("word", word)).values_list("source_key") for word in longest]


def _with_rarest_words(
    having: "list[QuerySet[SourceWord, tuple[str]]]",
) -> "QuerySet[SourceWord, tuple[str]] | None":
    """The sources that have the two rarest of some words. None if each is so common that a scan is quicker."""
    most = max(store.size() // _ROWS_SCANNED_IN_A_LOOKUP, _FIRST_SOURCES)
    counted = sorted(((sources[:most].count(), sources) for sources in having), key=itemgetter(0))
    rarest = [sources for count, sources in counted[:2] if count < most]
    if len(rarest) == 2 and counted[0][0] >= _FEW_SOURCES:
        return rarest[0].intersection(rarest[1])
    return rarest[0] if rarest else None


def _in_sources_with(text: str, *, whole: bool) -> Q:
    """Scanning finds a page of a common word at once. A rare one is looked up, so as not to scan everything."""
    having = _sources_by_word(text)
    for sources in having:
        if len(keys := list(sources[:_FEW_SOURCES])) < _FEW_SOURCES:
            return Q(source_key__in={key for (key,) in keys})
    rarest = _with_rarest_words(having) if whole else None
    return Q() if rarest is None else Q(source_key__in=rarest)


def in_names(text: str) -> Q:
    """A condition on facets, under which a search is sure to find a record."""
    known = spellings_since(None)
    names = {
        "hardware": {name for name, _, _ in known.hardware},
        "model": known.model,
        "runtime": known.runtime,
    }

    def in_any(phrase: str) -> Q:
        having = (
            (column, [name for name in each if phrase in searchable(name)]) for column, each in names.items()
        )
        return Q(*(Q(**{f"{column}__in": found}) for column, found in having), _connector=Q.OR)

    return Q(*map(in_any, phrases)) if (phrases := phrases_of(text)) else _NOTHING


def _with_phrases(text: str) -> Q:
    # PostgreSQL would take the words for independent, expect few matches, and sort them all.
    phrases = phrases_of(text)
    return unindexed(Q(*(Q(search__contains=phrase) for phrase in phrases))) if phrases else _NOTHING


def _start_of_id(text: str) -> Q:
    return _starting("record_id", text.strip()) if PUBLIC_ID.fullmatch(text.strip()) else Q()


def _as_id(text: str) -> Q:
    """Empty unless some record's id starts so."""
    return as_id if (as_id := _start_of_id(text)) and Revision.objects.filter(as_id).exists() else Q()


def _search(text: str, size: int | None, *, whole: bool) -> _Condition:
    narrowed = _in_sources_with(text, whole=whole) if size is None else Q()
    rows = _FEW_SOURCES if narrowed or not phrases_of(text) else math.inf
    return _Condition(_with_phrases(text) & narrowed | _as_id(text), rows)


def _condition(name: str, wanted: tuple[str, ...], known: KnownSpellings) -> _Condition:
    """For a filter on a name as it is spelled."""
    if name == "hardware":
        return _any(_hardware(text, known) for text in wanted)
    if name == "tag":
        return _any(_tagged(text, known) for text in wanted)
    if name in ("metric", "label"):
        return _any(_one_of(name, {text}, known) for text in wanted)
    by_file = _in_file_names(wanted, known.catalogue) if name == "model" else []
    return _any([*(_named(name, text, known) for text in wanted), *by_file])


def _conditions(filters: Filters, *, whole: bool) -> dict[str, _Condition]:
    found: dict[str, _Condition] = {}
    if wanted := filters.values("q"):
        found["q"] = _any(_search(text, filters.size, whole=whole) for text in wanted)
    found |= resolved(filters).on_columns()
    if wanted := filters.values("collection"):
        found["collection"] = _Condition(collections.in_collections(wanted, filters.size))
    if wanted := filters.values("upstream"):
        where, most = collections.upstream_is(wanted, filters.size), Upstream.CURRENT in wanted
        found["upstream"] = _Condition(where, excludes=True) if most else _Condition(where, _FEW_SOURCES)
    return found


class Resolved(NamedTuple):
    """Filters, with the spellings and meanings that they were read against. Equal ones give the same SQL."""

    filters: Filters
    spellings: KnownSpellings | None  # if any filter is on a facet
    parts: tuple[KnownParts, ...]

    def on_columns(self) -> dict[str, _Condition]:
        """Those that a revision's own columns decide, but for a search."""
        found: dict[str, _Condition] = {}
        for name, wanted in self.filters.given().items():
            if name in CRITERIA:
                found[name] = _by_meaning(CRITERIA[name], wanted, known_parts(CRITERIA[name]))
            elif name == "accelerator_count":
                counts = Q(*map(_count, wanted), _connector=Q.OR)
                found["hardware"] = found.get("hardware", _Condition(Q())).narrowed(counts)
            elif name == "source":
                found[name] = _Condition(
                    Q(source_key__in=wanted), 0, values=_Values("source_key", frozenset(wanted))
                )
            elif name in FACET_FILTERS and self.spellings:
                found[name] = _condition(name, wanted, self.spellings)
        return found

    def sifting(self, size: int | None) -> list[Q]:
        """Conditions that use no index, for a query that something else leads."""
        found = [one.sifting for one in self.on_columns().values()]
        if wanted := self.filters.values("q"):
            searches = (_with_phrases(text) | _start_of_id(text) for text in wanted)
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
def _values_needed(wanted: Resolved) -> list[_Values]:
    return [one.values for one in wanted.on_columns().values() if one.values]


def resolved(filters: Filters, also: Sequence[Revised] = ()) -> Resolved:
    """It holds for the revisions at the filters' log size and after, and for those in `also`."""
    given = filters.given()
    criteria = [CRITERIA[name] for name in given if name in CRITERIA] + [FILE_MODEL] * ("model" in given)
    has_names = not FACET_FILTERS.isdisjoint(given)
    spellings = spellings_since(filters.size).with_names({*map(names_of, also)}) if has_names else None
    plain = filters if filters.size is None else replace(filters, size=None)
    return Resolved(plain, spellings, tuple(map(known_parts, criteria)))


def is_by_facets(filters: Filters) -> bool:
    """Whether its conditions need only the facets' columns, which the running counts have too."""
    if not FACET_FILTERS.issuperset(filters.given()):
        return False
    return not (filters.model and _in_file_names(filters.values("model"), cached_catalogue()))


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
    leading = found.pop(rarest, _Condition(Q()))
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


def _sources_to_search(text: str) -> "QuerySet[SourceWord, tuple[str]] | None":
    if not (having := _sources_by_word(text)) or _as_id(text):
        return None
    rarest = _with_rarest_words(having) if len(having) > 1 else None
    return having[0] if rarest is None else rarest


def in_first_sources(filters: Filters) -> tuple[QuerySet[Revision], bool] | None:
    """The matches in the first sources of a search or of a collection, and whether it has no others."""
    sources: QuerySet[Any, tuple[str]] | None = None
    if isinstance(filters.q, str) and filters.size is None:
        sources, rest = _sources_to_search(filters.q), filters
    elif filters.collection and not filters.q:
        sources, rest = (
            collections.members(filters.values("collection"), filters.size),
            replace(filters, collection=None),
        )
    if sources is None:
        return None
    keys = [key for (key,) in sources[:_FIRST_SOURCES]]
    wanted = [sql.text_among("source_key", set(keys)), *sifting(rest)]
    return revisions_where(wanted, filters.size), len(keys) < _FIRST_SOURCES


def matching_revisions(filters: Filters, *, whole: bool = False) -> QuerySet[Revision]:
    """The active records that pass every filter. `whole` says that all will be read, and not just a page."""
    return revisions_where((one.where for one in _conditions(filters, whole=whole).values()), filters.size)

"""The condition that one filter on a name or a meaning makes, with what is known of how many revisions pass."""

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import orjson
from django.db.models import Case, Q, When

from records.domain.names import Catalogue
from records.infra.db import sql
from records.queries.criteria import FILE_MODEL, Criterion
from records.queries.filters import (
    UNKNOWN,
    count_asked,
    filter_key,
    finds_system,
    hardware_key,
    keys_of_hardware,
)
from records.queries.known_parts import KnownParts, known_parts
from records.queries.known_spellings import KnownSpellings

_FEW_LISTS, _FEW_SPELLINGS = 100, 12
NOTHING = Q(pk__in=[])


class Values(NamedTuple):
    """A revision cannot pass unless this column has one of these."""

    column: str
    allowed: frozenset[object]


class Condition(NamedTuple):
    """`rows` is roughly how many an index finds for it, if it has one. `parts` may split it by spelling."""

    where: Q
    rows: float = math.inf
    parts: tuple[Q, ...] = ()
    excludes: bool = False  # no index can lead to its matches
    values: Values | None = None

    @property
    def sifting(self) -> Q:
        """For beside another condition that leads. A hidden NOT EXISTS looks so dear that PostgreSQL compiles it."""
        return self.where if self.excludes or not self.where else unindexed(self.where)

    def narrowed(self, by: Q) -> "Condition":
        return self._replace(where=self.where & by, parts=tuple(part & by for part in self.parts))


def unindexed(condition: Q) -> Q:
    """The same condition, which the planner can neither estimate nor choose an index for."""
    return Q(Case(When(condition, then=True), default=False))


def _one_of(column: str, values: set[str | None], known: KnownSpellings) -> Condition:
    where = Q(**{f"{column}__in": values - {None}})
    rows = sum(known.sizes[column, value] for value in values)
    parts = tuple(Q(**{column: value}) for value in values) if 1 < len(values) <= _FEW_SPELLINGS else ()
    where = where | Q(**{column: None}) if None in values else where
    return Condition(where, rows, parts, values=Values(column, frozenset(values)))


@lru_cache(maxsize=4)
def _spellings_by_key(known: KnownSpellings) -> dict[str, set[tuple[str | None, ...]]]:
    found: dict[str, set[tuple[str | None, ...]]] = {}
    for name, edition, system in known.hardware:
        for key in keys_of_hardware(name, edition, known.catalogue):
            found.setdefault(key, set()).add((name, edition, system))
    return found


@lru_cache(maxsize=256)
def _hardware(wanted: str, known: KnownSpellings) -> Condition:
    if wanted == UNKNOWN:
        return Condition(Q(hardware=None, edition=None), known.sizes["hardware", None])
    key = hardware_key(wanted, known.catalogue)
    named = _spellings_by_key(known).get(key, set())
    systems = {system for *_, system in known.hardware - named if finds_system(key, system)}
    matching = named | {spelled for spelled in known.hardware if spelled[2] in systems}
    names = {name for name, _, _ in matching}
    indexed = _one_of("hardware", names, known)
    if names.isdisjoint(name for name, _, _ in known.hardware - matching):
        return indexed
    # The index finds names. Only some of their editions or systems match, so the rest are sifted out.
    whole = {name for name, _, _ in named} - {name for name, _, _ in known.hardware - named} - {None}
    exactly = Q(hardware__in=whole) | Q(system__in=systems)
    for name, edition in {(name, edition) for name, edition, _ in named if name not in whole}:
        exactly |= Q(hardware=name, edition=edition)
    return indexed.narrowed(unindexed(exactly))


@lru_cache(maxsize=256)
def _named(column: str, wanted: str, known: KnownSpellings) -> Condition:
    if wanted == UNKNOWN:
        return _one_of(column, {None}, known)
    key = filter_key(column, known.catalogue)
    return _one_of(
        column, {name for name in getattr(known, column) if name and key(name) == key(wanted)}, known
    )


@lru_cache(maxsize=256)
def _tagged(wanted: str, known: KnownSpellings) -> Condition:
    key = filter_key("tag", known.catalogue)
    spellings, lists = set(), set()
    for tags in filter(None, known.tags):
        if found := [tag for tag in orjson.loads(tags) if key(tag) == key(wanted)]:
            spellings.update(found)
            lists.add(tags)
    if len(lists) <= _FEW_LISTS:
        return _one_of("tags", {*lists}, known)
    # A tag that is in many different lists is common enough for a scan to find.
    return Condition(Q(*(Q(tags__contains=orjson.dumps(tag).decode()) for tag in spellings), _connector=Q.OR))


@lru_cache(maxsize=256)
def by_meaning(criterion: Criterion, wanted: tuple[str, ...], known: KnownParts) -> Condition:
    keys = criterion.accepting(wanted, known.meanings)
    where, rows = sql.number_among(criterion.column, keys), sum(map(known.sizes.__getitem__, keys))
    return Condition(where, rows, values=Values(criterion.column, frozenset(keys)))


def in_file_names(models: Iterable[str], catalogue: Catalogue) -> list[Condition]:
    keys = tuple(catalogue.model_key(name) for name in models)
    found = by_meaning(FILE_MODEL, keys, known_parts(FILE_MODEL))
    return [found] if found.rows else []


def with_count(wanted: str) -> Q:
    if wanted == UNKNOWN:
        return Q(accelerator_count=None)
    return NOTHING if (count := count_asked(wanted)) is None else Q(accelerator_count=count)


def any_of(options: Iterable[Condition]) -> Condition:
    first, *more = options
    if not more:
        return first
    where = Q(first.where, *(one.where for one in more), _connector=Q.OR)
    values = first.values
    for other in (one.values for one in more):
        is_alike = values and other and values.column == other.column
        values = (
            Values(values.column, values.allowed | other.allowed) if values and other and is_alike else None
        )
    return Condition(where, first.rows + sum(one.rows for one in more), values=values)


def by_name(name: str, wanted: tuple[str, ...], known: KnownSpellings) -> Condition:
    """For a filter on a name as it is spelled."""
    if name == "hardware":
        return any_of(_hardware(text, known) for text in wanted)
    if name == "tag":
        return any_of(_tagged(text, known) for text in wanted)
    if name in ("metric", "label"):
        return any_of(_one_of(name, {text}, known) for text in wanted)
    by_file = in_file_names(wanted, known.catalogue) if name == "model" else []
    return any_of([*(_named(name, text, known) for text in wanted), *by_file])

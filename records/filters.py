"""Turning what a reader asked for into conditions on the projections."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import orjson
from django.db.models import Q, QuerySet

from records.caching import following_the_log, until_catalogue_changes
from records.catalogue import store as catalogue_store
from records.domain.ids import PUBLIC_ID
from records.domain.names import Catalogue, spelling
from records.domain.search import searchable
from records.ledger import projections
from records.models import FacetValue, Revision, SourceWord
from records.models.projections import held_at

UNKNOWN = "unknown"
_FEW_SOURCES = 300
_LAST_CHARACTER = "\U0010ffff"
_NOTHING = Q(pk__in=[])

catalogue = until_catalogue_changes()(catalogue_store.catalogue)


@dataclass(frozen=True, kw_only=True)
class Filters:
    """Names match through the catalogue, in any spelling. `unknown` matches what was not reported."""

    hardware: str | None = None  # an edition, a family or a system
    accelerator_count: str | None = None
    model: str | None = None
    runtime: str | None = None
    metric: str | None = None
    label: str | None = None
    tag: str | None = None
    source: str | None = None
    q: str | None = None
    size: int | None = None


@dataclass(frozen=True, eq=False)
class _Vocabulary:
    """Each spelling that an active record has, and perhaps some more. It is only replaced when it grows."""

    catalogue: Catalogue
    hardware: frozenset[tuple[str | None, ...]]  # name, edition and system
    model: frozenset[str | None]
    runtime: frozenset[str | None]

    def with_names(self, rows: Sequence[tuple[str | None, ...]]) -> "_Vocabulary":
        hardware, models = {row[:3] for row in rows}, {row[3] for row in rows}
        runtimes = {row[4] for row in rows}
        if hardware <= self.hardware and models <= self.model and runtimes <= self.runtime:
            return self
        return _Vocabulary(
            self.catalogue, self.hardware | hardware, self.model | models, self.runtime | runtimes
        )


@following_the_log(lambda known, start, end: known.with_names(projections.names_added(start, end)), 1)
def _vocabulary_today() -> _Vocabulary:
    def values(facet: str) -> Iterator[Any]:
        return map(orjson.loads, FacetValue.objects.filter(facet=facet).values_list("value", flat=True))

    hardware = frozenset(tuple(value[:3]) for value in values("hardware"))
    return _Vocabulary(catalogue(), hardware, frozenset(values("model")), frozenset(values("runtime")))


def _vocabulary(size: int | None) -> _Vocabulary:
    today = _vocabulary_today().answer
    return today if size is None else today.with_names(projections.names_replaced(size))


@lru_cache(maxsize=256)
def _hardware(wanted: str, known_names: _Vocabulary) -> Q:
    if wanted == UNKNOWN:
        return Q(hardware=None, edition=None)
    names, spelled = known_names.catalogue, known_names.hardware
    key = asked.key if (asked := names.hardware(wanted)) else ""
    matches = {
        (name, edition, system)
        for name, edition, system in spelled
        if (known := names.hardware(name, edition))
        and key in (known.key, known.family_key, spelling(name or ""))
    }
    # A name whose every edition matches needs no more than that name, which an index finds in order.
    whole = {name for name, _, _ in matches} - {name for name, _, _ in spelled - matches} - {None}
    condition = Q(hardware__in=whole)
    for name, edition in {(name, edition) for name, edition, _ in matches if name not in whole}:
        condition |= Q(hardware=name, edition=edition)
    systems = {system for *_, system in spelled - matches if system and spelling(system).startswith(key)}
    return condition | Q(system__in=systems) if systems else condition


@lru_cache(maxsize=256)
def _named(column: str, wanted: str, known_names: _Vocabulary) -> Q:
    if wanted == UNKNOWN:
        return Q(**{column: None})
    key = known_names.catalogue.model_key if column == "model" else spelling
    used = [name for name in getattr(known_names, column) if name and key(name) == key(wanted)]
    return Q(**{f"{column}__in": used})


def _count(wanted: str) -> Q:
    if wanted == UNKNOWN:
        return Q(accelerator_count=None)
    return Q(accelerator_count=int(wanted)) if wanted.isdecimal() and len(wanted) < 10 else _NOTHING


def _starting(column: str, prefix: str) -> Q:
    return Q(**{f"{column}__gte": prefix, f"{column}__lt": prefix + _LAST_CHARACTER})


def _search(text: str, size: int | None) -> Q:
    phrases = [phrase for phrase in map(searchable, text.split()[:12]) if phrase]
    condition = Q(*(Q(search__contains=phrase) for phrase in phrases)) if phrases else _NOTHING
    # Scanning finds a page of a common word at once. A rare one is looked up, so as not to scan everything.
    words = {word for word in "".join(phrases).split() if len(word) > 1} if size is None else set()
    for word in sorted(words, key=len, reverse=True)[:6]:
        keys = list(
            SourceWord.objects.filter(_starting("word", word)).values_list("source_key", flat=True)[
                :_FEW_SOURCES
            ]
        )
        if len(keys) < _FEW_SOURCES:
            condition &= Q(source_key__in=set(keys))
            break
    as_id = _starting("record_id", text.strip())
    if PUBLIC_ID.fullmatch(text.strip()) and Revision.objects.filter(as_id).exists():
        condition |= as_id
    return condition


def conditions(filters: Filters) -> dict[str, Q]:
    """A condition for each facet that is filtered, and for `source` and `q`."""
    found = {}
    if filters.hardware:
        found["hardware"] = _hardware(filters.hardware, _vocabulary(filters.size))
    if filters.accelerator_count:
        found["hardware"] = found.get("hardware", Q()) & _count(filters.accelerator_count)
    for column, wanted in (("model", filters.model), ("runtime", filters.runtime)):
        if wanted:
            found[column] = _named(column, wanted, _vocabulary(filters.size))
    for column, wanted in (("metric", filters.metric), ("label", filters.label)):
        if wanted:
            found[column] = Q(**{column: wanted})
    if filters.tag:
        found["tag"] = Q(tags__icontains=orjson.dumps(filters.tag).decode())
    if filters.source:
        found["source"] = Q(source_key=filters.source)
    if filters.q and filters.q.strip():
        found["q"] = _search(filters.q, filters.size)
    return found


def passing(filters: Filters) -> QuerySet[Revision]:
    """The active records that pass every filter."""
    return Revision.objects.filter(held_at(filters.size), *conditions(filters).values(), status="active")

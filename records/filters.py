"""Turning what a reader asked for into conditions on the projections."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from operator import itemgetter

import orjson
from django.db.models import Case, Q, QuerySet, When

from records.domain.ids import PUBLIC_ID
from records.domain.names import spelling
from records.domain.search import searchable
from records.ledger import sql, store
from records.models import Revision, SourceWord
from records.models.projections import IS_ACTIVE, held_at
from records.vocabulary import Vocabulary, vocabulary
from records.vocabulary import catalogue as catalogue

UNKNOWN = "unknown"
_FEW_SOURCES, _FEW_LISTS = 300, 100
_ROWS_SCANNED_IN_A_LOOKUP = 40
_LAST_CHARACTER = "\U0010ffff"
_NOTHING = Q(pk__in=[])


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


@lru_cache(maxsize=256)
def _hardware(wanted: str, known_names: Vocabulary) -> Q:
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
def _named(column: str, wanted: str, known_names: Vocabulary) -> Q:
    if wanted == UNKNOWN:
        return Q(**{column: None})
    key = known_names.catalogue.model_key if column == "model" else spelling
    used = [name for name in getattr(known_names, column) if name and key(name) == key(wanted)]
    return Q(**{f"{column}__in": used})


@lru_cache(maxsize=256)
def _tagged(wanted: str, known_names: Vocabulary) -> Q:
    quoted = orjson.dumps(wanted).decode()
    lists = [tags for tags in known_names.tags if tags and quoted.casefold() in tags.casefold()]
    # A tag that is in many different lists is common enough for a scan to find.
    return Q(tags__icontains=quoted) & (Q(tags__in=lists) if len(lists) <= _FEW_LISTS else Q())


def _count(wanted: str) -> Q:
    if wanted == UNKNOWN:
        return Q(accelerator_count=None)
    return Q(accelerator_count=int(wanted)) if wanted.isdecimal() and len(wanted) < 10 else _NOTHING


def _starting(column: str, prefix: str) -> Q:
    return Q(**{f"{column}__gte": prefix, f"{column}__lt": prefix + _LAST_CHARACTER})


def _in_sources_with(words: list[str], *, whole: bool) -> Q:
    """Scanning finds a page of a common word at once. A rare one is looked up, so as not to scan everything."""
    having = [SourceWord.objects.filter(_starting("word", word)).values_list("source_key") for word in words]
    for sources in having:
        if len(keys := sql.rows_of(sources[:_FEW_SOURCES])) < _FEW_SOURCES:
            return Q(source_key__in={key for (key,) in keys})
    if not whole:
        return Q()
    most = store.size() // _ROWS_SCANNED_IN_A_LOOKUP
    counted = sorted(((sources[:most].count(), sources) for sources in having), key=itemgetter(0))
    rarest = [sources for count, sources in counted[:2] if count < most]
    return Q(source_key__in=rarest[0].intersection(*rarest[1:])) if rarest else Q()


def _search(text: str, size: int | None, *, whole: bool) -> Q:
    phrases = [phrase for phrase in map(searchable, text.split()[:12]) if phrase]
    condition = Q(*(Q(search__contains=phrase) for phrase in phrases)) if phrases else _NOTHING
    if size is None:
        words = {word for word in "".join(phrases).split() if len(word) > 1}
        condition &= _in_sources_with(sorted(words, key=len, reverse=True)[:6], whole=whole)
    as_id = _starting("record_id", text.strip())
    if PUBLIC_ID.fullmatch(text.strip()) and Revision.objects.filter(as_id).exists():
        condition |= as_id
    return condition


def conditions(filters: Filters, *, whole: bool = False) -> dict[str, Q]:
    """A condition for each facet that is filtered, and for `source` and `q`."""
    found = {}
    if filters.hardware:
        found["hardware"] = _hardware(filters.hardware, vocabulary(filters.size))
    if filters.accelerator_count:
        found["hardware"] = found.get("hardware", Q()) & _count(filters.accelerator_count)
    for column, wanted in (("model", filters.model), ("runtime", filters.runtime)):
        if wanted:
            found[column] = _named(column, wanted, vocabulary(filters.size))
    for column, wanted in (("metric", filters.metric), ("label", filters.label)):
        if wanted:
            found[column] = Q(**{column: wanted})
    if filters.tag:
        found["tag"] = _tagged(filters.tag, vocabulary(filters.size))
    if filters.source:
        found["source"] = Q(source_key=filters.source)
    if filters.q and filters.q.strip():
        found["q"] = _search(filters.q, filters.size, whole=whole)
    return found


def unindexed(condition: Q) -> Q:
    """The same condition, for which the planner cannot choose an index."""
    return Q(Case(When(condition, then=True), default=False))


def meeting(wanted: Iterable[Q], size: int | None) -> QuerySet[Revision]:
    return Revision.objects.filter(held_at(size), IS_ACTIVE, *wanted)


def passing(filters: Filters, *, whole: bool = False) -> QuerySet[Revision]:
    """The active records that pass every filter. `whole` says that all will be read, and not just a page."""
    return meeting(conditions(filters, whole=whole).values(), filters.size)

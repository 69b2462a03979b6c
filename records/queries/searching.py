"""The conditions of a search for words, which the index of each source's words narrows down."""

import math
from operator import itemgetter
from typing import TypeAlias

from django.db.models import Q, QuerySet

from records.domain.ids import PUBLIC_ID
from records.domain.search import phrases_of, searchable
from records.log import store
from records.models import Revision, SourceWord
from records.queries.conditions import (
    NOTHING,
    Condition,
    unindexed,
)
from records.queries.known_spellings import spellings_since

FEW_SOURCES, FIRST_SOURCES = 300, 2000
_ROWS_SCANNED_IN_A_LOOKUP = 40
_LAST_CHARACTER = "\U0010ffff"
_Sources: TypeAlias = QuerySet[SourceWord, tuple[str]]


def _starting(column: str, prefix: str) -> Q:
    return Q(**{f"{column}__gte": prefix, f"{column}__lt": prefix + _LAST_CHARACTER})


def _sources_by_word(text: str) -> list[_Sources]:
    """For each of a search's longest words, the sources that have it now."""
    words = {word for word in "".join(phrases_of(text)).split() if len(word) > 1}
    longest = sorted(sorted(words), key=len, reverse=True)[:6]
    return [SourceWord.objects.filter(_starting("word", word)).values_list("source_key") for word in longest]


def _with_rarest_words(having: list[_Sources]) -> _Sources | None:
    """The sources that have the two rarest of some words. None if each is so common that a scan is quicker."""
    most = max(store.size() // _ROWS_SCANNED_IN_A_LOOKUP, FIRST_SOURCES)
    counted = sorted(((sources[:most].count(), sources) for sources in having), key=itemgetter(0))
    rarest = [sources for count, sources in counted[:2] if count < most]
    if len(rarest) == 2 and counted[0][0] >= FEW_SOURCES:
        return rarest[0].intersection(rarest[1])
    return rarest[0] if rarest else None


def _in_sources_with(text: str, *, whole: bool) -> Q:
    """Scanning finds a page of a common word at once. A rare one is looked up, so as not to scan everything."""
    having = _sources_by_word(text)
    for sources in having:
        if len(keys := list(sources[:FEW_SOURCES])) < FEW_SOURCES:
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

    return Q(*map(in_any, phrases)) if (phrases := phrases_of(text)) else NOTHING


def _with_phrases(text: str) -> Q:
    # PostgreSQL would take the words for independent, expect few matches, and sort them all.
    phrases = phrases_of(text)
    return unindexed(Q(*(Q(search__contains=phrase) for phrase in phrases))) if phrases else NOTHING


def _start_of_id(text: str) -> Q:
    return _starting("record_id", text.strip()) if PUBLIC_ID.fullmatch(text.strip()) else Q()


def _as_id(text: str) -> Q:
    """Empty unless some record's id starts so."""
    return as_id if (as_id := _start_of_id(text)) and Revision.objects.filter(as_id).exists() else Q()


def by_search(text: str, size: int | None, *, whole: bool) -> Condition:
    narrowed = _in_sources_with(text, whole=whole) if size is None else Q()
    rows = FEW_SOURCES if narrowed or not phrases_of(text) else math.inf
    return Condition(_with_phrases(text) & narrowed | _as_id(text), rows)


def sources_to_search(text: str) -> _Sources | None:
    if not (having := _sources_by_word(text)) or _as_id(text):
        return None
    rarest = _with_rarest_words(having) if len(having) > 1 else None
    return having[0] if rarest is None else rarest


def has_words_or_id(text: str) -> Q:
    """Without the index, and so for any log size."""
    return _with_phrases(text) | _start_of_id(text)

"""Running counts of the active records, so that no page has to count them.

Three projections, each a set of keys with a number: every combination of the fields that readers
filter by, every value of each such field, and every word of each source.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from hashlib import blake2b
from typing import Any, TypeAlias

import orjson

from records.infra.db import inserts, sql
from records.infra.transactions import consistent_reads
from records.models.projections import Combination, Facets, FacetValue, SourceWord

Key: TypeAlias = tuple[Any, ...]
FACET_COLUMNS = tuple(field.name for field in Facets._meta.fields)
COMBINATIONS, VALUES, WORDS = (
    inserts.Table.of(model, besides=["records"]) for model in (Combination, FacetValue, SourceWord)
)
TABLES = (COMBINATIONS, VALUES, WORDS)


def _json(value: object) -> str:
    return orjson.dumps(value).decode()


@lru_cache(maxsize=256)
def combination_id(combination: Key) -> int:
    """Stands in for a unique key over `FACET_COLUMNS`, which may be NULL."""
    return int.from_bytes(blake2b(orjson.dumps(combination), digest_size=8).digest(), signed=True)


@lru_cache(maxsize=32768)
def _keys_of(combination: Key) -> tuple[Key, list[Key]]:
    *hardware, model, runtime, metric, label, tags = combination
    values = {"hardware": hardware, "model": model, "runtime": runtime, "metric": metric, "label": label}
    named = [*values.items(), *(("tag", tag) for tag in set(orjson.loads(tags or "[]")))]
    return (combination_id(combination), *combination), [(facet, _json(value)) for facet, value in named]


class CountChanges:
    """Changes to the counts, gathered so that a bulk append writes each key once."""

    def __init__(self) -> None:
        self.combinations: Counter[Key] = Counter()
        self.texts: Counter[tuple[str, str]] = Counter()  # by source key and search text

    def update(self, more: "CountChanges") -> None:
        self.combinations.update(more.combinations)
        self.texts.update(more.texts)

    def changes(self) -> Iterator[tuple[inserts.Table, dict[Key, int]]]:
        combinations: dict[Key, int] = {}
        values: dict[Key, int] = {}
        words: dict[Key, int] = {}
        for combination, change in self.combinations.items():
            row, value_keys = _keys_of(combination)
            combinations[row] = change
            _add(values, value_keys, change)
        for (source_key, text), change in self.texts.items():
            if change:
                _add(values, [("source", source_key)], change)
                _add(words, [(word, source_key) for word in set(text.split()) if len(word) > 1], change)
        for table, counts in zip(TABLES, (combinations, values, words), strict=True):
            yield table, {key: change for key, change in counts.items() if change}

    def write(self) -> None:
        for table, counts in self.changes():
            inserts.add_counts(table, counts)

    def checksum(self) -> int:
        return sum(_checksum(counts.items()) for _, counts in self.changes())


def values_of(*facets: str) -> list[tuple[str, Any, int]]:
    """Each facet's values with their counts. Asked for several facets at once, SQLite would read every source too."""
    query = " UNION ALL ".join(
        [f"SELECT facet, value, records FROM {VALUES.name} WHERE facet = %s"] * len(facets)
    )
    rows = ((facet, orjson.loads(text), count) for facet, text, count in sql.select(query, facets))
    return [(facet, tuple(value) if facet == "hardware" else value, count) for facet, value, count in rows]


def _add(counts: dict[Key, int], keys: Iterable[Key], change: int) -> None:
    for key in keys:
        counts[key] = counts.get(key, 0) + change


def _checksum(counts: Iterable[tuple[Key, int]]) -> int:
    """Adds up over changes in any order, so that checking needs no memory. It holds within one process."""
    return sum(hash(key) * count for key, count in counts)


def stored_checksum() -> tuple[int, int]:
    """The checksum of the stored counts, and the log size at which they were read."""
    with consistent_reads():
        total = sum(
            _checksum((row[:-1], row[-1]) for row in rows)
            for table in TABLES
            for rows in sql.stream(f"SELECT {', '.join(table.columns)}, records FROM {table.name}")
        )
        return total, sql.select("SELECT size FROM log_head")[0][0]

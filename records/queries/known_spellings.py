"""The names that records use, as their sources spelled them."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from django.db.models import Sum

from records.domain.names import Catalogue
from records.log.appended import names_of
from records.models import Combination
from records.projections import counts, lookups
from records.queries.cache import incremental_cache
from records.queries.catalogue import cached_catalogue

_COLUMNS = ("model", "runtime", "tags")


@dataclass(frozen=True, eq=False)
class KnownSpellings:
    """Each spelling that an active record has, and perhaps some more. It is only replaced when it grows."""

    catalogue: Catalogue
    hardware: frozenset[tuple[str | None, ...]]  # name, edition and system
    model: frozenset[str | None]
    runtime: frozenset[str | None]
    tags: frozenset[str | None]  # whole lists, in JSON
    # Records by column and value, when it was first read: only for planning.
    sizes: Counter[tuple[str, str | None]]

    def with_names(self, rows: Collection[tuple[str | None, ...]]) -> "KnownSpellings":
        if not rows:
            return self
        seen: dict[str, set[Any]] = {"hardware": {row[:3] for row in rows}} | {
            name: {row[place] for row in rows} for place, name in enumerate(_COLUMNS, 3)
        }
        grown = {
            name: getattr(self, name) | new for name, new in seen.items() if not new <= getattr(self, name)
        }
        return replace(self, **grown) if grown else self


@incremental_cache(lambda known, appended: known.with_names({*map(names_of, appended.made)}), 1)
def _current() -> KnownSpellings:
    values = counts.values_of("hardware", "model", "runtime", "metric", "label")
    by_tags = Combination.objects.values_list("tags").annotate(count=Sum("records"))
    values += [("tags", tags, count) for tags, count in by_tags]
    spelled: dict[str, set[Any]] = defaultdict(set)
    sizes: Counter[tuple[str, str | None]] = Counter()
    for column, value, count in values:
        spelled[column].add(value[:3] if column == "hardware" else value)
        sizes[column, value[0] if column == "hardware" else value] += count
    hardware, models, runtimes, tags = (frozenset(spelled[name]) for name in ("hardware", *_COLUMNS))
    return KnownSpellings(cached_catalogue(), hardware, models, runtimes, tags, sizes)


def spellings_since(size: int | None) -> KnownSpellings:
    """It covers a log size, and every later one."""
    current: KnownSpellings = _current().answer
    return current if size is None else current.with_names(lookups.names_replaced(size))

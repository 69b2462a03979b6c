"""The names that records use, as their sources spelled them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from records.caching import following_the_log, until_catalogue_changes
from records.catalogue import store as catalogue_store
from records.domain.names import Catalogue
from records.ledger import projections, tallies
from records.models import Combination

catalogue = until_catalogue_changes()(catalogue_store.catalogue)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Each spelling that an active record has, and perhaps some more. It is only replaced when it grows."""

    catalogue: Catalogue
    hardware: frozenset[tuple[str | None, ...]]  # name, edition and system
    model: frozenset[str | None]
    runtime: frozenset[str | None]
    tags: frozenset[str | None]  # whole lists, in JSON

    def with_names(self, rows: Sequence[tuple[str | None, ...]]) -> "Vocabulary":
        hardware = {row[:3] for row in rows}
        models, runtimes, tags = ({row[place] for row in rows} for place in (3, 4, 5))
        if (
            hardware <= self.hardware
            and models <= self.model
            and runtimes <= self.runtime
            and tags <= self.tags
        ):
            return self
        return Vocabulary(
            self.catalogue,
            self.hardware | hardware,
            self.model | models,
            self.runtime | runtimes,
            self.tags | tags,
        )


@following_the_log(lambda known, start, end: known.with_names(projections.names_added(start, end)), 1)
def _today() -> Vocabulary:
    def values(facet: str) -> frozenset[Any]:
        return frozenset(value for _, value, _ in tallies.values_of(facet))

    hardware = frozenset(value[:3] for value in values("hardware"))
    tags = frozenset(Combination.objects.values_list("tags", flat=True).distinct())
    return Vocabulary(catalogue(), hardware, values("model"), values("runtime"), tags)


def vocabulary(size: int | None) -> Vocabulary:
    """It covers a log size, and every later one."""
    today: Vocabulary = _today().answer
    return today if size is None else today.with_names(projections.names_replaced(size))

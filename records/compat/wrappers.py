"""What an earlier release offered and we no longer use. Only the table of old names leads here."""

from typing import Any, Self

from records.log.store import LogState
from records.projections import rows


class State(LogState):
    def __new__(cls, edition: str, size: int, frontier: bytes) -> Self:
        return super().__new__(cls, edition, size, frontier)


class Projected(rows.Projected):
    def __init__(
        self,
        revisions: Any = (),
        documents: Any = (),
        replaced: Any = (),
        snapshots: Any = (),
        tallies: Any = (),
    ) -> None:
        super().__init__(list(revisions), list(documents), list(replaced), list(snapshots))
        self.count_changes = tallies or self.count_changes

"""What an earlier release offered and we no longer use. Only the table of old names leads here."""

from typing import Self

from records.log.store import LogState


class State(LogState):
    def __new__(cls, edition: str, size: int, frontier: bytes) -> Self:
        return super().__new__(cls, edition, size, frontier)

"""What a reader leaves out, and says so."""

from typing import NamedTuple

from records.domain.errors import TooLarge
from reviews.intake.limits import MAX_OBSERVATIONS

MAX_NAMED = 1000


class Skipped(NamedTuple):
    """A row that could not be read safely, or that measures nothing."""

    line: int
    reason: str

    def __str__(self) -> str:
        return f"line {self.line}: {self.reason}"


class SkippedRows:
    """Names the first thousand and counts the rest, so that a file of junk gets a short answer."""

    def __init__(self, *, bounded: bool = False) -> None:
        self._bounded = bounded
        self._named: dict[Skipped, None] = {}
        self._more = self._last_line = 0

    def add(self, line: int, reason: str) -> None:
        if len(self._named) < MAX_NAMED:
            self._named[Skipped(line, reason)] = None
        else:
            self._more, self._last_line = self._more + 1, max(line, self._last_line)
            if self._bounded and MAX_NAMED + self._more > MAX_OBSERVATIONS:
                first = self.listed()[0]
                raise TooLarge(f"More than {MAX_OBSERVATIONS:,} rows cannot be read. The first is on {first}")

    def listed(self) -> list[Skipped]:
        rows = sorted(self._named, key=lambda row: row.line)
        if self._more:
            rows.append(Skipped(self._last_line, f"{self._more:,} more rows were skipped, up to this line."))
        return rows

"""What was appended between two states of the log. A process reads each new entry once, for all of its caches."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from operator import itemgetter
from typing import Any, NamedTuple

from records.domain import copies, failures, licences
from records.domain.events import Published
from records.domain.records import Status
from records.infra.db import sql
from records.log.store import LogState
from records.proofs.merkle import HASH_BYTES

_ACTIVE = Status.ACTIVE.value
MAX_ENTRIES = 5_000  # past this many, an answer is made again and not updated
COLLECTION, SNAPSHOT = "collection", "snapshot"


class Revised(NamedTuple):
    """The columns of a revision that filters and counts go by."""

    since: int
    status: str
    source_key: str
    combination: int
    hardware: str | None
    edition: str | None
    system: str | None
    model: str | None
    runtime: str | None
    tags: str | None
    accelerator_count: int | None
    metric: str
    label: str
    memory_key: int
    model_key: int
    backend_key: int
    build_key: int
    test_key: int


# Hardware, edition, system, model, runtime and tags.
names_of = itemgetter(slice(Revised._fields.index("hardware"), Revised._fields.index("tags") + 1))
_COLUMNS = ", ".join(f"r.{name}" for name in Revised._fields)


class _Entry(NamedTuple):
    last_hash: bytes  # with which the log's frontier ended, once it was appended
    kind: str = ""
    subject: str | None = None
    made: Revised | None = None
    replaced: Revised | None = None


@dataclass(frozen=True, eq=False)
class Appended:
    """The entries from the log size `start` to `end`."""

    start: int
    end: int
    entries: Sequence[_Entry]

    @cached_property
    def made(self) -> list[Revised]:
        """Every new revision, whatever its status."""
        return [entry.made for entry in self.entries if entry.made]

    @cached_property
    def came(self) -> list[Revised]:
        """The active revisions that hold at the end, and did not at the start."""
        replaced = {entry.replaced.since for entry in self.entries if entry.replaced}
        return [row for row in self.made if row.status == _ACTIVE and row.since not in replaced]

    @cached_property
    def went(self) -> list[Revised]:
        """The active revisions that held at the start, and do not at the end."""
        replaced = (entry.replaced for entry in self.entries if entry.replaced)
        return [row for row in replaced if row.status == _ACTIVE and row.since < self.start]

    @cached_property
    def were_active(self) -> list[Revised]:
        """Those that came or went, and those that did both."""
        return [row for row in self.made if row.status == _ACTIVE] + self.went

    @cached_property
    def source_keys(self) -> set[str]:
        """Of the new revisions."""
        return {row.source_key for row in self.made}

    @cached_property
    def subjects(self) -> set[str]:
        """What the entries beside the records are about: a kind of evidence, `COLLECTION` or `SNAPSHOT`."""
        return {entry.subject for entry in self.entries if entry.subject}

    @cached_property
    def is_only_new_sources(self) -> bool:
        """Whether it only publishes sources that the log did not have, with their licences and copies."""
        is_revising = any(entry.made and entry.kind != Published.kind for entry in self.entries)
        if is_revising or self.subjects - {copies.SUBJECT, licences.SUBJECT}:
            return False
        among, keys = sql.among("source_key", self.source_keys)
        earlier = (
            f"SELECT 1 FROM record_revision WHERE {among} AND since + 0 < %s UNION ALL "
            f"SELECT 1 FROM record_evidence WHERE subject = %s AND {among} LIMIT 1"
        )
        if sql.select(earlier, [keys, self.start, failures.SUBJECT, keys]):
            return False
        beside = "SELECT coalesce(source_key, about) FROM record_evidence WHERE since >= %s AND since < %s"
        about = sql.select(beside, [self.start, self.end]) if self.subjects else []
        return self.source_keys.issuperset(key for (key,) in about)


def _subject(kind: str, stream: str) -> str | None:
    family = kind.partition(".")[0]
    return None if family == "record" else stream.partition("/")[0] if family == "evidence" else family


def _revised(row: list[Any]) -> Revised | None:
    return None if row[0] is None else Revised._make(row)


def _read(start: int, end: int) -> list[_Entry]:
    rows = sql.select(
        f"SELECT e.position, {sql.blob('e.hashes')}, e.kind, e.stream, {_COLUMNS} FROM log_entry e "
        "LEFT JOIN record_revision r ON r.since = e.position WHERE e.position >= %s AND e.position < %s ORDER BY 1",
        [start, end],
    )
    replaced = {}
    if any(since is not None and kind != Published.kind for _, _, kind, _, since, *_ in rows[1:]):
        query = f"SELECT r.until, {_COLUMNS} FROM record_revision r WHERE r.until > %s AND r.until < %s"
        replaced = {until: Revised._make(row) for until, *row in sql.select(query, [start, end])}
    return [
        _Entry(hashes[-HASH_BYTES:], kind, _subject(kind, stream), _revised(row), replaced.get(position))
        for position, hashes, kind, stream, *row in rows
    ]


class _Window(NamedTuple):
    """The last entries before a state. Of the first, only the hash counts."""

    state: LogState
    entries: list[_Entry]

    @classmethod
    def at(cls, state: LogState) -> "_Window":
        return cls(state, [_Entry(state.frontier[-HASH_BYTES:])])

    def _after(self, size: int) -> int:
        return len(self.entries) - (self.state.size - size)

    def holds(self, state: LogState) -> bool:
        """A state may have been seen in a write that was undone, so its size alone does not say."""
        after = self._after(state.size)
        is_within = state.cache_epoch == self.state.cache_epoch and 0 < after <= len(self.entries)
        return is_within and state.frontier.endswith(self.entries[after - 1].last_hash)

    def grown_to(self, now: LogState) -> "_Window | None":
        if self.holds(now):
            return self
        read = _read(self.state.size - 1, now.size) if now.size > self.state.size else []
        if not read or read[0].last_hash != self.entries[-1].last_hash:
            return None
        grown = _Window(now, (self.entries + read[1:])[-MAX_ENTRIES - 1 :])
        return grown if grown.holds(now) and len(read) == now.size - self.state.size + 1 else None

    def between(self, start: int, end: int) -> Appended:
        return Appended(start, end, self.entries[self._after(start) : self._after(end)])


_latest: _Window | None = None


@lru_cache(maxsize=128)  # a state names its whole log, so the answer cannot change
def between(earlier: LogState, now: LogState) -> Appended | None:
    """None unless only appends lie between the two, and no more than `MAX_ENTRIES`."""
    global _latest
    if (
        earlier.cache_epoch != now.cache_epoch
        or not 0 < earlier.size <= now.size <= earlier.size + MAX_ENTRIES
    ):
        return None
    known = _latest
    window = known.grown_to(now) if known and known.holds(earlier) else None
    if not (window := window or _Window.at(earlier).grown_to(now)):
        return None
    _latest = window
    return window.between(earlier.size, now.size)

"""Turning logged events into the rows that answer queries. Appending, rebuilding and verifying share it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

from records.domain import events
from records.domain.catalogue.pairing import pair_key
from records.domain.events import SnapshotSealed, SnapshotWithdrawn
from records.domain.fields import Json
from records.domain.records import ERASED, NO_STANDING, Record, Status
from records.domain.search import searchable
from records.infra import batching
from records.infra.db import backlog, inserts, sql
from records.models import Snapshot
from records.projections import counts
from records.projections.counts import CountChanges
from records.proofs import canonical
from records.proofs.entries import Entry, Logged

REVISIONS = inserts.Table(
    "record_revision",
    {
        "since": "int8",
        "record_id": "text",
        "revision": "int4",
        "status": "text",
        "label": "text",
        "standing": "text",
        "reproduction": "text",
        "source_key": "text",
        "source_url": "text",
        "profile_id": "text",
        "metric": "text",
        "number": "float8",
        "hardware": "text",
        "edition": "text",
        "system": "text",
        "accelerator_count": "int4",
        "model": "text",
        "runtime": "text",
        "tags": "text",
        "search": "text",
        "pair_key": "text",
        "combination": "int8",
    },
)
DOCUMENTS = inserts.Table("record_document", {"since": "int8", "data": "bytea"})
Row = tuple[Any, ...]
_MAX_HELD = 10_000


def _cells(*names: str) -> "itemgetter[Any]":
    return itemgetter(*map(list(REVISIONS.columns).index, names))


_COMBINATION, _TEXT = _cells(*counts.FACET_COLUMNS), _cells("source_key", "search")


@dataclass
class Projected:
    """What a run of entries adds to the projections."""

    revisions: list[Row] = field(default_factory=list)
    documents: list[tuple[int, bytes]] = field(default_factory=list)
    replaced: list[tuple[int, str, int]] = field(default_factory=list)  # until, record id, revision
    snapshots: list[tuple[int, Json]] = field(default_factory=list)
    tallies: CountChanges = field(default_factory=CountChanges)

    def count(self, row: Row, change: int) -> None:
        self.tallies.combinations[_COMBINATION(row)] += change
        self.tallies.texts[_TEXT(row)] += change


def _revision_row(position: int, record: Record) -> Row:
    content, standing = record.content, record.standing
    source, profile = content["source"], content["profile"]
    hardware, model, runtime, tags = (
        profile["hardware"],
        profile["model"],
        profile["runtime"],
        profile["tags"],
    )
    texts = (
        source["title"], source["author"], hardware["name"], hardware["edition"], hardware["system"],
        model["name"], model["quantization"], runtime["name"], runtime["backend"], profile["workload"]["test"],
        *tags,
    )  # fmt: skip
    row = (
        position,
        content["id"],
        record.revision,
        record.status.value,
        record.label.value,
        None if standing is NO_STANDING else canonical.dumps(standing.to_json()).decode(),
        standing.reproduction,
        source["key"],
        source["url"],
        profile["id"],
        content["metric"],
        float(content["value"]),
        hardware["name"],
        hardware["edition"],
        hardware["system"],
        hardware["accelerator_count"],
        model["name"],
        runtime["name"],
        canonical.dumps(tags).decode() if tags else None,
        "".join(map(searchable, texts)),
        pair_key(content),
    )
    return (*row, counts.combination_id(_COMBINATION(row)))


def _erased_row(entry: Entry) -> Row:
    return (entry.position, entry.stream, entry.revision, ERASED, *[None] * (len(REVISIONS.columns) - 4))


def _snapshot_columns(entry: Entry, event: SnapshotSealed | SnapshotWithdrawn) -> Json:
    if isinstance(event, SnapshotWithdrawn):
        return {"status": Snapshot.Status.WITHDRAWN, "withdrawn_reason": event.reason}
    facts = {key: value for key, value in event.body().items() if key not in ("number", "reason")}
    return facts | {
        "status": Snapshot.Status.READY,
        "note": event.reason,
        "requested_by": entry.actor,
        "sealed_position": entry.position,
        "sealed_at": entry.moment,
        "withdrawn_reason": None,
    }


def derive(run: Iterable[Logged], states: dict[str, Record]) -> Projected:
    """`states` has the records that the run builds on, and is brought up to date."""
    projected = Projected()
    for entry, event in run:
        if isinstance(event, SnapshotSealed | SnapshotWithdrawn):
            projected.snapshots.append((event.number, _snapshot_columns(entry, event)))
            continue
        if entry.revision > 1:
            projected.replaced.append((entry.position, entry.stream, entry.revision - 1))
        if event is None:
            projected.revisions.append(_erased_row(entry))
            continue
        before = states.get(entry.stream)
        record = states[entry.stream] = events.apply(
            before, event, revision=entry.revision, actor=entry.actor
        )
        row = _revision_row(entry.position, record)
        if before and before.status is Status.ACTIVE:
            projected.count(_revision_row(0, before), -1)
        if record.status is Status.ACTIVE:
            projected.count(row, 1)
        projected.revisions.append(row)
        projected.documents.append((entry.position, canonical.dumps(record.document())))
    return projected


def _write_revisions(projected: Projected) -> None:
    inserts.insert(REVISIONS, projected.revisions)
    inserts.insert(DOCUMENTS, projected.documents)
    sql.execute_many(
        "UPDATE record_revision SET until = %s WHERE record_id = %s AND revision = %s", projected.replaced
    )


def write_records(projected: Projected) -> None:
    _write_revisions(projected)
    projected.tallies.write()


@contextmanager
def in_bulk(present: int) -> Iterator[Callable[[Projected], None]]:
    """A `write_records` for many batches, to join `present` revisions. Counts are only whole at the end."""
    held, written = CountChanges(), 0
    worth_reindexing = max(present // 4, batching.READ_BATCH)

    def write(projected: Projected) -> None:
        nonlocal held, written
        if written < worth_reindexing <= (written := written + len(projected.revisions)):
            ending.enter_context(inserts.indexing_afterwards(REVISIONS.name, besides="revision_source"))
        _write_revisions(projected)
        held.update(projected.tallies)
        if len(held.texts) + len(held.combinations) > _MAX_HELD:
            held.write()
            held = CountChanges()

    with backlog.writing_behind(), ExitStack() as ending:
        yield write
        held.write()
    if written >= batching.BATCH:
        sql.refresh_statistics()


def write_snapshots(projected: Projected) -> None:
    for number, columns in projected.snapshots:
        Snapshot.objects.update_or_create(number=number, defaults=columns)


def erase(record_id: str) -> None:
    """Blank every revision of a record, as a replay without their bodies would."""
    blanked = ", ".join(f"{column} = NULL" for column in list(REVISIONS.columns)[4:])
    sql.execute(
        "DELETE FROM record_document WHERE since IN (SELECT since FROM record_revision WHERE record_id = %s)",
        [record_id],
    )
    sql.execute(
        f"UPDATE record_revision SET status = %s, {blanked} WHERE record_id = %s", [ERASED, record_id]
    )


def clear() -> None:
    for table in (REVISIONS, DOCUMENTS, *counts.TABLES):
        sql.execute(f"DELETE FROM {table.name}")
    Snapshot.objects.exclude(status=Snapshot.Status.BUILDING).delete()

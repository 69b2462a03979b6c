"""Writing derived rows to the projections' tables."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from django.db import transaction

from records.domain.fields import Json
from records.domain.records import ERASED
from records.infra import batching
from records.infra.db import inserts, sql
from records.models import Document, Revision, Snapshot
from records.projections import counts
from records.projections.collections import COLLECTIONS
from records.projections.counts import CountChanges
from records.projections.evidence import EVIDENCE
from records.projections.rows import DOCUMENTS, KEPT_WHEN_ERASED, REVISIONS, Projected

TABLES = (REVISIONS, DOCUMENTS, EVIDENCE, COLLECTIONS, *counts.TABLES)
_MAX_HELD = 10_000  # keys whose counts bulk work adds up in memory before it writes them


def write_revisions(projected: Projected, prefix: str = "") -> None:
    inserts.insert(REVISIONS.under(prefix), projected.revisions)
    inserts.insert(DOCUMENTS.under(prefix), projected.documents)
    inserts.insert(EVIDENCE.under(prefix), projected.evidence_rows)
    inserts.insert(COLLECTIONS.under(prefix), projected.collection_rows)
    sql.execute_many(
        f"UPDATE {prefix}record_revision SET until = %s WHERE record_id = %s AND revision = %s",
        projected.replaced,
    )


def are_many(held: CountChanges) -> bool:
    return len(held.texts) + len(held.combinations) > _MAX_HELD


def write_records(projected: Projected) -> None:
    write_revisions(projected)
    projected.count_changes.write()


@contextmanager
def in_bulk(present: int, *, coming: int = 0) -> Iterator[Callable[[Projected], None]]:
    """A `write_records` for many batches, to join `present` revisions. Counts are only whole at the end.

    `coming` is how many there will be, if that is known.
    """
    held, written, is_reindexing = CountChanges(), 0, False
    worth_reindexing = max(present // 4, batching.READ_BATCH)

    def write(projected: Projected) -> None:
        nonlocal held, written, is_reindexing
        written += len(projected.revisions)
        if not is_reindexing and (is_reindexing := max(written, coming) >= worth_reindexing):
            ending.enter_context(inserts.indexing_afterwards(REVISIONS.name, besides="revision_source"))
        write_revisions(projected)
        held.update(projected.count_changes)
        if are_many(held):
            held.write()
            held = CountChanges()

    with sql.large_page_cache(), ExitStack() as ending:
        yield write
        held.write()
    if written >= batching.BATCH:
        transaction.on_commit(sql.refresh_statistics, robust=True)


def write_snapshots(projected: Projected) -> None:
    for number, columns in projected.snapshots:
        Snapshot.objects.update_or_create(number=number, defaults=columns)


def replace_snapshots(snapshots: list[tuple[int, Json]]) -> None:
    """One that is being built is a request, and no projection."""
    Snapshot.objects.exclude(status=Snapshot.Status.BUILDING).delete()
    write_snapshots(Projected(snapshots=snapshots))


def erase(record_id: str) -> None:
    """Blank every revision of a record, as a replay without their bodies would."""
    revisions = Revision.objects.filter(record_id=record_id)
    Document.objects.filter(since__in=revisions.values("since")).delete()
    blank = {column: None for column in REVISIONS.columns if column not in KEPT_WHEN_ERASED}
    revisions.update(**blank | {"status": ERASED})


def clear() -> None:
    for table in TABLES:
        sql.execute(f"DELETE FROM {table.name}")
    replace_snapshots([])

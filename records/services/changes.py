"""Changing published records. The caller holds the log, and has checked who may do this."""

from collections.abc import Iterable, Sequence

from django.db.models import Q

from records import queries
from records.domain import corrections, labels
from records.domain.events import Corrected, Event
from records.domain.fields import FIELDS
from records.domain.records import Record
from records.infra import batching
from records.log import store
from records.log.store import Cause, Writer
from records.models import Revision
from records.queries.catalogue import reproduction_policy


def change(log: Writer, changes: Iterable[tuple[Record, Sequence[Event]]], cause: Cause) -> dict[str, Record]:
    """Append events, then step down each label that they have left without its reproduction."""
    states = log.append_many(changes, cause)
    for batch in batching.batches(list(states)):
        resting = {record_id for record_id in batch if states[record_id].standing.reproduction}
        states |= _recheck(log, Q(reproduction__in=batch) | Q(record_id__in=resting), cause)
    return states


def _recheck(log: Writer, which: Q, cause: Cause) -> dict[str, Record]:
    reproduced = queries.records_in(Revision.objects.at().filter(which, reproduction__isnull=False))
    if not reproduced:
        return {}
    others = queries.records_by_id(str(record.standing.reproduction) for record in reproduced)
    held_to = reproduction_policy()
    steps = (
        (record, labels.recheck_reproduction(record, others[str(record.standing.reproduction)], held_to))
        for record in reproduced
    )
    return log.append_many(steps, cause)


def recheck_reproductions(cause: Cause | None = None) -> None:
    """For when the standard itself has changed: the catalogue, or the band."""
    with store.writing() as log:
        _recheck(log, Q(), cause or Cause())


def correction_events(record: Record, correction: Corrected) -> list[tuple[Record, list[Event]]]:
    """What a correction would append, to this record and to those that share a changed field."""
    shared = any(FIELDS[path].owner != "observation" for path in correction.changes)
    return corrections.correct(
        record, correction, queries.source_records(record.source["key"]) if shared else ()
    )

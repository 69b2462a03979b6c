"""Every event that a change to published records comes to. A service appends them; a preview shows them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from records.domain import corrections, events, labels
from records.domain.events import Corrected, Event
from records.domain.fields import FIELDS
from records.domain.records import Record
from records.infra import batching
from records.models import Revision
from records.queries.catalogue import reproduction_policy
from records.queries.records import records_by_id, records_in, source_records

Change = tuple[Record, Sequence[Event]]  # a record, and the events that come next for it


@dataclass(frozen=True)
class Effects:
    changes: list[Change]
    lost_reproductions: list[Change]  # the labels that then step down, each record as `changes` leaves it


def effects_of(changes: Iterable[Change]) -> Effects:
    """A reproduced record is checked again when it changes, and when the record that reproduces it does."""
    changes = list(changes)
    changed = {record.id: events.after(record, steps) for record, steps in changes}
    reproduced = {
        record.id: record
        for batch in batching.batches(changed)
        for record in records_in(Revision.objects.at().filter(reproduction__in=batch))
    }
    return Effects(changes, _lost_reproductions((reproduced | changed).values(), changed))


def outdated_reproductions() -> list[Change]:
    """The labels that must step down under the catalogue and the band as they now are."""
    return _lost_reproductions(records_in(Revision.objects.at().filter(reproduction__isnull=False)), {})


def _lost_reproductions(records: Iterable[Record], changed: Mapping[str, Record]) -> list[Change]:
    links = [(record, other) for record in records if (other := record.standing.reproduction)]
    if not links:
        return []
    others, policy = {**records_by_id(other for _, other in links), **changed}, reproduction_policy()
    return [
        (record, steps)
        for record, other in links
        if (steps := labels.recheck_reproduction(record, others[other], policy))
    ]


def correction_events(record: Record, correction: Corrected) -> list[tuple[Record, list[Event]]]:
    """What a correction would append, to this record and to those that share a changed field."""
    shared = any(FIELDS[path].owner != "observation" for path in correction.changes)
    return corrections.correct(record, correction, source_records(record.source["key"]) if shared else ())

"""What accepting a correction or a retraction request does: its events, and a preview made from them."""

from dataclasses import dataclass, field

from records import queries as records
from records.domain import corrections, events, lifecycle
from records.domain.corrections import FieldMerge
from records.domain.errors import NotAllowed
from records.domain.events import Corrected
from records.domain.records import Record
from records.models import Snapshot
from records.queries.effects import Effects, correction_events, effects_of
from records.queries.snapshots import snapshots_holding
from reviews.domain.content import (
    CorrectionContent,
    RequestContent,
    is_correction,
)
from reviews.models import Item


def correction_of(
    item: Item, content: CorrectionContent, *, reason: str | None = None, self_checked: bool = False
) -> Corrected:
    return Corrected(
        changes=content["changes"],
        reason=content["reason"],
        source_url=content["source_url"],
        category=content["category"],
        moderator_reason=reason,
        proposers=item.owner_ids,
        self_checked=self_checked,
    )


def effects_of_accepting(
    item: Item, content: RequestContent, *, reason: str | None = None, self_checked: bool = False
) -> Effects:
    """Refuses if the record has changed in a way that the request cannot apply to."""
    record = records.record(content["record"])
    if is_correction(content):
        correction = correction_of(item, content, reason=reason, self_checked=self_checked)
        return effects_of(correction_events(record, correction))
    retraction = lifecycle.retract(
        record, seen=record.revision, reason=reason or content["reason"], self_checked=self_checked
    )
    return effects_of([(record, retraction)])


@dataclass(frozen=True)
class RecordChange:
    before: Record
    after: Record


@dataclass(frozen=True)
class Impact:
    record: Record
    fields: list[FieldMerge]
    obstacle: NotAllowed | None = None  # why it cannot be accepted as it stands
    records: list[RecordChange] = field(default_factory=list)  # this one, then those that share the field
    labels: list[RecordChange] = field(default_factory=list)  # every record whose label falls
    snapshots: list[Snapshot] = field(default_factory=list)


def of_request(item: Item, content: RequestContent) -> Impact:
    record = records.record(content["record"])
    fields = corrections.three_way(record, content["changes"] if is_correction(content) else {})
    try:
        effects = effects_of_accepting(item, content)
    except NotAllowed as obstacle:
        return Impact(record, fields, obstacle)
    by_id: dict[str, RecordChange] = {}
    for state, steps in (*effects.changes, *effects.lost_reproductions):
        before = by_id[state.id].before if state.id in by_id else state
        by_id[state.id] = RecordChange(before, events.after(state, steps))
    changed = [state.id for state, _ in effects.changes]
    return Impact(
        record,
        fields,
        records=[by_id[record_id] for record_id in changed],
        labels=[change for change in by_id.values() if change.before.label is not change.after.label],
        snapshots=snapshots_holding(changed),
    )

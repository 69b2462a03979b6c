"""Working out the events that would undo a decision. Nothing leaves the log: the opposite events are added."""

from dataclasses import dataclass
from functools import partial

from records import queries as records
from records.domain import events as domain_events
from records.domain import labels, lifecycle
from records.domain.content import FieldChange
from records.domain.errors import NotAllowed, Stale
from records.domain.events import Corrected, Event, Relabelled
from records.domain.fields import FIELDS, differences
from records.domain.labels import ReproductionPolicy
from records.domain.records import Label, Record, Status
from records.proofs.entries import Logged
from records.queries.catalogue import reproduction_policy
from records.queries.effects import correction_events
from reviews.models import Decision, Item
from reviews.queries import prior_acceptances
from reviews.queries.decisions import last_decision, logged_by

Action = Decision.Action
Changes = list[tuple[Record, list[Event]]]
_IRREVERSIBLE: dict[str, str] = {
    Action.REVERSE: "A reversal cannot be reversed. Make the decision again instead.",
    Action.REDACT: "Erased text cannot be brought back.",
    Action.OPERATOR_PUBLISH: "A load by the operator cannot be reversed. Retract its records instead.",
}


def events_to_reverse(decision: Decision, *, reason: str, own: bool = False) -> Changes:
    """The events that would undo a decision. Refuses if later changes stand in the way."""
    if decision.action in _IRREVERSIBLE:
        raise NotAllowed(_IRREVERSIBLE[decision.action], code="irreversible")
    if Decision.objects.filter(reverses=decision).exists():
        raise Stale("This decision has already been reversed.")
    item = decision.item
    if item and decision != last_decision(item):
        raise Stale("This item has moved on since that decision, so it can no longer be reversed.")
    logged = list(logged_by(decision))
    undo = _Undo(reason, own, reproduction_policy())
    if item is None or item.kind == Item.Kind.RETRACTION:
        return undo.moderation(logged)
    if item.kind == Item.Kind.SUBMISSION:
        return undo.publication(logged)
    return undo.correction(item, logged) if logged else []


def _checked_ids(logged: list[Logged]) -> set[str]:
    return {entry.stream for entry, event in logged if isinstance(event, Relabelled) and not event.automatic}


@dataclass(frozen=True)
class _Undo:
    reason: str
    own: bool
    policy: ReproductionPolicy

    def publication(self, logged: list[Logged]) -> Changes:
        added = [entry.stream for entry, _ in logged if entry.kind in ("record.published", "record.restored")]
        now, checked, changes = records.records_by_id(added), _checked_ids(logged), []
        for record in (now[record_id] for record_id in added):
            if record.status is Status.ACTIVE:
                steps = self._to_label(record, Label.UNREVIEWED) if record.id in checked else []
                changes.append((record, steps + self._to_status(record, Status.RETRACTED)))
        return changes

    def correction(self, item: Item, logged: list[Logged]) -> Changes:
        """The old values come back. A label that the correction took away has to be earned again."""
        if any(event is None for _, event in logged):
            raise NotAllowed("A record has been redacted since, so the old values cannot be brought back.")
        content = prior_acceptances.version_at(item, item.version).correction
        back: dict[str, FieldChange] = {
            path: {"old": was["new"], "new": was["old"]} for path, was in content["changes"].items()
        }
        correction = Corrected(changes=back, reason=self.reason, self_checked=self.own)
        changes = correction_events(records.record(content["record"]), correction)
        record, events = changes[0]
        if record.id in _checked_ids(logged):
            events += self._to_label(domain_events.after(record, events), Label.UNREVIEWED)
        return changes

    def moderation(self, logged: list[Logged]) -> Changes:
        """Each record goes back to the label, links and status that it had before."""
        decided = {entry.stream: None for entry, event in logged if not getattr(event, "automatic", False)}
        if not decided:
            return []
        sizes = logged[0].entry.position, logged[-1].entry.position + 1, None
        before, after, now = (records.records_by_id(decided, size) for size in sizes)
        changes = []
        for record in (now[record_id] for record_id in decided):
            if record.id not in before or record.id not in after:
                raise NotAllowed(f"{record.id} has been redacted since, so its earlier state is gone.")
            changes.append((record, self._undo_one(record, before[record.id], after[record.id])))
        return changes

    def _undo_one(self, record: Record, before: Record, after: Record) -> list[Event]:
        stale = Stale(f"{record.id} has changed since that decision. Open the record and decide afresh.")
        if (record.status, record.standing.merged_into) != (after.status, after.standing.merged_into):
            raise stale
        if before.status is not after.status:
            return self._to_status(record, before.status, before.standing.merged_into)
        for other in set(after.standing.disagreements) - set(before.standing.disagreements):
            return labels.unlink_disagreement(record, other, reason=self.reason, self_checked=self.own)
        corrected = any(FIELDS[path].is_evidence for path in differences(after.content, record.content))
        rests_on = (record.label, record.standing.reproduction)
        if corrected or rests_on != (after.label, after.standing.reproduction):
            raise stale
        return self._to_label(record, before.label, before.standing.reproduction)

    def _to_status(self, record: Record, status: Status, into: str | None = None) -> list[Event]:
        rule = lifecycle.restore if status is Status.ACTIVE else lifecycle.retract
        act = partial(lifecycle.merge, into=records.record(into)) if into else rule
        return act(record, seen=record.revision, reason=self.reason, self_checked=self.own)

    def _to_label(self, record: Record, label: Label, reproduction: str | None = None) -> list[Event]:
        """On the way up, every step needs its evidence as it stands today."""
        events: list[Event] = []
        while record.label is not label:
            step = labels.relabel(
                record,
                Label.SOURCE_CHECKED if record.label is Label.UNREVIEWED else label,
                seen=record.revision,
                reason=self.reason,
                standard=self.policy,
                reproduction=records.record(reproduction) if reproduction else None,
                self_checked=self.own,
            )
            events, record = events + step, domain_events.after(record, step)
        return events

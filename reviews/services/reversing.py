"""Undoing a decision by a new one. Nothing is taken out of the log: the opposite events are added."""

from dataclasses import dataclass
from functools import partial

from records import queries as records
from records import services
from records.domain import events as domain_events
from records.domain import labels, lifecycle
from records.domain.errors import NotAllowed, Stale
from records.domain.events import Corrected, Event, Relabelled
from records.domain.fields import FIELDS, differences
from records.domain.labels import ReproductionPolicy
from records.domain.records import Label, Record, Status
from records.domain.values import PROSE, reason_given
from records.infra.actors import User, require
from records.log import store
from records.proofs.entries import Logged
from records.queries.catalogue import reproduction_policy
from reviews.domain import workflow
from reviews.domain.permissions import DECIDE
from reviews.domain.workflow import Move
from reviews.models import Decision, Item, Outcome
from reviews.queries import prior_acceptances
from reviews.queries.decisions import decision_named, last_decision, logged_by
from reviews.queries.self_review import is_own_work, require_can_decide, require_can_reverse
from reviews.services import decision_log, items, outbox

Action = Decision.Action
Changes = list[tuple[Record, list[Event]]]
_FINAL: dict[str, str] = {
    Action.REVERSE: "A reversal cannot be reversed. Make the decision again instead.",
    Action.REDACT: "Erased text cannot be brought back.",
    Action.OPERATOR_PUBLISH: "A load by the operator cannot be reversed. Retract its records instead.",
}


def reverse_item(
    *, actor: User, item_id: int, seen: int, reason: str | None = None, private_note: str | None = None
) -> Item:
    """Reverse an item's last decision. The item is pending again, in its old place in the queue."""
    with store.writing(), items.locked(actor, item_id) as item:
        require_can_decide(actor, item)
        reason = reason_given(reason)
        workflow.must_be_current(item.version, seen)
        if (decision := last_decision(item)) is None:
            raise NotAllowed("The last thing that happened to this item was not a decision.")
        reverse(actor=actor, decision_id=decision.pk, reason=reason, private_note=private_note)
        item.refresh_from_db()
        return item


def reverse(
    *, actor: User, decision_id: int, reason: str | None = None, private_note: str | None = None
) -> Decision:
    require(actor, DECIDE)
    with store.writing() as log:
        decision = decision_named(decision_id)
        if decision.item_id:
            with items.locked(actor, decision.item_id) as locked:
                decision.item = locked
        require_can_reverse(actor, decision)
        own = is_own_work(actor, decision)
        reason, private_note = reason_given(reason), PROSE.clean(private_note, "/private_note")
        changes, item = undoing(decision, reason=reason, own=own), decision.item
        reversal = decision_log.write(
            Action.REVERSE,
            actor,
            reason=reason,
            private_note=private_note,
            reverses=decision,
            item=item,
            item_version=item.version if item else None,
            record_id=decision.record_id,
            self_checked=own,
        )
        services.change(log, changes, decision_log.cause(reversal))
        if item:
            items.move(item, Move.REVERSE, seen=item.version)
            items.save(item, actor, "Reversed")
            outbox.report_decision(item, reversal)
        else:
            Outcome.objects.bulk_create(
                Outcome(decision=reversal, accepted=True, record_id=record.id) for record, _ in changes
            )
        return reversal


def may_reverse(actor: User, decision: Decision) -> bool:
    require_can_reverse(actor, decision)
    return is_own_work(actor, decision)


def undoing(decision: Decision, *, reason: str, own: bool = False) -> Changes:
    """The events that would undo a decision. Refuses if later changes stand in the way."""
    if decision.action in _FINAL:
        raise NotAllowed(_FINAL[decision.action], code="irreversible")
    if Decision.objects.filter(reverses=decision).exists():
        raise Stale("This decision has already been reversed.")
    item = decision.item
    if item and decision != last_decision(item):
        raise Stale("This item has moved on since that decision, so it can no longer be reversed.")
    logged = list(logged_by(decision))
    undo = _Undo(reason, own, reproduction_policy())
    if item is None or item.kind == Item.Kind.RETRACTION:
        return undo.judgement(logged)
    if item.kind == Item.Kind.SUBMISSION:
        return undo.publication(logged)
    return undo.correction(item, logged) if logged else []


def _checked_in(logged: list[Logged]) -> set[str]:
    return {entry.stream for entry, event in logged if isinstance(event, Relabelled) and not event.automatic}


@dataclass(frozen=True)
class _Undo:
    reason: str
    own: bool
    standard: ReproductionPolicy

    def publication(self, logged: list[Logged]) -> Changes:
        added = [entry.stream for entry, _ in logged if entry.kind in ("record.published", "record.restored")]
        now, checked, changes = records.records_by_id(added), _checked_in(logged), []
        for record in (now[record_id] for record_id in added):
            if record.status is Status.ACTIVE:
                steps = self._to_label(record, Label.UNREVIEWED) if record.id in checked else []
                changes.append((record, steps + self._to_status(record, Status.RETRACTED)))
        return changes

    def correction(self, item: Item, logged: list[Logged]) -> Changes:
        """The old values come back. A label that the correction took away has to be earned again."""
        if any(event is None for _, event in logged):
            raise NotAllowed("A record has been redacted since, so the old values cannot be brought back.")
        content = prior_acceptances.content_at(item, item.version)
        back = {path: {"old": was["new"], "new": was["old"]} for path, was in content["changes"].items()}
        correction = Corrected(changes=back, reason=self.reason, self_checked=self.own)
        changes = services.correction_events(store.current(content["record"]), correction)
        record, events = changes[0]
        if record.id in _checked_in(logged):
            events += self._to_label(domain_events.after(record, events), Label.UNREVIEWED)
        return changes

    def judgement(self, logged: list[Logged]) -> Changes:
        """Each record goes back to the label, links and status that it had before."""
        meant = {entry.stream: None for entry, event in logged if not getattr(event, "automatic", False)}
        if not meant:
            return []
        sizes = logged[0].entry.position, logged[-1].entry.position + 1, None
        before, after, now = (records.records_by_id(meant, size) for size in sizes)
        changes = []
        for record in (now[record_id] for record_id in meant):
            if record.id not in before or record.id not in after:
                raise NotAllowed(f"{record.id} has been redacted since, so its earlier state is gone.")
            changes.append((record, self._back(record, before[record.id], after[record.id])))
        return changes

    def _back(self, record: Record, before: Record, after: Record) -> list[Event]:
        moved = Stale(f"{record.id} has changed since that decision. Open the record and decide afresh.")
        if (record.status, record.standing.merged_into) != (after.status, after.standing.merged_into):
            raise moved
        if before.status is not after.status:
            return self._to_status(record, before.status, before.standing.merged_into)
        for other in set(after.standing.disagreements) - set(before.standing.disagreements):
            return labels.unlink_disagreement(record, other, reason=self.reason, self_checked=self.own)
        corrected = any(FIELDS[path].is_evidence for path in differences(after.content, record.content))
        rests_on = (record.label, record.standing.reproduction)
        if corrected or rests_on != (after.label, after.standing.reproduction):
            raise moved
        return self._to_label(record, before.label, before.standing.reproduction)

    def _to_status(self, record: Record, status: Status, into: str | None = None) -> list[Event]:
        rule = lifecycle.restore if status is Status.ACTIVE else lifecycle.retract
        act = partial(lifecycle.merge, into=store.current(into)) if into else rule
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
                standard=self.standard,
                reproduction=store.current(reproduction) if reproduction else None,
                self_checked=self.own,
            )
            events, record = events + step, domain_events.after(record, step)
        return events

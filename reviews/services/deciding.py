"""A moderator's decision on a submission, a correction or a retraction request."""

from collections.abc import Mapping

from records.domain.errors import Invalid
from records.domain.values import PROSE, reason_given, shown
from records.infra.actors import User
from records.log import store
from reviews import queries
from reviews.domain import workflow
from reviews.domain.workflow import Move
from reviews.models import Item, Outcome
from reviews.queries.ownership import must_be_free
from reviews.queries.self_review import is_own_work, require_can_decide
from reviews.services import accepting, decision_rows, items, outbox


def decide(
    *,
    actor: User,
    item_id: int,
    action: str,
    seen: int,
    reason: str | None = None,
    private_note: str | None = None,
    refuse: Mapping[str, str | None] | None = None,
    source_check: bool = False,
    add_to: str | None = None,
) -> Item:
    """Accept, reject or ask for changes. `refuse` maps the rows to leave out to the reason for each."""
    with store.writing() as log, items.locked(actor, item_id) as item:
        require_can_decide(actor, item)
        move = move_named(action, accepting_only=bool(refuse or source_check or add_to))
        _validate_options(item, source_check=source_check, add_to=add_to)
        reason = PROSE.clean(reason, "/reason") if move is Move.ACCEPT else reason_given(reason)
        private_note = PROSE.clean(private_note, "/private_note")
        refused = {
            row: reason_given(why, f"/refuse/{place}/reason")
            for place, (row, why) in enumerate((refuse or {}).items())
        }
        workflow.must_be_current(item.version, seen)
        rows = queries.undecided_rows(item)
        _validate_refusals(rows, refused)
        must_be_free(actor, item)
        items.move(item, move, seen=seen)
        decision = decision_rows.write(
            move.value,
            actor,
            reason=reason,
            private_note=private_note,
            item=item,
            item_version=seen,
            record_id=item.record_id,
            self_checked=is_own_work(actor, item),
        )
        if move is Move.REJECT:
            Outcome.objects.bulk_create(
                Outcome(decision=decision, row=row, accepted=False, reason=decision.reason) for row in rows
            )
        elif move is Move.ACCEPT:
            acceptance = accepting.Acceptance(log, item, item.latest(), decision, reason)
            if item.kind == Item.Kind.SUBMISSION:
                accepted = accepting.publish_submission(acceptance, rows, refused, add_to)
            else:
                record_id = accepting.apply_request(acceptance)
                accepted = {record_id: record_id}
            if source_check:
                accepting.source_check(acceptance, actor, accepted)
        items.save(item, actor, decision.get_action_display())
        outbox.report_decision(item, decision)
        return item


def move_named(action: str, *, accepting_only: bool = False) -> Move:
    if action not in workflow.DECISIONS:
        raise Invalid.at("/action", f"Expected one of {', '.join(workflow.DECISIONS)}; not {shown(action)}.")
    if accepting_only and action != Move.ACCEPT:
        raise Invalid.at(
            "/action", "Refusing rows, checking the source and adding to a source go with accept."
        )
    return Move(action)


def _validate_options(item: Item, *, source_check: bool, add_to: str | None) -> None:
    if add_to and item.kind != Item.Kind.SUBMISSION:
        raise Invalid.at("/add_to", "Only a submission can be added to a published source.")
    if source_check and item.kind == Item.Kind.RETRACTION:
        raise Invalid.at("/source_check", "A record that is being retracted cannot be source-checked.")


def _validate_refusals(rows: list[str], refused: Mapping[str, str]) -> None:
    known = set(rows)
    for place, row in enumerate(refused):
        if row not in known:
            raise Invalid.at(
                f"/refuse/{place}/observation", f"No observation {shown(row)} awaits this decision."
            )
    if refused and len(refused) == len(rows):
        raise Invalid.at("/refuse", "This refuses every row. Reject the submission instead.")

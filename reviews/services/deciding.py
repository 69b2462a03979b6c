"""A moderator's decision on an item, and what accepting it publishes."""

from collections.abc import Mapping
from dataclasses import dataclass

from records import queries as records
from records import services
from records.domain import labels, lifecycle
from records.domain.errors import Invalid
from records.domain.events import Corrected, Published
from records.domain.fields import Json
from records.domain.records import Label, Record, Status
from records.domain.values import PROSE, reason_given, shown
from records.infra.actors import User
from records.log import store
from records.log.store import Writer
from records.queries.catalogue import read_catalogue, reproduction_policy
from records.services import publishing
from reviews import queries
from reviews.domain import workflow
from reviews.domain.workflow import Move
from reviews.intake.document import contents
from reviews.models import Decision, Item, Outcome, Text
from reviews.queries import prior_acceptances
from reviews.queries.ownership import must_be_free
from reviews.queries.references import source_to_add_to
from reviews.queries.self_review import is_own_work, require_can_decide, require_can_moderate
from reviews.services import assigning_ids, decision_log, items, outbox, outputs


@dataclass(frozen=True)
class _Acceptance:
    log: Writer
    item: Item
    content: Json
    decision: Decision
    reason: str | None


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
        _options_fit(item, source_check=source_check, add_to=add_to)
        reason = PROSE.clean(reason, "/reason") if move is Move.ACCEPT else reason_given(reason)
        private_note = PROSE.clean(private_note, "/private_note")
        refused = {
            row: reason_given(why, f"/refuse/{place}/reason")
            for place, (row, why) in enumerate((refuse or {}).items())
        }
        workflow.must_be_current(item.version, seen)
        rows = queries.undecided_rows(item)
        _refusals_fit(rows, refused)
        must_be_free(actor, item)
        items.move(item, move, seen=seen)
        decision = decision_log.write(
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
            acceptance = _Acceptance(log, item, item.latest().content, decision, reason)
            if item.kind == Item.Kind.SUBMISSION:
                accepted = _publish(acceptance, rows, refused, add_to)
            else:
                accepted = {record_id: record_id for record_id in _change_record(acceptance)}
            if source_check:
                _source_check(acceptance, actor, accepted)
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


def _options_fit(item: Item, *, source_check: bool, add_to: str | None) -> None:
    if add_to and item.kind != Item.Kind.SUBMISSION:
        raise Invalid.at("/add_to", "Only a submission can be added to a published source.")
    if source_check and item.kind == Item.Kind.RETRACTION:
        raise Invalid.at("/source_check", "A record that is being retracted cannot be source-checked.")


def _refusals_fit(rows: list[str], refused: Mapping[str, str]) -> None:
    known = set(rows)
    for place, row in enumerate(refused):
        if row not in known:
            raise Invalid.at(
                f"/refuse/{place}/observation", f"No observation {shown(row)} awaits this decision."
            )
    if refused and len(refused) == len(rows):
        raise Invalid.at("/refuse", "This refuses every row. Reject the submission instead.")


def _placed(
    acceptance: _Acceptance,
    wanted: set[str],
    add_to: str | None,
    past: prior_acceptances.PriorAcceptances,
    restored: dict[str, Record],
) -> dict[str, Json]:
    """The content to publish, by row."""
    published, names = past.published | restored, read_catalogue()
    placed: dict[str, Json] = {}
    for source in acceptance.content["document"]["sources"]:
        if acceptance.item.keeps_ids and add_to is None:
            rows = {content["id"]: content for content in contents([source]) if content["id"] in wanted}
        else:
            rows = dict(
                assigning_ids.assign_ids(
                    source, wanted, add_to=add_to, published=published, unchanged=past.unchanged, names=names
                )
            )
        if rows:
            outputs.keep(next(iter(rows.values()))["source"]["key"], source["output"])
        placed |= rows
    return placed


def _publish(
    acceptance: _Acceptance, rows: list[str], refused: dict[str, str], add_to: str | None
) -> dict[str, str]:
    """Returns the record ids, by row."""
    decision, submitters, content = acceptance.decision, acceptance.item.owner_ids, acceptance.content
    add_to = source_to_add_to(add_to or content["add_to"], content["document"])
    wanted = set(rows) - refused.keys()
    past = prior_acceptances.of_item(acceptance.item, content["document"])
    restored = {row: record for row, record in past.taken_back(add_to).items() if row in wanted}
    _restore(acceptance, list(restored.values()))
    placed = _placed(acceptance, wanted - restored.keys(), add_to, past, restored)
    publishing.publish(
        acceptance.log,
        placed.values(),
        lambda content: Published(
            record=content,
            reason=acceptance.reason,
            submitters=submitters,
            self_checked=decision.self_checked,
        ),
        lambda: decision_log.cause(decision),
    )
    record_ids = {
        row: (restored[row].id if row in restored else placed[row]["id"]) for row in rows if row in wanted
    }
    Outcome.objects.bulk_create(
        Outcome(decision=decision, row=row, accepted=False, reason=Text.of(refused[row]))
        if row in refused
        else Outcome(decision=decision, row=row, accepted=True, record_id=record_ids[row])
        for row in rows
    )
    return record_ids


def _restore(acceptance: _Acceptance, taken_back: list[Record]) -> None:
    """Rows that are accepted again get their records back, so that their ids stay good."""
    reason, own = acceptance.reason or "Accepted again.", acceptance.decision.self_checked
    changes = [
        (record, lifecycle.restore(record, seen=record.revision, reason=reason, self_checked=own))
        for record in prior_acceptances.retracted_by_reversal(acceptance.item, taken_back)
    ]
    services.change(acceptance.log, changes, decision_log.cause(acceptance.decision))


def correction_of(
    item: Item, content: Json, *, reason: str | None = None, self_checked: bool = False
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


def _change_record(acceptance: _Acceptance) -> list[str]:
    content, decision = acceptance.content, acceptance.decision
    record, own = acceptance.log.record(content["record"]), decision.self_checked
    if acceptance.item.kind == Item.Kind.CORRECTION:
        correction = correction_of(acceptance.item, content, reason=acceptance.reason, self_checked=own)
        changes = services.correction_events(record, correction)
    else:
        reason = acceptance.reason or content["reason"]
        changes = [(record, lifecycle.retract(record, seen=record.revision, reason=reason, self_checked=own))]
    services.change(acceptance.log, changes, decision_log.cause(decision))
    Outcome.objects.bulk_create(
        Outcome(decision=decision, accepted=True, record_id=reached.id) for reached, _ in changes
    )
    return [record.id]


def _source_check(acceptance: _Acceptance, actor: User, record_ids: dict[str, str]) -> None:
    """A refusal names the row: it rolls the acceptance back, and the new record's id with it."""
    accepted, held_to = records.records_by_id(record_ids.values()), reproduction_policy()
    checks = []
    for row, record_id in record_ids.items():
        record = accepted[record_id]
        if record.label is Label.UNREVIEWED and record.status is Status.ACTIVE:
            labels.must_be_checkable(record, row)
            require_can_moderate(actor, record)
            events = labels.relabel(
                record,
                Label.SOURCE_CHECKED,
                seen=record.revision,
                reason=acceptance.reason,
                standard=held_to,
                self_checked=is_own_work(actor, record),
            )
            checks.append((record, events))
    services.change(acceptance.log, checks, decision_log.cause(acceptance.decision))

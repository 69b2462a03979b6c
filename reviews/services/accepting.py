"""What an acceptance logs: a submission's records, or a correction or a retraction, and any source check."""

from dataclasses import dataclass

from records import queries as records
from records import services
from records.domain import labels, lifecycle
from records.domain.content import Content
from records.domain.events import Published
from records.domain.records import Record
from records.infra.actors import User
from records.log.store import Writer
from records.queries.catalogue import read_catalogue
from records.services import publishing
from reviews.intake.document import contents
from reviews.models import Decision, Item, ItemVersion, Outcome, Text
from reviews.queries import prior_acceptances
from reviews.queries.impact import effects_of_accepting
from reviews.queries.references import source_to_add_to
from reviews.queries.self_review import is_own_work, require_can_moderate
from reviews.services import assigning_ids, decision_rows, outputs


@dataclass(frozen=True)
class Acceptance:
    log: Writer
    item: Item
    version: ItemVersion
    decision: Decision
    reason: str | None


def apply_request(acceptance: Acceptance) -> str:
    """Correct or retract a record, and return its id."""
    content, decision = acceptance.version.request, acceptance.decision
    effects = effects_of_accepting(
        acceptance.item, content, reason=acceptance.reason, self_checked=decision.self_checked
    )
    services.append_effects(acceptance.log, effects, decision_rows.cause(decision))
    Outcome.objects.bulk_create(
        Outcome(decision=decision, accepted=True, record_id=record.id) for record, _ in effects.changes
    )
    return content["record"]


def _with_public_ids(
    acceptance: Acceptance,
    wanted: set[str],
    add_to: str | None,
    prior: prior_acceptances.PriorAcceptances,
    restored: dict[str, Record],
) -> dict[str, Content]:
    """The content to publish, by row."""
    published, names = prior.published | restored, read_catalogue()
    placed: dict[str, Content] = {}
    for source in acceptance.version.submission["document"]["sources"]:
        if acceptance.item.keeps_ids and add_to is None:
            rows = {content["id"]: content for content in contents([source]) if content["id"] in wanted}
        else:
            rows = dict(
                assigning_ids.assign_ids(
                    source, wanted, add_to=add_to, published=published, unchanged=prior.unchanged, names=names
                )
            )
        if rows:
            outputs.keep(next(iter(rows.values()))["source"]["key"], source["output"])
        placed |= rows
    return placed


def publish_submission(
    acceptance: Acceptance, rows: list[str], refused: dict[str, str], add_to: str | None
) -> dict[str, str]:
    """Returns the record ids, by row."""
    decision, submitters = acceptance.decision, acceptance.item.owner_ids
    content = acceptance.version.submission
    add_to = source_to_add_to(add_to or content["add_to"], content["document"])
    wanted = set(rows) - refused.keys()
    prior = prior_acceptances.of_item(acceptance.item, content["document"])
    restored = {row: record for row, record in prior.taken_back(add_to).items() if row in wanted}
    _restore(acceptance, list(restored.values()))
    placed = _with_public_ids(acceptance, wanted - restored.keys(), add_to, prior, restored)
    publishing.publish(
        acceptance.log,
        placed.values(),
        lambda content: Published(
            record=content,
            reason=acceptance.reason,
            submitters=submitters,
            self_checked=decision.self_checked,
        ),
        lambda: decision_rows.cause(decision),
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


def _restore(acceptance: Acceptance, retracted: list[Record]) -> None:
    """Rows that are accepted again get their records back, so that their ids stay good."""
    reason, own = acceptance.reason or "Accepted again.", acceptance.decision.self_checked
    changes = [
        (record, lifecycle.restore(record, seen=record.revision, reason=reason, self_checked=own))
        for record in prior_acceptances.retracted_by_reversal(acceptance.item, retracted)
    ]
    services.change(acceptance.log, changes, decision_rows.cause(acceptance.decision))


def source_check(acceptance: Acceptance, actor: User, record_ids: dict[str, str]) -> None:
    """A refusal names the row: it rolls the acceptance back, and the new record's id with it."""
    accepted, checks = records.records_by_id(record_ids.values()), []
    for row, record_id in record_ids.items():
        if labels.awaits_source_check(record := accepted[record_id]):
            events = labels.source_check(
                record, reason=acceptance.reason, self_checked=is_own_work(actor, record), called=row
            )
            require_can_moderate(actor, record)
            checks.append((record, events))
    services.change(acceptance.log, checks, decision_rows.cause(acceptance.decision))

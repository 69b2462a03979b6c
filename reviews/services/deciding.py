"""A moderator's decision on a submission, a correction or a retraction request."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cache

from django.db.models import QuerySet

from records.domain.errors import Invalid, NotAllowed, Refusal
from records.domain.values import PROSE, reason_given, shown
from records.infra.actors import User
from records.infra.cached_queries import cached_query
from records.log import store
from reviews import queries
from reviews.domain import workflow
from reviews.domain.workflow import OPEN, Move
from reviews.models import Item, Outcome, Text
from reviews.queries import as_seen, impact
from reviews.queries.items import must_have_read_messages
from reviews.queries.ownership import must_be_free
from reviews.queries.pass_effects import Changes, PassChoices
from reviews.queries.self_review import is_own_work, require_can_decide
from reviews.services import accepting, decision_rows, items, outbox, pass_decisions, proposals
from reviews.services.caveats import attach, for_rows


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
    row_reasons: Mapping[str, str | None] | None = None,
    restore: bool = False,
    revision: int | None = None,
    previewed: str | None = None,
    messages_seen: int | None = None,
    caveats: Mapping[str, str | None] | None = None,
    choices: PassChoices | None = None,
) -> Item:
    """Accept, reject or ask for changes.

    `refuse` maps the rows that an acceptance leaves out to the reason for each, and `row_reasons` does the same
    for a rejection or a question. `caveats` maps accepted rows to a public caveat for each. `revision`,
    `previewed` and `messages_seen` say what the moderator saw besides the item's version: the revision of a
    correction's record, the fingerprint of the impact, and how many messages the item had. `choices` are for
    accepting a pass over a collection.
    """
    with (
        store.writing_prepared(lambda: _if_a_pass(actor, item_id, action, seen, choices, reason)) as (
            log,
            ready,
        ),
        items.locked(actor, item_id) as item,
        ExitStack() as ending,
    ):
        require_can_decide(actor, item)
        move = move_named(action, accepting_only=bool(refuse or source_check or add_to or restore))
        _validate_options(item, move, source_check=source_check, add_to=add_to, row_reasons=bool(row_reasons))
        if choices and (move, item.kind) != (Move.ACCEPT, Item.Kind.PASS):
            raise Invalid.at("/action", "Leaving out files or findings goes with accepting a pass.")
        reason = PROSE.clean(reason, "/reason") if move is Move.ACCEPT else reason_given(reason)
        private_note = PROSE.clean(private_note, "/private_note")
        pointer = "/refuse" if move is Move.ACCEPT else "/row_reasons"
        by_row = {
            row: reason_given(why, f"{pointer}/{place}/reason")
            for place, (row, why) in enumerate((refuse or row_reasons or {}).items())
        }
        workflow.must_be_current(item.version, seen)
        rows = queries.undecided_rows(item)
        _validate_rows(rows, by_row, pointer)
        warnings = for_rows(caveats or {}, set(rows) - by_row.keys() if move is Move.ACCEPT else ())
        must_be_free(actor, item)
        _must_be_possible(item, move, messages_seen)
        is_whole_pass = ready and not (choices and (choices.leaves_out or choices.as_corrections))
        is_previewed = (
            move is Move.ACCEPT
            and previewed is not None
            and _is_as_shown(
                item, add_to, previewed, ready.effects.changes if ready and is_whole_pass else None
            )
        )
        plan, changed, latest = None, [], cache(item.latest)
        if move is Move.ACCEPT and item.kind == Item.Kind.SUBMISSION:
            plan, by_row = accepting.plan_publication(
                item, rows, by_row, add_to, restore=restore, latest=latest()
            )
            changed = plan.changed_records
        elif move is Move.ACCEPT and item.kind == Item.Kind.PASS:
            ready = ready or ending.enter_context(
                pass_decisions.preparing_acceptance(item, actor, choices or PassChoices(), reason)
            )
            changed = ready.effects.changed_records
        if changed:
            require_can_decide(actor, item, *changed)
        items.move(item, move, seen=seen)
        item.unanswered_since = None
        decision = decision_rows.write(
            move.value,
            actor,
            reason=reason,
            private_note=private_note,
            item=item,
            item_version=seen,
            record_id=item.record_id,
            self_checked=is_own_work(actor, item, *changed),
        )
        if ready:
            pass_decisions.accept(log, item, decision, ready)
        elif item.kind == Item.Kind.PASS:
            pass_decisions.reject(item, decision)
        elif move is Move.ACCEPT and item.kind == Item.Kind.PROPOSAL:
            proposals.accept(item)
        elif move is Move.ACCEPT:
            # A reason that was given for refusing a row is not one to publish on the others.
            public = None if reason in by_row.values() else reason
            acceptance = accepting.Acceptance(log, item, version := latest(), decision, public)
            if plan is not None:
                accepted = accepting.publish_submission(acceptance, plan, rows, by_row)
                published = {accepted[row]: words for row, words in warnings.items() if row in accepted}
                attach(log, actor, decision, published)
                accepting.publish_failures(acceptance, add_to)
                if source_check:
                    compared = as_seen.rows(version, plan.contents, is_previewed=is_previewed)
                    accepting.source_check(acceptance, actor, accepted, compared)
            else:
                record_id = accepting.apply_request(acceptance)
                if source_check:
                    compared = {record_id: as_seen.correction(version.correction, revision)}
                    accepting.source_check(acceptance, actor, {record_id: record_id}, compared)
        else:
            Outcome.objects.bulk_create(
                Outcome(
                    decision=decision,
                    row=row,
                    accepted=False,
                    reason=Text.of(by_row.get(row)) or decision.reason,
                )
                for row in rows
                if move is Move.REJECT or row in by_row
            )
        if item.kind == Item.Kind.SUBMISSION and not item.is_open and seen > 1:
            accepting.retract_unaccepted(log, item, decision)
        items.save(item, actor, decision.get_action_display())
        outbox.report_decision(item, decision)
        return item


@cached_query
def _open_pass(item_id: int, version: int) -> QuerySet[Item]:
    return Item.objects.filter(pk=item_id, kind=Item.Kind.PASS, version=version, status__in=OPEN)


@contextmanager
def _if_a_pass(
    actor: User, item_id: int, action: str, seen: int, choices: PassChoices | None, reason: str | None
) -> Iterator[pass_decisions.PreparedAcceptance | None]:
    """A pass may have many thousands of figures. Any refusal is left to `decide`, which gives them in order."""
    with ExitStack() as ending:
        ready = None
        for item in _open_pass(item_id, seen) if action == Move.ACCEPT else ():
            with suppress(Refusal):
                require_can_decide(actor, item)
                ready = ending.enter_context(
                    pass_decisions.preparing_acceptance(
                        item, actor, choices or PassChoices(), PROSE.clean(reason, "/reason")
                    )
                )
        yield ready


def _must_be_possible(item: Item, move: Move, messages_seen: int | None) -> None:
    workflow.after(item.status, move)
    if move is Move.REQUEST_CHANGES and not item.can_be_answered:
        raise NotAllowed(
            "This has no contributor who could answer. Accept it, or reject it.", code="nobody_to_ask"
        )
    must_have_read_messages(item, messages_seen)


def _is_as_shown(item: Item, add_to: str | None, previewed: str, changes: Changes | None) -> bool:
    """Whether the preview was of this very acceptance. Refuses if it is out of date, or hid something."""
    now = impact.of_item(item, add_to) if changes is None else impact.of_changes(changes)
    if now.obstacle or previewed == now.fingerprint:
        return not now.obstacle
    # A source chosen after the preview was read needs no second look, if the rows only take its details.
    impact.must_be_as_previewed(impact.of_item(item) if add_to and not now.reaches_others else now, previewed)
    return False


def move_named(action: str, *, accepting_only: bool = False) -> Move:
    if action not in workflow.DECISIONS:
        raise Invalid.at("/action", f"Expected one of {', '.join(workflow.DECISIONS)}; not {shown(action)}.")
    if accepting_only and action != Move.ACCEPT:
        raise Invalid.at(
            "/action", "Refusing rows, checking the source and adding to a source go with accept."
        )
    return Move(action)


def _validate_options(
    item: Item, move: Move, *, source_check: bool, add_to: str | None, row_reasons: bool
) -> None:
    if row_reasons and move is Move.ACCEPT:
        raise Invalid.at("/row_reasons", "An acceptance gives its reasons for single rows in refuse.")
    if add_to and item.kind != Item.Kind.SUBMISSION:
        raise Invalid.at("/add_to", "Only a submission can be added to a published source.")
    if source_check and item.kind == Item.Kind.RETRACTION:
        raise Invalid.at("/source_check", "A record that is being retracted cannot be source-checked.")
    if source_check and item.kind in (Item.Kind.PASS, Item.Kind.PROPOSAL):
        raise Invalid.at("/source_check", "A sample checks no source. Check each one once it is published.")


def _validate_rows(rows: list[str], named: Mapping[str, str], pointer: str) -> None:
    known = set(rows)
    for place, row in enumerate(named):
        if row not in known:
            raise Invalid.at(
                f"{pointer}/{place}/observation", f"No observation {shown(row)} awaits this decision."
            )
    if pointer == "/refuse" and named and len(named) == len(rows):
        raise Invalid.at(pointer, "This refuses every row. Reject the submission instead.")

"""Reading items. Nothing here returns a private note unless it is asked for."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from records.domain.errors import NotFound, Stale
from records.infra.actors import User, actor_id
from records.infra.cached_queries import cached_query
from reviews.domain.permissions import DECIDE
from reviews.domain.workflow import DECISIONS, Move, State
from reviews.models import Decision, Item, ItemVersion, Message, Outcome, Row, Text
from reviews.queries.self_review import works_of


def _of(owner: UUID | None) -> QuerySet[Item]:
    if owner is None:  # which would find what the operator loaded for nobody
        raise TypeError("Only a signed-in user has items.")
    return Item.objects.filter(Q(submitter=owner) | Q(filed_by=owner))


def owned_by(user: User) -> QuerySet[Item]:
    return _of(user.pk)


def _visible(user_id: UUID, *, is_moderator: bool) -> QuerySet[Item]:
    return Item.objects.all() if is_moderator else _of(user_id)


def visible_to(user: User) -> QuerySet[Item]:
    return _visible(user.pk, is_moderator=user.has_perm(DECIDE))


@cached_query
def _item(user_id: UUID, item_id: int, *, is_moderator: bool, lock: bool) -> QuerySet[Item]:
    found = _visible(user_id, is_moderator=is_moderator).filter(pk=item_id)
    return found.select_for_update() if lock else found


def item_for(user: User, item_id: int, *, lock: bool = False) -> Item:
    """Another person's item does not exist, as far as a contributor can tell."""
    for item in _item(user.pk, item_id, is_moderator=user.has_perm(DECIDE), lock=lock):
        return item
    raise NotFound(f"There is no item {item_id}.")


@cached_query
def _standing(item_ids: list[int]) -> QuerySet[Any]:
    still_there = Exists(Row.objects.filter(item=OuterRef("decision__item"), name=OuterRef("row")))
    standing = (
        Outcome.objects.filter(decision__item__in=item_ids, decision__reversal=None)
        .filter(Q(accepted=True) | Q(still_there))
        .exclude(decision__action=Decision.Action.REQUEST_CHANGES)
    )
    return standing.select_related("reason").annotate(item_id=F("decision__item")).order_by("pk")


def outcomes(items: Sequence[Item]) -> dict[int, list[Outcome]]:
    """By item id, the outcomes of the decisions that have not been reversed, oldest first.

    A question decides no row, and a refused row that an amendment has dropped is no longer the item's.
    """
    found: dict[int, list[Outcome]] = {item.pk: [] for item in items}
    for outcome in _standing(list(found)):
        found[outcome.item_id].append(outcome)
    return found


def _outcomes(item: Item) -> list[Outcome]:
    return outcomes([item])[item.pk]


def by_row(standing: Iterable[Outcome]) -> dict[str, Outcome]:
    return {outcome.row: outcome for outcome in standing if outcome.row is not None}


def records_of(standing: Iterable[Outcome]) -> list[str]:
    return list(dict.fromkeys(outcome.record_id for outcome in standing if outcome.record_id))


def row_outcomes(item: Item) -> dict[str, Outcome]:
    """The outcome that stands for each row that has one."""
    return by_row(_outcomes(item))


def published_rows(item: Item) -> dict[str, str]:
    """Record ids, by row."""
    return {row: outcome.record_id for row, outcome in row_outcomes(item).items() if outcome.record_id}


def refused_rows(item: Item) -> list[str]:
    return [row for row, outcome in row_outcomes(item).items() if not outcome.accepted]


@cached_query
def _row_names(item_id: int) -> QuerySet[Row, str]:
    return Row.objects.filter(item=item_id).order_by("pk").values_list("name", flat=True)


def undecided_rows(item: Item) -> list[str]:
    """The rows that the next decision is about: all that are unpublished, or those under appeal."""
    settled = set(published_rows(item))
    if item.appealed_rows:
        settled |= set(refused_rows(item)) - set(item.appealed_rows)
    return [name for name in _row_names(item.pk) if name not in settled]


def record_ids(item: Item) -> list[str]:
    """The records that an item has published or changed."""
    return records_of(_outcomes(item))


def appealable_rows(item: Item) -> list[str]:
    """Each refusal can be appealed once. An appeal that named no rows was about them all."""
    if item.appealed_against_id is not None and not item.appealed_rows:
        return []
    standing = _outcomes(item)
    decided = Counter(outcome.row for outcome in standing)
    return [row for row, outcome in by_row(standing).items() if not outcome.accepted and decided[row] == 1]


def can_appeal(item: Item) -> bool:
    if item.status not in (State.ACCEPTED, State.REJECTED):
        return False
    if item.kind == Item.Kind.SUBMISSION and item.rows.exists():  # it may have only failures to run
        return bool(appealable_rows(item))
    return item.status == State.REJECTED and item.appealed_against_id is None


def has_unseen_message(item: Item, messages_seen: int | None) -> bool:
    """A message does not change an item's version, so a page says how many it showed."""
    return (
        messages_seen is not None
        and item.unanswered_since is not None
        and item.messages.count() > messages_seen
    )


def must_have_read_messages(item: Item, messages_seen: int | None) -> None:
    if has_unseen_message(item, messages_seen):
        raise Stale("The contributor has written since you looked. Read their message first.")


class RowReason(NamedTuple):
    row: str
    reason: str


@dataclass(frozen=True)
class Step:
    """`kind` is filed, amended, a message's kind or a decision's action."""

    at: datetime
    kind: str
    version: int | None
    by: User | None
    text: str | None = None
    private_note: str | None = None
    rows: tuple[RowReason, ...] = ()  # what a decision said about single rows
    on_appeal: bool = False


def _content(text: Text | None) -> str | None:
    return text.content if text else None


@cached_query
def _versions(item_ids: list[int]) -> QuerySet[ItemVersion]:
    return ItemVersion.objects.filter(item__in=item_ids).select_related("author")


@cached_query
def _messages(item_ids: list[int]) -> QuerySet[Message]:
    return Message.objects.filter(item__in=item_ids).select_related("author", "text").order_by("pk")


@cached_query
def _decisions(item_ids: list[int]) -> QuerySet[Decision]:
    related = Decision.objects.filter(item__in=item_ids).select_related("actor", "reason", "private_note")
    return related.order_by("pk")


def timelines(items: Sequence[Item], *, private_notes: Collection[int] = ()) -> dict[int, list[Step]]:
    """By item id. `private_notes` holds the ids of the items whose notes the reader may see."""
    found: dict[int | None, list[Step]] = defaultdict(list)
    item_ids = [item.pk for item in items]
    for version in _versions(item_ids):
        kind = "amended" if version.number > 1 else "filed"
        found[version.item_id].append(Step(version.created_at, kind, version.number, version.author))
    for message in _messages(item_ids):
        step = Step(
            message.created_at, message.kind, message.item_version, message.author, _content(message.text)
        )
        found[message.item_id].append(step)
    decisions = _decisions(item_ids)
    about_rows = _row_reasons([item for item in items if decisions and item.kind == Item.Kind.SUBMISSION])
    for decision in decisions:
        note = _content(decision.private_note) if decision.item_id in private_notes else None
        step = Step(
            decision.created_at,
            decision.action,
            decision.item_version,
            decision.actor,
            _content(decision.reason),
            note,
            tuple(about_rows[decision.pk]),
        )
        found[decision.item_id].append(step)
    return {
        item.pk: list(_marking_appeals(sorted(found[item.pk], key=lambda step: step.at))) for item in items
    }


@cached_query
def _refusals(item_ids: list[int]) -> QuerySet[Outcome, tuple[int, str | None, str | None]]:
    refused = Outcome.objects.filter(decision__item__in=item_ids, accepted=False).exclude(
        decision__reason__isnull=False, reason=F("decision__reason")
    )
    return refused.order_by("pk").values_list("decision", "row", "reason__content")


def _row_reasons(items: Sequence[Item]) -> dict[int, list[RowReason]]:
    """By decision id. The rows of a rejection that only repeat its reason are left out."""
    found: dict[int, list[RowReason]] = defaultdict(list)
    for decision_id, row, reason in _refusals([item.pk for item in items]):
        found[decision_id].append(RowReason(str(row), reason or ""))
    return found


def _marking_appeals(steps: Iterable[Step]) -> Iterator[Step]:
    """An appeal is open until it is withdrawn or decided, and again if that decision is reversed."""
    on_appeal = was_on_appeal = False
    for step in steps:
        if step.kind == Decision.Action.REVERSE:
            on_appeal = was_on_appeal
        on_appeal |= step.kind == Message.Kind.APPEAL
        yield replace(step, on_appeal=on_appeal)
        was_on_appeal = on_appeal if step.kind in DECISIONS else was_on_appeal
        if step.kind in (Move.ACCEPT, Move.REJECT, Message.Kind.WITHDRAWAL):
            on_appeal = False


def timeline(item: Item, *, private_notes: bool = False) -> list[Step]:
    return timelines([item], private_notes=[item.pk] if private_notes else [])[item.pk]


def items_with_visible_notes(user: User, items: Sequence[Item]) -> set[int]:
    """A moderator reads an item that concerns their own work as a contributor does."""
    works = works_of(items) if user.has_perm(DECIDE) else {}
    return {item_id for item_id, work in works.items() if not work.is_by(actor_id(user))}


def sees_private_notes(user: User, item: Item) -> bool:
    return item.pk in items_with_visible_notes(user, [item])

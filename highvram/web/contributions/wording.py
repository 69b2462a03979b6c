"""An item's state and steps, in words for its owner."""

from django.contrib.auth.models import AnonymousUser

from highvram.accounts.models import User
from highvram.receipts import Receipt
from records.domain import display
from records.domain.records import Record
from reviews.domain.workflow import DECISIONS, State
from reviews.models import Item
from reviews.queries import Step

STATES: dict[str, str] = {
    State.CHANGES_REQUESTED: "Your turn",
    State.PENDING: "In the queue",
    State.ACCEPTED: "Accepted",
    State.REJECTED: "Not accepted",
    State.WITHDRAWN: "Withdrawn",
}
_STEP_PHRASES = {
    "filed": "filed this",
    "amended": "amended it",
    "message": "wrote",
    "appeal": "appealed",
    "withdrawal": "withdrew it",
    "accept": "accepted it",
    "reject": "did not accept it",
    "request_changes": "asked",
    "reverse": "reversed the decision",
}


def state(receipt: Receipt) -> str:
    if receipt.item.status == State.ACCEPTED and not all(
        outcome.accepted for outcome in receipt.row_outcomes
    ):
        return "Accepted in part"
    return STATES[receipt.item.status]


def title(item: Item, record: Record | None) -> str:
    return display.headline(record.content) if record else item.title


def step(receipt: Receipt, taken: Step, reader: User | AnonymousUser) -> str:
    if taken.by == reader:
        who = "You"
    elif taken.by is None:
        who = "The operator"
    else:
        who = "The contributor" if taken.by.pk == receipt.item.submitter_id else "A moderator"
    return f"{who} {_STEP_PHRASES.get(taken.kind, display.words(taken.kind))}"


def last_reason(receipt: Receipt) -> str | None:
    """What the moderator said with the latest decision: the question, or the verdict."""
    return next((taken.text for taken in reversed(receipt.timeline) if taken.kind in DECISIONS), None)

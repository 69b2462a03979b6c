"""Reading decisions, and what they logged."""

from collections.abc import Iterator
from itertools import takewhile

from records.domain.errors import NotFound
from records.log import store
from records.proofs.entries import Logged
from reviews.domain import workflow
from reviews.models import Decision, Item


def decision_named(decision_id: int) -> Decision:
    found = Decision.objects.select_related("item", "actor", "reason", "private_note").filter(pk=decision_id)
    if (decision := found.first()) is None:
        raise NotFound(f"There is no decision {decision_id}.")
    return decision


def last_decision(item: Item) -> Decision | None:
    """The decision that gave an item its present state, if one did."""
    return item.decisions.filter(item_version=item.version - 1, action__in=workflow.DECISIONS).first()


def logged_by(decision: Decision) -> Iterator[Logged]:
    """A decision's entries. They were appended under one lock, so they stand together."""
    end = (
        Decision.objects.filter(pk__gt=decision.pk).order_by("pk").values_list("log_size", flat=True).first()
    )
    return takewhile(lambda logged: logged.entry.decision == decision.pk, store.read(decision.log_size, end))

"""Writing down a decision."""

from typing import TypedDict, Unpack

from records.domain.values import PROSE
from records.infra.actors import User, actor_id
from records.log import store
from records.log.store import Cause
from reviews.models import Decision, Item, Text


class About(TypedDict, total=False):
    item: Item | None
    item_version: int | None
    record_id: str | None
    reverses: Decision
    self_checked: bool


def write(
    action: str,
    actor: User | None,
    *,
    reason: str | None = None,
    private_note: str | None = None,
    **about: Unpack[About],
) -> Decision:
    """Call this while holding the log, before appending the decision's events."""
    return Decision.objects.create(
        action=action,
        actor=actor,
        reason=Text.of(PROSE.clean(reason, "/reason")),
        private_note=Text.of(PROSE.clean(private_note, "/private_note")),
        log_size=store.size(),
        **about,
    )


def cause(decision: Decision) -> Cause:
    return Cause(actor_id(decision.actor), decision.pk)

"""Writing down a decision."""

from typing import Any

from records.domain.values import PROSE
from records.infra.actors import User, actor_id
from records.log import store
from records.log.store import Cause
from reviews.models import Decision, Text


def write(
    action: str,
    actor: User | None,
    *,
    reason: str | None = None,
    private_note: str | None = None,
    **about: Any,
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

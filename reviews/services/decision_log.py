"""Writing down a decision, and reading back what it logged."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from records.domain.values import PROSE
from records.infra.actors import User, actor_id
from records.log import store
from records.log.store import Cause
from records.proofs.entries import Logged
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


def logged_by(decision: Decision) -> Iterator[Logged]:
    """A decision's entries. They were appended under one lock, so they stand together."""
    end = (
        Decision.objects.filter(pk__gt=decision.pk).order_by("pk").values_list("log_size", flat=True).first()
    )
    return takewhile(lambda logged: logged.entry.decision == decision.pk, store.read(decision.log_size, end))

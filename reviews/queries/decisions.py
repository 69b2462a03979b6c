"""Reading decisions, and what they logged."""

from collections.abc import Iterable, Iterator
from itertools import takewhile

from records import queries as records
from records.domain.errors import NotFound
from records.infra.actors import User, actor_id
from records.log import store
from records.proofs.entries import Logged
from reviews.domain import workflow
from reviews.models import Decision, Item, Outcome
from reviews.queries.items import sees_private_notes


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


def private_notes_for(user: User, decisions: Iterable[Decision]) -> dict[int, str]:
    """By decision id, for a moderator. Nobody reads what a colleague wrote in private about their own work."""
    noted = [decision for decision in decisions if decision.private_note]
    outcomes = Outcome.objects.filter(decision__in=[d for d in noted if not d.item], record_id__isnull=False)
    about = [(d.pk, d.record_id) for d in noted if d.record_id]
    about += [(pk, str(record_id)) for pk, record_id in outcomes.values_list("decision", "record_id")]
    by_id = records.records_by_id(record_id for _, record_id in about)
    own = {pk for pk, record_id in about if actor_id(user) in by_id[record_id].standing.submitters}
    return {
        decision.pk: str(decision.private_note)
        for decision in noted
        if decision.actor == user
        or (sees_private_notes(user, decision.item) if decision.item else decision.pk not in own)
    }

"""What a decision logged, and which later changes still stand."""

from collections.abc import Iterable, Iterator
from itertools import takewhile

from django.db.models import Q, QuerySet

from records.domain.events import Merged, Relabelled
from records.infra import batching
from records.infra.cached_queries import cached_query
from records.log import store
from records.models import Revision
from records.proofs.entries import Logged
from reviews.models import Decision


@cached_query
def _start_of_next(decision_id: int) -> QuerySet[Decision, int]:
    return Decision.objects.filter(pk__gt=decision_id).order_by("pk").values_list("log_size", flat=True)[:1]


def logged_by(decision: Decision, *, publications: bool = True) -> Iterator[Logged]:
    """A decision's entries. They were appended under one lock, so they stand together."""
    end = next(iter(_start_of_next(decision.pk)), None)
    read = store.read if publications else store.read_changes
    return takewhile(lambda logged: logged.entry.decision == decision.pk, read(decision.log_size, end))


def records_named_by(decision: Decision) -> list[str]:
    """The records that a decision about one record merged it into, or linked it to."""
    _, event = next(logged_by(decision), (None, None))
    if isinstance(event, Relabelled):
        return list(filter(None, (event.reproduction, event.disagreement)))
    return [event.into] if isinstance(event, Merged) else []


def logged_since(decision: Decision, record_ids: Iterable[str]) -> list[Logged]:
    """Later entries of these records, without each later decision that was reversed and its reversal."""
    later: list[Logged] = []
    for batch in batching.batches(record_ids):
        revisions = Revision.objects.filter(record_id__in=batch, since__gte=decision.log_size, revision__gt=1)
        later += store.read_at(list(revisions.values_list("since", flat=True)))
    return still_standing(decision, later)


def still_standing(decision: Decision, later: list[Logged]) -> list[Logged]:
    undone = {decision.pk}
    for numbers in batching.batches({entry.decision for entry, _ in later} - {None}):
        cancelled = Q(reversal__isnull=False) | Q(reverses__gt=decision.pk)
        undone |= set(Decision.objects.filter(cancelled, pk__in=numbers).values_list("pk", flat=True))
    return [logged for logged in later if logged.entry.decision not in undone]

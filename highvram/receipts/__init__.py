"""What a contributor is told about an item. The receipt page and the API show these same facts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from django.db.models import QuerySet

from digest.models import Issue
from digest.queries import issues_showing
from highvram.accounts.models import User
from highvram.receipts.serializers import ItemSummary
from records.compat.deprecation import renamed_attribute
from records.domain.events import Relabelled
from records.domain.failures import Report
from records.domain.fields import Json
from records.infra import batching
from records.infra.cached_queries import cached_query
from records.log import store
from records.models import LogEntry, Revision, Snapshot
from records.proofs.entries import Logged
from records.queries.snapshots import snapshots_holding
from reviews import queries
from reviews.domain.workflow import State, Turn
from reviews.models import Decision, Item, Outcome
from reviews.queries import Step
from reviews.queries.failures import published_by

MAX_LATER_CHANGES = 200
TURNS: dict[str, str] = {State.PENDING: Turn.MODERATOR.value, State.CHANGES_REQUESTED: Turn.CONTRIBUTOR.value}


@cached_query
def _start_of(decision_id: int) -> QuerySet[Decision, int]:
    return Decision.objects.filter(pk=decision_id).values_list("log_size", flat=True)


@cached_query
def _a_snapshot_after(size: int) -> QuerySet[Snapshot, int]:
    return Snapshot.objects.filter(log_size__gt=size).order_by().values_list("number", flat=True)[:1]


@cached_query
def _changes_to(record_ids: list[str], start: int) -> QuerySet[LogEntry, int]:
    later = Revision.objects.filter(record_id__in=record_ids, revision__gt=1, since__gte=start)
    changes = LogEntry.objects.filter(position__in=later.values("since")).exclude(kind=Relabelled.kind)
    return changes.values_list("position", flat=True)


class TimelineEntry(NamedTuple):
    step: Step
    side: str


@dataclass(frozen=True)
class Receipt:
    """The fields come with a fixed number of queries for any number of items; each cached property asks more."""

    item: Item
    for_moderator: bool
    place: int | None
    waiting: int
    timeline: list[Step]
    outcomes: list[Outcome]

    @property
    def turn(self) -> str | None:
        return TURNS.get(self.item.status)

    @property
    def findings(self) -> list[dict[str, object]]:
        """`items` names other people's submissions."""
        hidden = () if self.for_moderator else ("items",)
        return [
            {key: value for key, value in found.items() if key not in hidden} for found in self.item.findings
        ]

    @property
    def rows(self) -> dict[str, Outcome]:
        return queries.by_row(self.outcomes)

    @property
    def row_outcomes(self) -> list[Outcome]:
        return list(self.rows.values())

    @property
    def record_ids(self) -> list[str]:
        return queries.records_of(self.outcomes)

    @property
    def outcome_counts(self) -> str:
        """As in "10 accepted, 2 refused"; empty until some rows are decided."""
        verdicts = [outcome.accepted for outcome in self.row_outcomes]
        counts = ((verdicts.count(True), "accepted"), (verdicts.count(False), "refused"))
        return ", ".join(f"{count:,} {word}" for count, word in counts if count)

    tally = renamed_attribute("outcome_counts")

    def side(self, step: Step) -> str:
        """Which side took a step. A moderator's name is not the contributor's business."""
        if step.by is None:
            return "operator"
        is_owners = str(step.by.pk) in self.item.owner_ids and step.kind not in Decision.Action.values
        return "contributor" if is_owners else "moderator"

    @property
    def timeline_entries(self) -> list[TimelineEntry]:
        return [TimelineEntry(step, self.side(step)) for step in self.timeline]

    @cached_property
    def _accepted_at(self) -> int:
        """The size of the log just before this item first changed it."""
        first = next(outcome for outcome in self.outcomes if outcome.record_id)
        return _start_of(first.decision_id)[0]

    @cached_property
    def snapshot(self) -> Snapshot | None:
        """The first to show what this item did."""
        if not self.record_ids or not _a_snapshot_after(self._accepted_at):
            return None
        if self.item.kind == Item.Kind.RETRACTION:
            sealed = list(Snapshot.objects.exclude(status=Snapshot.Status.BUILDING).order_by("number"))
        else:
            sealed = snapshots_holding(self.record_ids)
        return next((snapshot for snapshot in sealed if snapshot.log_size > self._accepted_at), None)

    @cached_property
    def digest(self) -> Issue | None:
        if not self.record_ids:
            return None
        return next(
            (issue for issue in issues_showing(self.record_ids) if issue.end > self._accepted_at), None
        )

    @cached_property
    def failures(self) -> list[Report]:
        """The failures to run that it has published."""
        is_accepted = any(step.kind == Decision.Action.ACCEPT for step in self.timeline)
        return published_by(self.item) if is_accepted and self.item.kind == Item.Kind.SUBMISSION else []

    @cached_property
    def later_changes(self) -> list[Logged]:
        """Corrections, retractions and the like that have reached its records since, oldest first."""
        positions: list[int] = []
        for batch in batching.batches(self.record_ids):
            positions += _changes_to(batch, self._accepted_at)
        own = {outcome.decision_id for outcome in self.outcomes}
        newest = store.read_at(sorted(positions)[-MAX_LATER_CHANGES:]) if positions else []
        return [logged for logged in newest if logged.entry.decision not in own]

    def summary(self) -> Json:
        return ItemSummary().to_representation(self)


def receipts(items: Sequence[Item], reader: User) -> list[Receipt]:
    places, waiting = queries.places(items)
    private = queries.items_with_visible_notes(reader, items)
    timelines = queries.timelines(items, private_notes=private)
    decided = [
        item for item in items if any(step.kind in Decision.Action.values for step in timelines[item.pk])
    ]
    outcomes = {item.pk: list[Outcome]() for item in items} | queries.outcomes(decided)
    return [
        Receipt(item, item.pk in private, places.get(item.pk), waiting, timelines[item.pk], outcomes[item.pk])
        for item in items
    ]


def receipt(item: Item, reader: User) -> Receipt:
    return receipts([item], reader)[0]

"""What accepting a request would do, worked out by the same rules and written nowhere."""

from dataclasses import dataclass, field

from digest.models import Issue
from digest.queries import issues_showing
from records import queries as records
from records import services
from records.domain import corrections, events, labels, lifecycle
from records.domain.corrections import FieldMerge
from records.domain.errors import NotAllowed
from records.domain.fields import Json
from records.domain.records import Record
from records.infra import batching
from records.models import Revision, Snapshot
from records.queries.catalogue import reproduction_policy
from records.queries.snapshots import snapshots_holding
from reviews.models import Item
from reviews.services.deciding import correction_of


@dataclass(frozen=True)
class Touched:
    before: Record
    after: Record

    @property
    def relabelled(self) -> bool:
        return self.before.label is not self.after.label


@dataclass
class Impact:
    record: Record
    fields: list[FieldMerge] = field(default_factory=list)
    obstacle: NotAllowed | None = None  # why it cannot be accepted as it stands
    records: list[Touched] = field(default_factory=list)
    resting: list[Touched] = field(default_factory=list)  # reproduced by one of those, and no longer
    snapshots: list[Snapshot] = field(default_factory=list)
    issues: list[Issue] = field(default_factory=list)

    @property
    def labels(self) -> list[Touched]:
        return [touched for touched in (*self.records, *self.resting) if touched.relabelled]


def of_request(item: Item, content: Json) -> Impact:
    record = records.record(content["record"])
    impact = Impact(record, corrections.three_way(record, content.get("changes", {})))
    try:
        if item.kind == Item.Kind.CORRECTION:
            changes = services.correction_events(record, correction_of(item, content))
        else:
            changes = [(record, lifecycle.retract(record, seen=record.revision, reason=content["reason"]))]
    except NotAllowed as refusal:
        impact.obstacle = refusal
        return impact
    impact.records = [Touched(before, events.after(before, steps)) for before, steps in changes]
    reached = {touched.after.id: touched.after for touched in impact.records}
    impact.resting = _resting_on(reached)
    impact.snapshots, impact.issues = snapshots_holding(reached), issues_showing(reached)
    return impact


def _resting_on(reached: dict[str, Record]) -> list[Touched]:
    held_to, fallen = reproduction_policy(), []
    for batch in batching.batches(reached):
        for record in records.records_in(Revision.objects.at().filter(reproduction__in=batch)):
            if steps := labels.recheck_reproduction(
                record, reached[str(record.standing.reproduction)], held_to
            ):
                fallen.append(Touched(record, events.after(record, steps)))
    return fallen

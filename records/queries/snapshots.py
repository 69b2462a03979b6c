"""Reading snapshots."""

from collections.abc import Iterable

from django.db.models import Exists, OuterRef, QuerySet

from records.domain.records import ERASED, Status
from records.infra import batching
from records.models import Revision, Snapshot


def listed_at(size: int | OuterRef) -> QuerySet[Revision]:
    """The revisions that a snapshot of this log size lists. An erased one is taken to have been active."""
    held = Revision.objects.at(size)
    return held.filter(status__in=[Status.ACTIVE, ERASED])


def snapshots_holding(record_ids: Iterable[str]) -> list[Snapshot]:
    """The sealed snapshots, withdrawn ones included, that list any of these records. Oldest first."""
    held = listed_at(OuterRef("log_size"))
    sealed = Snapshot.objects.exclude(status=Snapshot.Status.BUILDING)
    found = {
        snapshot.number: snapshot
        for batch in batching.batches(set(record_ids))
        for snapshot in sealed.filter(Exists(held.filter(record_id__in=batch)))
    }
    return [found[number] for number in sorted(found)]

"""What earlier acceptances of a submission published. An appeal or a reversal leads to another."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from django.db.models import QuerySet

from records import queries as records
from records.domain.content import Content
from records.domain.errors import NotAllowed
from records.domain.events import Retracted
from records.domain.records import Record, Status
from records.infra import batching
from records.infra.cached_queries import cached_query
from records.log import store
from records.models import Revision
from reviews.domain.content import (
    ItemContent,
    SubmissionDocument,
)
from reviews.intake.document import bare_observation, contents
from reviews.models import Decision, Item, ItemVersion, Outcome


def rows_at(item: Item, version: int) -> dict[str, Content]:
    """A submission's rows, by name, as they read at one of its versions."""
    return {row["id"]: row for row in contents(version_at(item, version).submission["document"]["sources"])}


def content_at(item: Item, version: int) -> ItemContent:
    return version_at(item, version).content


def version_at(item: Item, version: int) -> ItemVersion:
    return item.versions.filter(number__lte=version).select_related("text").latest("number")


def without_ids(content: Content) -> object:
    """What a row says, whatever its parts are named. It is much quicker to compare than field by field."""
    profile = {**content["profile"], "id": None, "configuration_id": None}
    return {**content, "id": None, "source": {**content["source"], "key": None}, "profile": profile}


@dataclass(frozen=True)
class PriorAcceptances:
    published: dict[str, Record]  # by row
    reversed: list[tuple[str, Record]]  # rows whose acceptance was reversed and that still read the same
    unchanged: set[str]  # the rows that have not been amended since they were accepted
    own_sources: set[str]  # the sources that this item began, rather than joined
    # By row, the last record of a reversed acceptance that had the row's figure, whatever else was amended.
    same_figure: dict[str, Record] = field(default_factory=dict)

    def taken_back(self, add_to: str | None) -> dict[str, Record]:
        """The records to bring back, by row: those in the source where the rows are now to go."""
        keys = {add_to} if add_to else self.own_sources
        return {row: record for row, record in self.reversed if record.source["key"] in keys}


@cached_query
def _accepted(item_id: int) -> QuerySet[Outcome, tuple[Any, ...]]:
    accepted = Outcome.objects.filter(decision__item=item_id, accepted=True).order_by("pk")
    return accepted.values_list("row", "record_id", "decision__item_version", "decision__reversal")


def of_item(item: Item, document: SubmissionDocument) -> PriorAcceptances:
    outcomes = _accepted(item.pk)
    found = PriorAcceptances({}, [], set(), set())
    if not outcomes:
        return found
    now = {row["id"]: row for row in contents(document["sources"])}
    then = {version: rows_at(item, version or 1) for version in {outcome[2] for outcome in outcomes}}
    by_id = records.records_by_id(str(outcome[1]) for outcome in outcomes)
    for name, record_id, version, reversal in outcomes:
        row, record = str(name), by_id[str(record_id)]
        same = row in now and without_ids(then[version][row]) == without_ids(now[row])
        if same:
            found.unchanged.add(row)
        if not reversal:
            found.published[row] = record
            continue
        if same:
            found.reversed.append((row, record))
        if row in now and bare_observation(then[version][row]) == bare_observation(now[row]):
            found.same_figure[row] = record
    for key in {record.source["key"] for record in by_id.values()}:
        first = Revision.objects.filter(source_key=key).earliest("since")
        if first.record_id in by_id or (item.keeps_ids and key in {s["key"] for s in document["sources"]}):
            found.own_sources.add(key)
    return found


def unaccepted(record_ids: Iterable[str], *, without: Decision | None = None) -> dict[str, int]:
    """The records that only reversed acceptances have published, each with the id of the last such item.

    `without` is an acceptance that is about to be reversed.
    """
    found: dict[str, int] = {}
    for batch in batching.batches(record_ids):
        acceptances = defaultdict(list)
        outcomes = Outcome.objects.filter(record_id__in=batch, accepted=True).exclude(row=None).order_by("pk")
        for record_id, *acceptance in outcomes.values_list(
            "record_id", "decision", "decision__reversal", "decision__log_size", "decision__item"
        ):
            acceptances[record_id].append(acceptance)
        firsts = Revision.objects.filter(record_id__in=list(acceptances), revision=1)
        for record_id, position in firsts.values_list("record_id", "since"):
            decisions, reversals, sizes, items = zip(*acceptances[record_id], strict=True)
            standing = {pk for pk, reversal in zip(decisions, reversals, strict=True) if not reversal}
            # A record that is older than its first acceptance was loaded by the operator.
            if position >= sizes[0] and standing <= {without and without.pk}:
                found[record_id] = items[-1]
    return found


def must_be_accepted(record_ids: Iterable[str]) -> None:
    """Restoring a record must not publish what its submission's moderators have not accepted."""
    for record_id, item_id in unaccepted(record_ids).items():
        raise NotAllowed(
            f"The acceptance that published {record_id} was reversed. "
            f"To publish it again, accept {str(Item.objects.get(pk=item_id)).lower()}.",
            code="not_accepted",
        )


def retracted_by_reversal(item: Item, candidates: list[Record]) -> list[Record]:
    """Those whose last change of status was the reversal of an acceptance, of this item or one with their ids.

    A record that was retracted or merged for a reason of its own is not among these.
    """
    retracted = [record for record in candidates if record.status is Status.RETRACTED]
    if not retracted:
        return []
    by_decision: dict[str, int | None] = {}
    for batch in batching.batches(record.id for record in retracted):
        later = Revision.objects.filter(record_id__in=batch, revision__gt=1).order_by("since")
        logged = store.read_at(list(later.values_list("since", flat=True)))
        by_decision |= {entry.stream: entry.decision for entry, _ in logged if entry.kind == Retracted.kind}
    about_submissions = Decision.objects.filter(
        pk__in=set(filter(None, by_decision.values())), item__kind=item.kind
    )
    numbers = set(about_submissions.values_list("pk", flat=True))
    return [record for record in retracted if by_decision.get(record.id) in numbers]

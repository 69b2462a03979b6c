"""What earlier acceptances of a submission published. An appeal or a reversal leads to another."""

from dataclasses import dataclass

from records import queries as records
from records.domain.content import Content
from records.domain.records import Record, Status
from records.models import Revision
from reviews.domain.content import (
    ItemContent,
    SubmissionDocument,
)
from reviews.intake.document import contents
from reviews.models import Decision, Item, ItemVersion, Outcome
from reviews.queries.decisions import logged_by


def rows_at(item: Item, version: int) -> dict[str, Content]:
    """A submission's rows, by name, as they read at one of its versions."""
    return {row["id"]: row for row in contents(version_at(item, version).submission["document"]["sources"])}


def content_at(item: Item, version: int) -> ItemContent:
    return version_at(item, version).content


def version_at(item: Item, version: int) -> ItemVersion:
    return item.versions.filter(number__lte=version).select_related("text").latest("number")


@dataclass(frozen=True)
class PriorAcceptances:
    published: dict[str, Record]  # by row
    reversed: list[tuple[str, Record]]  # rows whose acceptance was reversed and that still read the same
    unchanged: set[str]  # the rows that have not been amended since they were accepted
    own_sources: set[str]  # the sources that this item began, rather than joined

    def taken_back(self, add_to: str | None) -> dict[str, Record]:
        """The records to bring back, by row: those in the source where the rows are now to go."""
        keys = {add_to} if add_to else self.own_sources
        return {row: record for row, record in self.reversed if record.source["key"] in keys}


def of_item(item: Item, document: SubmissionDocument) -> PriorAcceptances:
    accepted = Outcome.objects.filter(decision__item=item, accepted=True).order_by("pk")
    outcomes = list(accepted.values_list("row", "record_id", "decision__item_version", "decision__reversal"))
    found = PriorAcceptances({}, [], set(), set())
    if not outcomes:
        return found
    now = {row["id"]: row for row in contents(document["sources"])}
    then = {version: rows_at(item, version or 1) for version in {outcome[2] for outcome in outcomes}}
    by_id = records.records_by_id(str(outcome[1]) for outcome in outcomes)
    for name, record_id, version, reversal in outcomes:
        row, record = str(name), by_id[str(record_id)]
        same = then[version].get(row) == now.get(row)
        if same:
            found.unchanged.add(row)
        if not reversal:
            found.published[row] = record
        elif same:
            found.reversed.append((row, record))
    for key in {record.source["key"] for record in by_id.values()}:
        first = Revision.objects.filter(source_key=key).earliest("since")
        if first.record_id in by_id or (item.keeps_ids and key in {s["key"] for s in document["sources"]}):
            found.own_sources.add(key)
    return found


def retracted_by_reversal(item: Item, candidates: list[Record]) -> list[Record]:
    """A record that was retracted or merged for a reason of its own is not among these, and stays so."""
    if not candidates:
        return []
    reasons = {
        (entry.stream, event.reason if event else None)
        for reversal in item.decisions.filter(action=Decision.Action.REVERSE)
        for entry, event in logged_by(reversal)
        if entry.kind == "record.retracted"
    }
    return [
        record
        for record in candidates
        if record.status is Status.RETRACTED
        and {(record.id, record.standing.status_reason), (record.id, None)} & reasons
    ]

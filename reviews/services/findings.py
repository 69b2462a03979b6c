"""Running the automatic checks on a version of an item."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict

from django.db import transaction

from records import queries as records
from records.domain import ids
from records.domain.fields import Json, with_value
from records.domain.names import Catalogue
from records.infra import jobs
from records.queries.catalogue import cached_catalogue
from records.services import catalogue_changes
from reviews import queries
from reviews.checks import duplicates, peers
from reviews.checks.finding import Finding, condensed
from reviews.checks.suite import check_source
from reviews.domain.workflow import OPEN, State
from reviews.intake.document import contents
from reviews.models import Item, Row
from reviews.queries.duplicate_candidates import DuplicateCandidates

MAX_NEIGHBOURS = 2_000
_INCOMPLETE = Finding(
    "partly_compared", "There were too many similar figures to compare every one for copies."
)


def _stored(findings: Iterable[Finding]) -> list[Json]:
    return [
        {key: list(value) if isinstance(value, tuple) else value for key, value in asdict(finding).items()}
        for finding in findings
    ]


def findings_for(item: Item, content: Json) -> list[Json]:
    """A submission is compared with the others by `index_rows`, once it has an id for them to name."""
    if item.kind == Item.Kind.CORRECTION:
        return _stored(_of_correction(content, cached_catalogue()))
    if item.kind == Item.Kind.SUBMISSION:
        links = [finding for finding in item.findings if finding.get("items")]
        return links + _stored(condensed(_of_submission(item, content, cached_catalogue())))
    return []


def _against_published(rows: list[Json], names: Catalogue, besides: set[str]) -> Iterator[Finding]:
    near = DuplicateCandidates(rows, names)
    copies = (record for record in near.published() if record["id"] not in besides)
    yield from duplicates.of_published(duplicates.matches(rows, copies, names))
    yield from peers.far_from_peers(rows, (peer for peer in near.peers() if peer["id"] not in besides), names)
    if not near.complete:
        yield _INCOMPLETE


def _of_submission(item: Item, content: Json, names: Catalogue) -> Iterator[Finding]:
    sources = [list(contents([source])) for source in content["document"]["sources"]]
    if key := content.get("add_to"):
        for published in records.records_in(records.active().filter(source_key=key)[:1]):
            sources = [[row | {"source": published.source} for row in sources[0]]]
    rows = [row for source in sources for row in source]
    own = set(queries.published_rows(item).values()) if item.pk else set()
    yield from _against_published(rows, names, own | {row["id"] for row in rows if item.keeps_ids})
    for source in sources:
        yield from check_source(source, names)


def _of_correction(content: Json, names: Catalogue) -> list[Finding]:
    """The checks on the record as it would be, beside the other records of its source."""
    row = records.record(content["record"]).content
    for path, change in content["changes"].items():
        row = with_value(row, path, change["new"])
    others = records.active().filter(source_key=row["source"]["key"]).exclude(record_id=row["id"])
    neighbours = [
        other.content | ({"profile": row["profile"]} if other.profile["id"] == row["profile"]["id"] else {})
        for other in records.records_in(others[:MAX_NEIGHBOURS])
    ]
    own = (
        Finding(finding.code, finding.message, (row["id"],), tuple(n for n in finding.rows if n != row["id"]))
        for finding in check_source([row, *neighbours], names)
        if row["id"] in finding.rows
    )
    besides = {other["id"] for other in (row, *neighbours)}
    queued = [
        duplicates.of_submission([row], other)
        for other, theirs in DuplicateCandidates([row], names).submitted(besides=None)
        if any(duplicates.matches([row], theirs, names))
    ]
    return queued + condensed([*_against_published([row], names, besides), *own])


def index_rows(item: Item, content: Json) -> None:
    """Let later submissions find this one, and mark the copies among earlier ones, on both sides."""
    names, rows = cached_catalogue(), list(contents(content["document"]["sources"]))
    item.rows.all().delete()
    Row.objects.bulk_create(
        Row(
            item=item,
            name=row["id"],
            content_hash=ids.fingerprint(row),
            setup=duplicates.setup_key(row, names),
            number=float(row["value"]),
        )
        for row in rows
    )
    near, ours, theirs = DuplicateCandidates(rows, names), [], {}
    for other, candidates in near.submitted(besides=item.pk):
        if found := list(duplicates.matches(rows, candidates, names)):
            ours.append(duplicates.of_submission([row for row, _ in found], other))
            theirs[other] = duplicates.of_submission([row for _, row in found], item.pk)
    _relink(item, theirs)
    rest = [finding for finding in item.findings if not finding.get("items")]
    unsaid = [] if near.complete else [note for note in _stored([_INCOMPLETE]) if note not in rest]
    item.findings = _stored(ours) + rest + unsaid
    Item.objects.filter(pk=item.pk).update(findings=item.findings)


def _relink(item: Item, links: dict[int, Finding]) -> None:
    """Replace what other submissions' findings say about this one."""
    affected = {other for finding in item.findings for other in finding.get("items", ())} | links.keys()
    # Waiting for a lock here could deadlock with an amendment of the other item, so that one is left to a job.
    for other in Item.objects.select_for_update(skip_locked=True).filter(pk__in=affected):
        affected.remove(other.pk)
        kept = [finding for finding in other.findings if item.pk not in finding.get("items", ())]
        link = _stored([links[other.pk]] if other.pk in links else [])
        Item.objects.filter(pk=other.pk).update(findings=link + kept)
    for busy in affected:
        jobs.enqueue("reviews.recheck_item", item_id=busy)


def unindex_rows(item: Item) -> None:
    """A withdrawn item is compared with nothing."""
    if item.kind == Item.Kind.SUBMISSION:
        item.rows.update(setup=None, number=None)
        _relink(item, {})


@jobs.handler("reviews.recheck_item")
def recheck(*, item_id: int) -> None:
    """Check an item's latest version again, against things as they now are."""
    with transaction.atomic():
        item = Item.objects.select_for_update().get(pk=item_id)
        if item.status in (*OPEN, State.REJECTED):
            content = item.latest().content
            item.findings = findings_for(item, content)
            Item.objects.filter(pk=item.pk).update(findings=item.findings)
            if item.kind == Item.Kind.SUBMISSION:
                index_rows(item, content)


@catalogue_changes.follow_up("reviews.recheck_open_items")
def recheck_open_items() -> None:
    for item_id in list(Item.objects.filter(status__in=OPEN).values_list("pk", flat=True)):
        recheck(item_id=item_id)

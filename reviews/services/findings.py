"""Storing an item's findings, and the index of its rows by which later copies are found."""

from django.db import connection, transaction

from records.domain import ids
from records.domain.content import Content
from records.domain.errors import Busy
from records.domain.names import Catalogue
from records.infra import jobs
from records.infra.db.inserts import Rendered
from records.infra.transactions import atomic_or_busy
from records.queries.catalogue import cached_catalogue
from records.services import catalogue_changes
from reviews.checks import duplicates
from reviews.checks.finding import Finding
from reviews.domain.content import (
    StoredFinding,
    SubmissionContent,
    is_submission,
)
from reviews.domain.workflow import OPEN, State
from reviews.intake.document import contents
from reviews.models import Item, Row
from reviews.queries.findings import as_json, copies_among_submissions, findings_for

RECHECK = "reviews.recheck_item"
_CHECKED = (*OPEN, State.REJECTED)


def rows_to_index(rows: list[Content], names: Catalogue) -> list[Row]:
    """Without their item."""
    return [
        Row(
            name=row["id"],
            content_hash=ids.fingerprint(row),
            setup=duplicates.setup_key(row, names),
            number=float(row["value"]),
        )
        for row in rows
    ]


def index_rows(item: Item, content: SubmissionContent, *, is_new: bool = False) -> None:
    """Let later submissions find this one, and mark the copies among earlier ones, on both sides."""
    names, rows = cached_catalogue(), list(contents(content["document"]["sources"]))
    if not is_new:
        item.rows.all().delete()
    Rendered(Row, rows_to_index(rows, names), later="item").insert(item.pk)
    _mark_copies(item, rows, names)
    if connection.features.has_select_for_update:  # SQLite has one writer at a time
        written = Item(pk=item.pk, findings=item.findings)
        transaction.on_commit(lambda: _mark_missed_copies(written, rows), robust=True)


def _mark_missed_copies(item: Item, rows: list[Content]) -> None:
    """Overlapping transactions cannot see each other's rows, so each looks again once it has committed.

    The later of two then sees the earlier. No lock is held while looking, and no filing waits for another.
    """
    found = copies_among_submissions(item, rows, cached_catalogue()).findings
    if any(finding.get("items") and finding not in item.findings for finding in found):
        try:
            _mark_copies_again(item.pk)
        except Busy:
            jobs.enqueue(RECHECK, item_id=item.pk)


def _mark_copies_again(item_id: int) -> None:
    # This waits for one lock, while it holds none, so it cannot deadlock.
    with atomic_or_busy():
        item = Item.objects.select_for_update().get(pk=item_id)
        if item.status in _CHECKED:
            _mark_copies(item, _rows_of(item), cached_catalogue())


def _rows_of(item: Item) -> list[Content]:
    return list(contents(item.latest().submission["document"]["sources"]))


def _mark_copies(item: Item, rows: list[Content], names: Catalogue) -> None:
    copies = copies_among_submissions(item, rows, names)
    _relink(item, copies.links)
    if copies.findings != item.findings:
        item.findings = copies.findings
        Item.objects.filter(pk=item.pk).update(findings=item.findings)


def _relink(item: Item, links: dict[int, Finding]) -> None:
    """Replace what other submissions' findings say about this one."""
    affected = {other for finding in item.findings for other in finding.get("items", ())} | links.keys()
    if not affected:
        return
    # Waiting for a lock here could deadlock with an amendment of the other item, so that one is left to a job.
    for other in Item.objects.select_for_update(skip_locked=True).filter(pk__in=affected):
        affected.remove(other.pk)
        kept = [finding for finding in other.findings if item.pk not in finding.get("items", ())]
        link = as_json([links[other.pk]] if other.pk in links else [])
        Item.objects.filter(pk=other.pk).update(findings=link + kept)
    for busy in affected:
        jobs.enqueue(RECHECK, item_id=busy, compared_with=item.pk)


def add_links(links: dict[int, list[StoredFinding]]) -> None:
    """By item id, what each is to say of submissions that it has not named before."""
    found = list(Item.objects.select_for_update(skip_locked=True).filter(pk__in=links).only("findings"))
    for item in found:
        item.findings = links[item.pk] + item.findings
    Item.objects.bulk_update(found, ["findings"])
    for busy in links.keys() - {item.pk for item in found}:  # as in `_relink`
        for link in links[busy]:
            jobs.enqueue(RECHECK, item_id=busy, compared_with=link["items"][0])


def unindex_rows(item: Item) -> None:
    """A withdrawn item is compared with nothing."""
    if item.kind == Item.Kind.SUBMISSION:
        item.rows.update(setup=None, number=None)
        _relink(item, {})


@jobs.handler(RECHECK)
def recheck(*, item_id: int, compared_with: int | None = None) -> None:
    """Check an item's latest version again, against things as they now are.

    `compared_with` is a submission that found this item locked, and so may have seen an older version of it.
    """
    with transaction.atomic():
        item = Item.objects.select_for_update().get(pk=item_id)
        if item.status in _CHECKED:
            content = item.latest().content
            item.findings = findings_for(item, content)
            Item.objects.filter(pk=item.pk).update(findings=item.findings)
            if is_submission(content):
                index_rows(item, content)
    if compared_with is not None:
        _mark_copies_again(compared_with)


@catalogue_changes.follow_up("reviews.recheck_open_items")
def recheck_open_items() -> None:
    for item_id in list(Item.objects.filter(status__in=OPEN).values_list("pk", flat=True)):
        recheck(item_id=item_id)

"""Queueing a load's sources. All is checked before the log is locked, and then only what was written meanwhile."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import NamedTuple

import orjson
from django.db import transaction

from records.domain import ids
from records.domain.content import Content
from records.domain.errors import NotAllowed
from records.infra import batching, jobs, scratch
from records.infra.actors import User
from records.infra.db import inserts, sql
from records.infra.db.inserts import Rendered
from records.log import store
from records.models import Job, Revision
from records.queries.catalogue import cached_catalogue
from reviews.checks.duplicates import names_key
from reviews.domain.content import StoredFinding, SubmissionContent, SubmittedSource
from reviews.domain.workflow import OPEN, State
from reviews.intake.document import contents, document_of
from reviews.models import Item, ItemVersion, Row, Text
from reviews.queries.findings import as_json, copies_among_submissions
from reviews.queries.loaded_rows import LoadedRows
from reviews.services import findings, items

_AT_ONCE = 200  # sources, each of which may be large


class _Source(NamedTuple):
    file_hash: str
    title: str
    findings: list[StoredFinding]  # without those that name another submission
    text: str
    rows: Rendered


def _version_ids() -> set[int]:
    """All, because on PostgreSQL a lower id may commit after a higher one."""
    return set(ItemVersion.objects.values_list("pk", flat=True))


class PreparedQueue:
    def __init__(self, spool: scratch.Spool[_Source], index: LoadedRows) -> None:
        self._spool, self._index, self.count = spool, index, 0
        self._state, self._versions = store.state(), _version_ids()
        self._is_contradicted = False
        self._to_recheck: set[int] = set()
        self._ids: list[int] = []
        self._jobs: dict[int, Job] = {}  # by number, so that a killed load leaves them to a worker

    def has(self, file_hash: str) -> bool:
        return self._index.has_file([file_hash]) or Item.objects.filter(file_hash=file_hash).exists()

    def add(self, source: SubmittedSource, file_hash: str) -> None:
        rows, names = list(contents([source])), cached_catalogue()
        self._refuse_reused_ids(rows)
        item = Item(kind=Item.Kind.SUBMISSION, keeps_ids=True)
        content: SubmissionContent = {"document": document_of([source]), "add_to": None}
        items.assess(item, content)
        self.count += 1
        item.pk = number = -self.count
        copies = copies_among_submissions(item, rows, names, *self._index.candidates(rows, names))
        for other, link in zip(copies.links, as_json(copies.links.values()), strict=True):
            self._index.link(other, link)
        for link in (finding for finding in copies.findings if finding["items"]):
            self._index.link(number, link)
        indexed = findings.rows_to_index(rows, names)
        self._index.add(number, file_hash, source, indexed)
        own, text = [each for each in copies.findings if not each["items"]], orjson.dumps(content).decode()
        self._spool.add(_Source(file_hash, item.title, own, text, Rendered(Row, indexed, later="item")))

    def _refuse_reused_ids(self, rows: list[Content]) -> None:
        hashes = {row["id"]: ids.fingerprint(row) for row in rows}
        if len(hashes) < len(rows):
            [(name, _)] = Counter(row["id"] for row in rows).most_common(1)
            raise NotAllowed(f"The id {name!r} is used twice in one source.", code="id_reused")
        for names in batching.batches(hashes):
            queued = Row.objects.filter(name__in=names, item__keeps_ids=True, item__status__in=OPEN)
            for name, content_hash in chain(
                queued.values_list("name", "content_hash"), self._index.named(names)
            ):
                if content_hash != hashes[name]:
                    message = (
                        f"The id {name!r} is already in use, with other content, in a queued submission."
                    )
                    raise NotAllowed(message, code="id_reused")

    def catch_up(self) -> None:
        """Look at what others have published, filed and amended since the last look."""
        before, self._state = self._state, store.state()
        self._is_contradicted |= self._state.cache_epoch != before.cache_epoch
        names, revised = cached_catalogue(), Revision.objects.filter(since__gte=before.size)
        columns = ("record_id", "source_key", "hardware", "edition", "model", "number")
        for batch in batching.batches(revised.values_list(*columns).iterator()):
            record_ids, source_keys, *_ = zip(*batch, strict=True)
            self._is_contradicted |= bool(self._index.named(record_ids)) or self._index.has_source(
                source_keys
            )
            for _, _, hardware, edition, model, number in batch:
                self._to_recheck |= self._index.near(names_key(hardware, edition, model, names), number)
        new = _version_ids() - self._versions
        self._versions |= new
        written: set[int] = set()
        for versions in batching.batches(new):
            written |= self._compare_with(versions)
        linked = self._index.linked_to_queue()
        for others in batching.batches({other for _, other in linked}):
            written.update(
                Item.objects.filter(pk__in=others, status=State.WITHDRAWN).values_list("pk", flat=True)
            )
        self._to_recheck.update(number for number, other in linked if other in written)

    def _compare_with(self, versions: list[int]) -> set[int]:
        """Returns the ids of their items."""
        written = dict(Item.objects.filter(versions__in=versions).values_list("pk", "file_hash"))
        rows = list(
            Row.objects.filter(item__in=written).values_list("name", "item__keeps_ids", "setup", "number")
        )
        kept_names = (name for name, keeps_ids, _, _ in rows if keeps_ids)
        self._is_contradicted |= self._index.has_file(written.values()) or bool(self._index.named(kept_names))
        for _, _, setup, number in rows:
            self._to_recheck |= self._index.near(setup, number)
        return set(written)

    def is_current(self) -> bool:
        self.catch_up()
        return not self._is_contradicted

    def write(self, submitter: User | None) -> None:
        """Call this while holding the log."""
        sql.compress_quickly()
        for batch in batching.batches(self._spool, _AT_ONCE):
            self._ids += self._write_batch(batch, submitter)
        for links in batching.batches(self._index.links(), _AT_ONCE):
            findings.add_links({self._id(item): list(map(self._with_id, own)) for item, own in links})
        self._jobs = {
            number: jobs.enqueue(findings.RECHECK, item_id=self._id(number))
            for number in sorted(self._to_recheck)
        }
        transaction.on_commit(self._recheck, robust=True)

    def _write_batch(self, batch: list[_Source], submitter: User | None) -> list[int]:
        filed = inserts.create(
            [
                Item(
                    kind=Item.Kind.SUBMISSION,
                    submitter=submitter,
                    file_hash=source.file_hash,
                    keeps_ids=True,
                    title=source.title,
                    findings=source.findings,
                )
                for source in batch
            ]
        )
        Item.history.bulk_history_create(filed, default_change_reason="Loaded")
        texts = inserts.create([Text(content=source.text) for source in batch])
        made = inserts.create(
            [
                ItemVersion(item_id=item.pk, number=item.version, text_id=text.pk)
                for item, text in zip(filed, texts, strict=True)
            ]
        )
        self._versions.update(version.pk for version in made)
        Rendered.joined([source.rows for source in batch]).insert(
            item.pk for item, source in zip(filed, batch, strict=True) for _ in range(len(source.rows))
        )
        return [item.pk for item in filed]

    def _id(self, number: int) -> int:
        return self._ids[-number - 1] if number < 0 else number

    def _with_id(self, link: StoredFinding) -> StoredFinding:
        return link | {"items": list(map(self._id, link["items"]))}

    def _recheck(self) -> None:
        """Those that may copy what was written meanwhile. On PostgreSQL a filing may have committed just now."""
        self.catch_up()
        for number in sorted(self._to_recheck, reverse=True):
            job = self._jobs.get(number) or jobs.enqueue(findings.RECHECK, item_id=self._id(number))
            jobs.run(job)


@contextmanager
def preparing() -> Iterator[PreparedQueue]:
    with scratch.file() as file:
        # The index is closed with its last user, which may be a hook of the caller's own transaction.
        yield PreparedQueue(scratch.Spool(file), LoadedRows(scratch.database()))

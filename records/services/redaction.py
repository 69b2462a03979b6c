"""The log's part in a redaction: which records and snapshots have the text, and erasing it from them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cache
from typing import Any

import orjson
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from records import queries, services
from records.domain import corrections, redaction
from records.domain.content import Content, RecordJson
from records.domain.errors import Invalid
from records.domain.fields import FIELDS, value_at
from records.domain.phrases import ID_TOKEN, Phrase, Scope, Scrubber
from records.domain.records import Record, Status
from records.infra import batching, jobs
from records.infra.db import vacuum
from records.log import store
from records.log.store import Cause, Writer
from records.models import Document, Job, Revision
from records.models.snapshots import EarlierFile, Export, Snapshot
from records.queries.catalogue import read_catalogue
from records.snapshots import sealing, storage
from records.snapshots.format.archive import Archive

HELD_ERASED_TEXT = "It held text that a redaction has erased."
_MAX_VACUUMED_INLINE = 20_000  # log entries; a larger database is left to a worker
_JOB_DELAY = timedelta(seconds=10)
_OVERLAP = 2**16


def _is_id(token: str) -> bool:
    return Revision.objects.filter(Q(record_id=token) | Q(source_key=token)).exists()


@dataclass
class Search:
    """What is to be erased, and the records that have it among the log's first `size` entries."""

    record: Record
    content: Content
    paths: list[str]
    phrases: list[Phrase]
    anywhere: Scrubber
    near: Scrubber  # for the record's own source, and what was written about it
    holders: set[str]
    size: int = 0

    def catch_up(self) -> None:
        end = store.size()
        for batch in store.stored_batches(self.size, end) if self.anywhere.phrases else ():
            for stored in batch:
                may_have = (
                    stored.body and stored.kind.startswith("record.") and self.anywhere.may_be_in(stored.body)
                )
                if may_have and self.anywhere.is_in(orjson.loads(stored.body or b"")):
                    self.holders.add(stored.stream)
        self.size = end

    def scrubber_for(self, content: Content) -> Scrubber:
        return self.near if content["source"]["key"] == self.record.source["key"] else self.anywhere

    def is_in(self, document: Content) -> bool:
        """Whether a revision shows the text, or a value that a named field is to lose."""
        if self.scrubber_for(document).is_in(document):
            return True
        shares = {
            "observation": document["id"] == self.record.id,
            "profile": document["profile"]["id"] == self.record.profile["id"],
            "source": True,
        }
        return document["source"]["key"] == self.record.source["key"] and any(
            shares[FIELDS[path].owner] and _loses(value_at(document, path), value_at(self.content, path))
            for path in self.paths
        )


def search(
    record: Record,
    changes: Mapping[str, object],
    named: Sequence[str],
    *,
    seen: int,
    waiting: Iterable[Content],
) -> Search:
    """This reads the whole log, so it runs before the log is locked. `waiting` is what others have submitted."""
    content, paths = corrections.changed_content(record.content, changes), redaction.named_paths(changes)
    past = [earlier.content for earlier in queries.records_in(Revision.objects.filter(record_id=record.id))]
    erasure = redaction.erasure_of(past, content, paths, named)
    if not erasure.phrases and content == record.content:
        raise Invalid.at("/changes", "This erases nothing. Give new values for fields, or name the text.")
    record.must_be_at(seen)
    erasure.guessed = _narrowed(erasure.guessed, record, waiting)

    def scrubber(*scopes: Scope) -> Scrubber:
        phrases = [phrase for phrase in erasure.phrases if phrase.reach in scopes]
        finder = Scrubber(phrases)
        rewritten = {
            old: new for old, new in erasure.rewritten.items() if len(old) > 30 and finder.is_in(old)
        }
        return Scrubber(phrases, rewritten, cache(_is_id))

    anywhere, near = scrubber(Scope.EVERYWHERE), scrubber(Scope.EVERYWHERE, Scope.SOURCE)
    found = Search(record, content, paths, erasure.phrases, anywhere, near, set())
    found.catch_up()
    return found


def _narrowed(phrases: list[Phrase], record: Record, waiting: Iterable[Content]) -> list[Phrase]:
    commonness, documents = redaction.Commonness(phrases, record, read_catalogue()), Document.objects.all()
    for first in range(0, store.size(), batching.BATCH):
        if not (doubted := commonness.in_doubt()).phrases:
            break
        for data in documents.filter(since__gte=first, since__lt=first + batching.BATCH).values_list(
            "data", flat=True
        ):
            if doubted.may_be_in(bytes(data)):
                commonness.see(orjson.loads(data))
    for content in waiting if any(phrase.technical for phrase in commonness.in_doubt().phrases) else ():
        commonness.see(content, published=False)
    return list(commonness.phrases.values())


@dataclass
class Plan:
    search: Search
    records: list[tuple[Record, Content]]  # each with its content once the named fields are changed
    snapshots: list[Snapshot]
    earlier_files: list[EarlierFile]
    related_ids: set[str]  # of the record's source and all of its records

    def is_about_it(self, text: str) -> bool:
        return not self.related_ids.isdisjoint(ID_TOKEN.findall(text))


def plan(found: Search) -> Plan:
    found.catch_up()
    key = found.record.source["key"]
    siblings = queries.source_records(key)
    changed = {
        record.id: content for record, content in corrections.spread(found.record, found.content, siblings)
    }

    ids = found.holders | {
        record.id for record in siblings if changed.get(record.id, record.content) != record.content
    }
    ids |= _near_holders(found)
    records = queries.records_by_id(ids)
    made = Plan(
        search=found,
        records=[(records[name], changed.get(name, records[name].content)) for name in sorted(ids)],
        snapshots=_snapshots_showing(ids, found),
        earlier_files=[],
        related_ids={key, *(record.id for record in siblings)},
    )
    offered = EarlierFile.objects.filter(withdrawn_at=None)
    numbers = {snapshot.number for snapshot in made.snapshots}
    return replace(
        made, earlier_files=[row for row in offered if row.number in numbers or _file_has(row, made)]
    )


def _loses(old: Any, new: Any) -> bool:
    if isinstance(old, list):
        return any(entry not in new for entry in old)
    if isinstance(old, dict):
        return not old.items() <= (new or {}).items()
    return old is not None and old != new


def _near_holders(found: Search) -> set[str]:
    revisions = Revision.objects.filter(source_key=found.record.source["key"])
    holders = {record.id for record in queries.records_in(revisions) if found.is_in(record.document())}
    logged = store.read_at(list(revisions.values_list("since", flat=True)))
    return holders | {entry.stream for entry, event in logged if event and found.near.is_in(event.body())}


def _snapshots_showing(record_ids: set[str], found: Search) -> list[Snapshot]:
    spans = []
    for batch in batching.batches(record_ids):
        revisions = Revision.objects.filter(record_id__in=batch, source_key__isnull=False)
        for since, until, data in revisions.values_list("since", "until", "document__data"):
            document: RecordJson = orjson.loads(data)
            # Of a record that is not active, a snapshot has only the id and the reason.
            active = document["status"] == Status.ACTIVE
            if found.is_in(document) if active else found.scrubber_for(document).is_in(document["reason"]):
                spans.append((since, found.size if until is None else until))
    ready = Snapshot.objects.filter(status=Snapshot.Status.READY).order_by("number")
    return [row for row in ready if any(since < row.log_size <= until for since, until in spans)]


def _file_has(row: EarlierFile, made: Plan) -> bool:
    """Another system's format is unknown, so its members are searched as text."""
    near = about = False
    with storage.local_copy(row.file_name) as file:
        archive = Archive(file)
        for name in archive.members:
            tail = name.encode() + b"\n"
            for chunk in archive.chunks(name):
                text, tail = (tail + chunk).decode(errors="replace"), chunk[-_OVERLAP:]
                if made.search.anywhere.is_in(text):
                    return True
                near, about = near or made.search.near.is_in(text), about or made.is_about_it(text)
    return near and about


def apply(log: Writer, made: Plan, reason: str, cause: Cause) -> None:
    changes = [
        (record, redaction.redact(record, content, made.search.scrubber_for(content), reason))
        for record, content in made.records
    ]
    services.change(log, changes, cause)
    sealing.withdraw(log, [row.number for row in made.snapshots], HELD_ERASED_TEXT, cause)
    EarlierFile.objects.filter(number__in=[row.number for row in made.earlier_files]).update(
        withdrawn_at=timezone.now()
    )
    Export.objects.all().delete()
    job = jobs.enqueue("records.clear_erased", delay=_JOB_DELAY)
    transaction.on_commit(lambda: _clear_now(job), robust=True)


def _clear_now(job: Job) -> None:
    if store.size() > _MAX_VACUUMED_INLINE:
        storage.delete_unused()
    else:
        clear_erased()
        job.delete()


def clear_erased() -> None:
    """What follows the commit. It needs none of the erased text, so it can be left to a job."""
    storage.delete_unused()
    vacuum.run()

"""Reading what the log says of collections. A `size` is a log size; None is now."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import orjson
from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from records.domain.collections import CollectionFacts, Mark, Origin, Subject, Upstream, stated_for
from records.domain.records import Record
from records.infra.cached_queries import cached_query
from records.infra.transactions import consistent_reads
from records.log.appended import COLLECTION, Appended
from records.models import CollectionRevision, Revision
from records.projections import page_lookups
from records.queries.cache import cache_until, cache_until_logged

_Counts: TypeAlias = dict[str, dict[str, int]]
NOTHING = dict.fromkeys(("records", "sources", *(state.value for state in Upstream)), 0)


class CollectedSource(NamedTuple):
    collection: str
    origin: Origin


def _made(subject: Subject, size: int | None) -> QuerySet[CollectionRevision]:
    rows = CollectionRevision.objects.filter(subject=subject.value)
    return rows if size is None else rows.filter(since__lt=size)


def held_at(subject: Subject, size: int | None = None) -> QuerySet[CollectionRevision]:
    made = _made(subject, size)
    return made.filter(~Exists(made.filter(name=OuterRef("name"), revision=OuterRef("revision") + 1)))


def latest(subject: Subject, names: Iterable[str], size: int | None = None) -> dict[str, CollectionRevision]:
    """By name, of those that have an entry."""
    rows = page_lookups.collection_rows_about(subject.value, set(names))
    return {row.name: row for row in rows if size is None or row.since < size}


@cache_until_logged(COLLECTION, maxsize=4)
def listed(size: int | None = None) -> dict[str, CollectionFacts]:
    """By key. Where a redaction has erased what one said at that size, its facts are unknown."""
    erased = CollectionFacts(title=None, repository=None, licence=None, credit=None, revision=None)
    rows = held_at(Subject.COLLECTION, size).order_by("name")
    return {row.name: orjson.loads(row.about) if row.about else erased for row in rows}


def _collected(row: CollectionRevision) -> CollectedSource:
    erased = Origin(file_key=row.name, revision=None, stated=[])
    return CollectedSource(row.collection, orjson.loads(row.about) if row.about else erased)


def origins(source_keys: Iterable[str], size: int | None = None) -> dict[str, CollectedSource]:
    """By key, of those sources that a collection gave."""
    return {key: _collected(row) for key, row in latest(Subject.SOURCE, source_keys, size).items()}


def all_origins(size: int | None = None) -> Iterator[tuple[str, CollectedSource]]:
    rows = held_at(Subject.SOURCE, size).order_by("name")
    return ((row.name, _collected(row)) for row in rows.iterator())


def sources_of_file(file_key: str) -> list[str]:
    """Oldest first."""
    rows = _made(Subject.SOURCE, None).filter(link=file_key).order_by("since")
    return list(dict.fromkeys(rows.values_list("name", flat=True)))


def _mark(row: CollectionRevision) -> Mark:
    return Mark(Upstream(row.upstream or Upstream.CURRENT), row.link)


def marks(record_ids: Iterable[str], size: int | None = None) -> dict[str, Mark]:
    """By id, of those records that are superseded or removed upstream."""
    found = latest(Subject.RECORD, record_ids, size)
    return {name: _mark(row) for name, row in found.items() if row.upstream != Upstream.CURRENT}


def _marked(size: int | None) -> QuerySet[CollectionRevision]:
    return held_at(Subject.RECORD, size).exclude(upstream=Upstream.CURRENT.value)


def all_marks(size: int | None = None) -> dict[str, Mark]:
    return {row.name: _mark(row) for row in _marked(size).order_by("name")}


@cache_until_logged(COLLECTION, maxsize=16)
def any_marked(size: int | None = None) -> bool:
    return _marked(size).exists()


@cached_query
def _linking_to(record_id: str, size: int | None) -> QuerySet[CollectionRevision, str]:
    return held_at(Subject.RECORD, size).filter(link=record_id).values_list("name", flat=True)


def superseded_by(record_id: str, size: int | None = None) -> list[str]:
    """The records that this one supersedes."""
    return _linking_to(record_id, size)


class Lineage(NamedTuple):
    collection: str | None = None
    revision: str | None = None
    state: Upstream = Upstream.CURRENT
    superseded_by: str | None = None
    supersedes: Sequence[str] = ()
    stated: Sequence[str] = ()


def lineage(record: Record) -> Lineage:
    if (found := origins([key := record.source["key"]]).get(key)) is None:
        return Lineage()
    mark, stated = marks([record.id]).get(record.id, Mark()), stated_for(found.origin, record.id)
    return Lineage(found.collection, found.origin["revision"], *mark, superseded_by(record.id), stated)


def _among(column: str, rows: QuerySet[CollectionRevision, Any], *, leading: bool) -> Q:
    """To lead a query, all the rows are read. Otherwise each revision is looked up among them."""
    return (
        Q(**{f"{column}__in": rows.values("name")})
        if leading
        else Q(Exists(rows.filter(name=OuterRef(column))))
    )


def members(keys: Iterable[str], size: int | None = None) -> QuerySet[CollectionRevision, tuple[str]]:
    """The keys of their sources, some more than once."""
    return _made(Subject.SOURCE, size).filter(collection__in=list(keys)).values_list("name")


def in_collections(keys: Iterable[str], size: int | None = None, *, leading: bool = True) -> Q:
    """A condition on `Revision`. A source never changes its collection."""
    return _among("source_key", members(keys, size), leading=leading)


def upstream_is(states: Iterable[str], size: int | None = None, *, leading: bool = True) -> Q:
    """A condition on `Revision`."""
    wanted = {str(state) for state in states}
    if Upstream.CURRENT not in wanted:
        return _among("record_id", _marked(size).filter(upstream__in=wanted), leading=leading)
    return ~_among("record_id", _marked(size).exclude(upstream__in=wanted), leading=False)


def _changes_counts(appended: Appended) -> bool:
    return COLLECTION in appended.subjects or bool(origins(appended.source_keys))


@cache_until(_changes_counts, 1)
def counts() -> _Counts:
    """By key, each one's active records by their state upstream, and the sources that hold them."""
    with consistent_reads():
        return _counted()


def _counted() -> _Counts:
    members = dict(_made(Subject.SOURCE, None).values_list("name", "collection"))
    collected = (
        Revision.objects.at().active().filter(source_key__in=_made(Subject.SOURCE, None).values("name"))
    )
    found = {key: dict(NOTHING) for key in set(members.values())}
    for source_key, records in collected.values_list("source_key").annotate(Count("since")):
        for name, count in (("records", records), ("sources", 1), (Upstream.CURRENT, records)):
            found[members[source_key]][name] += count
    active = Revision.objects.at().active().filter(record_id=OuterRef("name"))
    for key, state, count in (
        _marked(None).filter(Exists(active)).values_list("collection", "upstream").annotate(Count("since"))
    ):
        found[key][state] += count
        found[key][Upstream.CURRENT] -= count
    return found

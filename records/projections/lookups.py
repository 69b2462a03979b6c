"""Reading the projected revisions, where the ORM is too slow or cannot write the query."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import Any, Literal

import orjson
from django.db.models import Count, Min, QuerySet

from records.domain.content import RecordJson
from records.domain.records import NO_STANDING, Record, Standing
from records.infra import batching
from records.infra.db import sql
from records.models import Revision
from records.proofs.entries import Entry

_NAMES = "hardware, edition, system, model, runtime, tags"


def record_from(document: bytes | memoryview, standing: str | None) -> Record:
    return Record.from_document(
        orjson.loads(document), Standing.from_json(orjson.loads(standing)) if standing else NO_STANDING
    )


def states_at(record_ids: Collection[str], size: int | None = None, prefix: str = "") -> dict[str, Record]:
    """Records by id, as they stood at a log size; by default, now."""
    held = "r.until IS NULL" if size is None else "r.since < %s AND (r.until IS NULL OR r.until >= %s)"
    states: dict[str, Record] = {}
    shared: dict[Hashable, Any] = {}
    for batch in batching.batches(record_ids):
        rows = sql.select(
            f"SELECT r.record_id, d.data, r.standing FROM {prefix}record_revision r "
            f"JOIN {prefix}record_document d ON d.since = r.since "
            f"WHERE r.record_id IN ({sql.marks(len(batch))}) AND {held}",
            [*batch, *([] if size is None else [size, size])],
        )
        states |= {name: _sharing(record_from(data, standing), shared) for name, data, standing in rows}
    return states


def _sharing(record: Record, shared: dict[Hashable, Any]) -> Record:
    """Many records have one source and one profile, which are most of a record's memory."""
    content, key = record.content, record.source["key"]
    if (source := shared.setdefault(key, content["source"])) == content["source"]:
        content["source"] = source
    if (profile := shared.setdefault((key, record.profile["id"]), content["profile"])) == content["profile"]:
        content["profile"] = profile
    return record


def states_before(run: Sequence[Entry], prefix: str = "") -> dict[str, Record]:
    """The records that a run of entries builds on."""
    return states_at({entry.stream for entry in run if entry.revision > 1}, run[0].position, prefix)


def revisions_at(positions: Sequence[int]) -> list[Record]:
    found: dict[int, Record] = {}
    for batch in batching.batches(positions):
        rows = sql.select(
            "SELECT r.since, d.data, r.standing FROM record_revision r "
            f"JOIN record_document d ON d.since = r.since WHERE r.since IN ({sql.marks(len(batch))})",
            batch,
        )
        found |= {since: record_from(document, standing) for since, document, standing in rows}
    return [found[position] for position in positions if position in found]


def contents_at(positions: Sequence[int]) -> list[tuple[int, RecordJson]]:
    """Each position of one batch with its document, in no order."""
    query = f"SELECT since, data FROM record_document WHERE since IN ({sql.marks(len(positions))})"
    return [(since, orjson.loads(data)) for since, data in sql.select(query, positions)]


def with_documents(page: sql.Query) -> list[tuple[Any, ...]]:
    """For a query of `record_id` and `since`. Joined inside it, SQLite may read a document for every match."""
    return sql.select(
        f"SELECT p.record_id, d.data FROM ({page[0]}) p JOIN record_document d ON d.since = p.since ORDER BY 1",
        page[1],
    )


def counted_by(
    columns: Sequence[str], chosen: QuerySet[Revision], apart: Sequence[str] = ()
) -> list[tuple[Any, ...]]:
    """Some facet columns of each combination, and then its number of revisions. One number sorts faster than all.

    `apart` are further columns to group by.
    """
    groups = sql.compiled(chosen.values("combination", *apart).annotate(one=Min("since"), members=Count("*")))
    if groups is None:
        return []
    named = ", ".join(f"r.{column}" for column in columns)
    return sql.select(
        f"SELECT {named}, g.members FROM ({groups[0]}) g JOIN record_revision r ON r.since = g.one", groups[1]
    )


def names_replaced(start: int) -> list[tuple[str | None, ...]]:
    """Hardware, edition, system, model, runtime and tags, of the revisions replaced from a log size on."""
    return sql.select(f"SELECT DISTINCT {_NAMES} FROM record_revision WHERE until >= %s", [start])


def in_use(column: Literal["record_id", "source_key"], values: Iterable[str]) -> set[str]:
    """Those of the values that some revision has."""
    condition, listed = sql.among(column, values)
    return {
        value for (value,) in sql.select(f"SELECT {column} FROM record_revision WHERE {condition}", [listed])
    }

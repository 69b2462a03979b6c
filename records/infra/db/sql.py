"""Raw SQL, for the queries that the ORM cannot write or that bulk work repeats too often for it.

Every statement goes through Django's cursor, so that query counts, logs and wrappers see it.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import orjson
from django.core.exceptions import EmptyResultSet
from django.db import connection, transaction
from django.db.models import BooleanField, F, Func, Model, Q, QuerySet
from django.db.models.expressions import RawSQL

from records.infra import batching

Query: TypeAlias = tuple[str, Sequence[Any]]
_BULK_CACHE_MEGABYTES = 48


def select(query: str, params: Sequence[Any] | None = None) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(query, params)
        rows: list[tuple[Any, ...]] = cursor.fetchall()
    return rows


def execute(statement: str, params: Sequence[Any] | None = None) -> None:
    with connection.cursor() as cursor:
        cursor.execute(statement, params)


def execute_many(statement: str, rows: Sequence[Sequence[Any]]) -> None:
    if len(rows) == 1:  # psycopg's `executemany` costs more round trips
        execute(statement, rows[0])
    elif rows:
        with connection.cursor() as cursor:
            cursor.executemany(statement, rows)


def delete_by_key(model: type[Model], keys: Sequence[int]) -> None:
    """The ORM would first make an instance of each. The caller sees to the rows that refer to these."""
    execute(f"DELETE FROM {model._meta.db_table} WHERE id IN ({marks(len(keys))})", keys)


def compiled(values: "QuerySet[Any, Any]") -> Query | None:
    """None if nothing can match."""
    try:
        return values.query.sql_with_params()
    except EmptyResultSet:
        return None


def rows_of(values: "QuerySet[Any, Any]") -> list[tuple[Any, ...]]:
    """As the database gives them, which for thousands of rows is quicker than through the ORM."""
    return select(*query) if (query := compiled(values)) else []


def among(column: str, values: Iterable[str]) -> tuple[str, Any]:
    """A condition and its one parameter. Given a long list of parameters, SQLite may scan the table instead."""
    if connection.vendor == "postgresql":
        listed = "jsonb_array_elements_text(%s::jsonb)"
        return f"{column} = ANY(ARRAY(SELECT {listed}))", orjson.dumps(list(values)).decode()
    return f"{column} IN (SELECT value FROM json_each(%s))", orjson.dumps(list(values)).decode()


def text_among(column: str, values: Iterable[str]) -> Q:
    """`among`, for the ORM, in a query of one table."""
    condition, listed = among(column, values)
    return Q(RawSQL(condition, [listed], output_field=BooleanField()))


def number_among(column: str, numbers: Collection[int]) -> Q:
    """The numbers are written into the SQL, because there may be more of them than a query can have parameters."""
    if not numbers:
        return Q(pk__in=[])
    listed = ", ".join(f"{number:d}" for number in sorted(numbers))
    return Q(Func(F(column), template=f"%(expressions)s IN ({listed})", output_field=BooleanField()))


def set_page_cache(megabytes: int) -> None:
    """Of this connection, on SQLite."""
    if connection.vendor == "sqlite":
        execute(f"PRAGMA cache_size = {-1000 * megabytes:d}")


@contextmanager
def large_page_cache() -> Iterator[None]:
    """For a bulk append on SQLite, which would otherwise write each page of an index several times."""
    if connection.vendor != "sqlite":
        yield
        return
    [(before,)] = select("PRAGMA cache_size")
    set_page_cache(_BULK_CACHE_MEGABYTES)
    try:
        yield
    finally:
        if not connection.needs_rollback:
            execute(f"PRAGMA cache_size = {before:d}")


def keep_documents_inline() -> None:
    """A record is just over the size at which PostgreSQL compresses a row, which costs more than it saves."""
    if connection.vendor == "postgresql":
        for table in ("log_body", "record_document"):
            execute(f"ALTER TABLE IF EXISTS {table} SET (toast_tuple_target = 8160)")


def compress_quickly() -> None:
    """For this transaction's long values, where PostgreSQL has LZ4. Its default takes several times as long."""
    if connection.vendor == "postgresql":
        execute(
            "SELECT set_config(name, 'lz4', true) FROM pg_settings "
            "WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)"
        )


def refresh_statistics() -> None:
    """Without statistics, either database may pick the wrong index for a filter."""
    for table in ("record_revision", "record_document", "record_combination", "record_value", "record_word"):
        for statement in statements_to_analyse(table):
            with transaction.atomic():
                execute(statement)


def statements_to_analyse(table: str) -> list[str]:
    """SQLite holds its write lock for each, so there each index has its own."""
    listed = "SELECT name FROM sqlite_master WHERE type = 'index' AND tbl_name = %s"
    indexes = [name for (name,) in select(listed, [table])] if connection.vendor == "sqlite" else []
    return [f"ANALYZE {name}" for name in indexes or [table]]


def stream(query: str) -> Iterator[list[tuple[Any, ...]]]:
    with connection.chunked_cursor() as cursor:
        cursor.execute(query)
        while rows := cursor.fetchmany(10 * batching.BATCH):
            yield rows


def marks(count: int) -> str:
    return ", ".join(["%s"] * count)


def blob(column: str) -> str:
    """SQLite stores whatever it is given, and a value edited by hand may have become text."""
    return f"CAST({column} AS BLOB)" if connection.vendor == "sqlite" else column


def for_update() -> str:
    """SQLite has no row locks; there, the IMMEDIATE transaction does the job."""
    return " FOR UPDATE" if connection.vendor == "postgresql" else ""

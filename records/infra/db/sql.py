"""The store's raw SQL, for the paths where model instances cost more than the database does."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import orjson
import psycopg
from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import QuerySet
from psycopg.pq import TransactionStatus

from records.infra import batching
from records.infra.db import backlog

Query: TypeAlias = tuple[str, Sequence[Any]]


@contextmanager
def driver_connection(*, caught_up: bool = True) -> Iterator[Any]:
    """The driver's own connection, inside Django's transaction. Django's cursor costs more than these queries."""
    if caught_up and (behind := backlog.current.get()):
        behind.wait()
    database = connections[DEFAULT_DB_ALIAS]
    database.close_if_health_check_failed()
    if database.connection is None:
        database.ensure_connection()
    database.validate_no_broken_transaction()
    with database.wrap_database_errors:
        yield database.connection


def write(statement: Callable[[Any], object]) -> None:
    with driver_connection(caught_up=False) as driver:
        if behind := backlog.current.get():
            behind.add(lambda: statement(driver))
        else:
            statement(driver)


def _run(driver: Any, statement: str, params: Sequence[Any], *, prepare: bool) -> Any:
    if isinstance(driver, sqlite3.Connection):
        return driver.execute(statement.replace("%s", "?"), params)
    driver.prepare_threshold = 5  # Django turns preparing off; its own cursors never prepare anyway
    # Binary results spare decoding every hash and body from hex.
    return psycopg.Cursor(driver).execute(statement, params or None, binary=True, prepare=prepare)


def select(query: str, params: Sequence[Any] = (), *, prepare: bool = False) -> list[tuple[Any, ...]]:
    """`prepare` is for a frequent query whose best plan is the same for any parameters."""
    with driver_connection() as driver:
        rows: list[tuple[Any, ...]] = _run(driver, query, params, prepare=prepare).fetchall()
    return rows


def compiled(values: "QuerySet[Any, Any]") -> Query | None:
    """None if nothing can match."""
    try:
        return values.query.sql_with_params()
    except EmptyResultSet:
        return None


def rows_of(values: "QuerySet[Any, Any]") -> list[tuple[Any, ...]]:
    """Run a `values_list` whose columns need no conversion."""
    query = compiled(values)
    return select(*query) if query else []


def execute(statement: str, params: Sequence[Any] | None = None) -> None:
    write(lambda driver: _run(driver, statement, params or (), prepare=bool(params)))


def execute_many(statement: str, rows: Sequence[Sequence[Any]]) -> None:
    if len(rows) == 1:
        execute(statement, rows[0])
    elif rows and connection.vendor == "sqlite":
        write(lambda driver: driver.executemany(statement.replace("%s", "?"), rows))
    elif rows:
        write(lambda driver: psycopg.Cursor(driver).executemany(statement, rows))


def among(column: str, values: Iterable[str]) -> tuple[str, Any]:
    """A condition and its one parameter. Given a long list of parameters, SQLite may scan the table instead."""
    if connection.vendor == "postgresql":
        listed = "jsonb_array_elements_text(%s::jsonb)"
        return f"{column} = ANY(ARRAY(SELECT {listed}))", orjson.dumps(list(values)).decode()
    return f"{column} IN (SELECT value FROM json_each(%s))", orjson.dumps(list(values)).decode()


def keep_documents_inline() -> None:
    """A record is just over the size at which PostgreSQL compresses a row, which costs more than it saves."""
    if connection.vendor == "postgresql":
        for table in ("log_body", "record_document"):
            execute(f"ALTER TABLE IF EXISTS {table} SET (toast_tuple_target = 8160)")


def refresh_statistics() -> None:
    """Without statistics, either database may pick the wrong index for a filter."""
    for table in ("record_revision", "record_document", "record_combination", "record_value", "record_word"):
        execute(f"ANALYZE {table}")


def stream(query: str) -> Iterator[list[tuple[Any, ...]]]:
    with connection.chunked_cursor() as cursor:
        cursor.execute(query)
        while rows := cursor.fetchmany(10 * batching.BATCH):
            yield rows


@contextmanager
def consistent_reads() -> Iterator[None]:
    """Several reads of one moment, without holding up writers as `atomic` would on SQLite."""
    with driver_connection() as driver:
        on_sqlite = isinstance(driver, sqlite3.Connection)
        begun = (
            driver.in_transaction if on_sqlite else driver.info.transaction_status != TransactionStatus.IDLE
        )
    if begun or connection.in_atomic_block:
        yield
        return
    execute("BEGIN DEFERRED" if on_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ")
    try:
        yield
    finally:
        execute("COMMIT")  # after a ROLLBACK, psycopg forgets its prepared statements


def marks(count: int) -> str:
    return ", ".join(["%s"] * count)


def blob(column: str) -> str:
    """SQLite stores whatever it is given, and a value edited by hand may have become text."""
    return f"CAST({column} AS BLOB)" if connection.vendor == "sqlite" else column


def for_update() -> str:
    """SQLite has no row locks; there, the IMMEDIATE transaction does the job."""
    return " FOR UPDATE" if connection.vendor == "postgresql" else ""

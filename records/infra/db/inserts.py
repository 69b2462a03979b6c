"""Inserting any number of rows in the way that is quickest on each database."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple

from django.db import connection

from records.infra import batching
from records.infra.db import backlog, sql

_FEW, _AT_ONCE = 20, 100


class Table(NamedTuple):
    """A table's name, and its columns with their PostgreSQL types. The first `key` columns identify a row."""

    name: str
    columns: dict[str, str]
    key: int = 1


def _insert_at_once(target: str, rows: Sequence[Sequence[Any]], otherwise: str = "") -> None:
    """For SQLite: many rows to a statement, which it runs without the GIL. It keeps each length's statement."""
    row, whole = f"({sql.marks(len(rows[0]))})", len(rows) - len(rows) % _AT_ONCE
    for part, length in ((rows[:whole], _AT_ONCE), (rows[whole:], 1)):
        # OR FAIL spares a journal for the statement. The transaction is what gets undone.
        sql.execute_many(
            f"INSERT OR FAIL INTO {target} VALUES {', '.join([row] * length)} {otherwise}",
            [list(chain.from_iterable(batch)) for batch in batching.batches(part, length)],
        )


def insert(table: Table, rows: Sequence[Sequence[Any]]) -> None:
    target = f"{table.name} ({', '.join(table.columns)})"

    def copy(driver: Any) -> None:
        with driver.cursor().copy(f"COPY {target} FROM STDIN (FORMAT BINARY)") as stream:
            stream.set_types(list(table.columns.values()))
            for row in rows:
                stream.write_row(row)

    if len(rows) < _FEW:
        sql.execute_many(f"INSERT INTO {target} VALUES ({sql.marks(len(table.columns))})", rows)
    elif connection.vendor == "postgresql":
        sql.write(copy)
    else:
        _insert_at_once(target, rows)


def add_counts(table: Table, changes: Mapping[tuple[Any, ...], int]) -> None:
    """Add to the `records` column of each row, making the rows that are new and deleting those that reach zero."""
    if not changes:
        return
    key = list(table.columns)[: table.key]
    target = f"{table.name} ({', '.join(table.columns)}, records)"
    merge = f"ON CONFLICT ({', '.join(key)}) DO UPDATE SET records = {table.name}.records + excluded.records"
    rows = [(*row, change) for row, change in changes.items()]
    if len(rows) < _FEW:
        sql.execute_many(f"INSERT INTO {target} VALUES ({sql.marks(len(rows[0]))}) {merge}", rows)
    elif connection.vendor == "postgresql":
        arrays = ", ".join(f"%b::{kind}[]" for kind in (*table.columns.values(), "int8"))
        sql.execute(
            f"INSERT INTO {target} SELECT * FROM unnest({arrays}) {merge}",
            [list(column) for column in zip(*rows, strict=True)],
        )
    else:
        _insert_at_once(target, sorted(rows, key=itemgetter(*range(table.key))), merge)
    emptied = f"DELETE FROM {table.name} WHERE records = 0 AND {' AND '.join(f'{name} = %s' for name in key)}"
    sql.execute_many(emptied, [row[: table.key] for row in rows if row[-1] < 0])


@contextmanager
def together(rows: int) -> Iterator[None]:
    """Send the writes of a few rows in one round trip. Many rows go by COPY, which cannot share one."""
    if rows >= _FEW or connection.vendor != "postgresql" or backlog.current.get():
        yield
        return
    with sql.driver_connection() as driver, driver.pipeline():
        yield


@contextmanager
def indexing_afterwards(table: str, *, besides: str) -> Iterator[None]:
    """Sorting an index once is quicker than inserting all over it. On PostgreSQL this would lock readers out."""
    named = "SELECT name, sql FROM sqlite_master WHERE type = 'index' AND tbl_name = %s AND sql NOT NULL"
    indexes = dict(sql.select(named, [table])) if connection.vendor == "sqlite" else {}
    indexes.pop(besides, None)
    for name in indexes:
        sql.execute(f"DROP INDEX {connection.ops.quote_name(name)}")
    yield  # after an error, undoing the transaction brings them back
    for definition in indexes.values():
        sql.execute(definition)

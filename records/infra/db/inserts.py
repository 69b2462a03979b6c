"""Inserting many rows without making model instances: by COPY on PostgreSQL, by executemany on SQLite."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from operator import itemgetter
from typing import Any, NamedTuple, Self, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections, models

from records.infra.db import sql

M = TypeVar("M", bound=models.Model)
_FEW = 20  # rows, below which a plain INSERT is quicker


class Table(NamedTuple):
    """The columns of a model that we write, in the order of a row's cells. The primary key comes first."""

    model: type[models.Model]
    columns: tuple[str, ...]
    prefix: str = ""  # of a copy of the table

    @classmethod
    def of(cls, model: type[models.Model], *, besides: Sequence[str] = ()) -> Self:
        fields = dict.fromkeys([*model._meta.pk_fields, *model._meta.concrete_fields])
        return cls(model, tuple(field.name for field in fields if field.name not in besides))

    @property
    def name(self) -> str:
        return self.prefix + self.model._meta.db_table

    def under(self, prefix: str) -> Self:
        return self._replace(prefix=prefix)

    def types(self) -> list[str]:
        types = {field.name: str(field.db_type(connection)) for field in self.model._meta.concrete_fields}
        return [types[column] for column in self.columns]


def insert(table: Table, rows: Sequence[Sequence[Any]]) -> None:
    if rows:
        _insert(f"{table.name} ({', '.join(table.columns)})", rows, table)


def create(instances: Sequence[M]) -> Sequence[M]:
    """As `bulk_create`, which on PostgreSQL sends arrays, whose quotes the driver escapes one by one."""
    if not instances:
        return instances
    model = type(instances[0])
    if connection.vendor != "postgresql":
        return model._default_manager.bulk_create(instances)
    reserving = "SELECT nextval(pg_get_serial_sequence(%s, 'id')) FROM generate_series(1, %s)"
    keys = sorted(key for (key,) in sql.select(reserving, [model._meta.db_table, len(instances)]))
    Rendered(model, instances, later="id").insert(keys)
    for instance, key in zip(instances, keys, strict=True):
        instance.pk = key
    return instances


def _listing(before: str, rows: Sequence[Sequence[Any]], after: str = "") -> sql.Query:
    """One statement for a few rows."""
    listed = ", ".join([f"({sql.marks(len(rows[0]))})"] * len(rows))
    return f"{before} VALUES {listed} {after}", [cell for row in rows for cell in row]


def _insert(target: str, rows: Sequence[Sequence[Any]], typed_as: Table | None) -> None:
    if connection.vendor != "postgresql":
        sql.execute_many(f"INSERT INTO {target} VALUES ({sql.marks(len(rows[0]))})", rows)
        return
    if len(rows) < _FEW:
        sql.execute(*_listing(f"INSERT INTO {target}", rows))
        return
    statement = f"COPY {target} FROM STDIN{' (FORMAT BINARY)' if typed_as else ''}"
    with connection.cursor() as cursor, connection.wrap_database_errors, cursor.copy(statement) as copying:
        if typed_as:
            copying.set_types(typed_as.types())
        for row in rows:
            copying.write_row(row)


class Rendered:
    """Unsaved instances as rows, so that inserting them later takes no work of the ORM's. No signal is sent."""

    def __init__(self, model: type[models.Model], instances: Iterable[models.Model], *, later: str) -> None:
        """`later` is a key that is not known yet."""
        database, fields = connections[DEFAULT_DB_ALIAS], model._meta.concrete_fields
        known = [field for field in fields if field is not model._meta.auto_field and field.name != later]
        columns = [field.column for field in (*known, *(field for field in fields if field.name == later))]
        self._target = f"{model._meta.db_table} ({', '.join(map(database.ops.quote_name, columns))})"
        self._rows = [
            [field.get_db_prep_save(getattr(instance, field.attname), database) for field in known]
            for instance in instances
        ]

    @staticmethod
    def joined(parts: Sequence["Rendered"]) -> "Rendered":
        """Of one model."""
        whole = copy(parts[0])
        whole._rows = [row for part in parts for row in part._rows]
        return whole

    def __len__(self) -> int:
        return len(self._rows)

    def insert(self, keys: int | Iterable[int]) -> None:
        """With one value of that key for all, or one for each."""
        each = [keys] * len(self) if isinstance(keys, int) else keys
        rows = [(*row, key) for row, key in zip(self._rows, each, strict=True)]
        if rows:
            _insert(self._target, rows, None)


def add_counts(table: Table, changes: Mapping[tuple[Any, ...], int]) -> None:
    """Add to the `records` column of each row, making the rows that are new and deleting those that reach zero."""
    add_count_rows(table, count_rows(table, changes))


def count_rows(table: Table, changes: Mapping[tuple[Any, ...], int]) -> list[tuple[Any, ...]]:
    """In the order of the key, so that each page of its index is written once."""
    key = itemgetter(*range(len(table.model._meta.pk_fields)))
    return sorted(((*row, change) for row, change in changes.items()), key=key)


def add_count_rows(table: Table, rows: Sequence[tuple[Any, ...]]) -> None:
    key = table.columns[: len(table.model._meta.pk_fields)]
    target = f"{table.name} ({', '.join(table.columns)}, records)"
    merge = f"ON CONFLICT ({', '.join(key)}) DO UPDATE SET records = {table.name}.records + excluded.records"
    lowered = [row[: len(key)] for row in rows if row[-1] < 0]
    if lowered and len(rows) < _FEW:  # few reach zero, so asking which did mostly spares the DELETE
        totals = sql.select(
            *_listing(f"INSERT INTO {target}", rows, f"{merge} RETURNING {', '.join(key)}, records")
        )
        lowered = [row[:-1] for row in totals if not row[-1]]
    elif connection.vendor != "postgresql":
        sql.execute_many(f"INSERT INTO {target} VALUES ({sql.marks(len(table.columns) + 1)}) {merge}", rows)
    elif len(rows) >= _FEW:
        arrays = ", ".join(f"%s::{kind}[]" for kind in (*table.types(), "bigint"))
        columns = [list(column) for column in zip(*rows, strict=True)]
        sql.execute(f"INSERT INTO {target} SELECT * FROM unnest({arrays}) {merge}", columns)
    elif rows:
        sql.execute(*_listing(f"INSERT INTO {target}", rows, merge))
    emptied = f"DELETE FROM {table.name} WHERE records = 0 AND {' AND '.join(f'{name} = %s' for name in key)}"
    sql.execute_many(emptied, lowered)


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

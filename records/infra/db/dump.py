"""Whole tables out of one database and into another, for any model, in a form that neither one owns."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import orjson
from django.apps.registry import Apps
from django.core.management.color import no_style
from django.db import connection, models, transaction

from records.infra.db import sql

Model: TypeAlias = type[models.Model]
Column: TypeAlias = "models.Field[Any, Any]"
Convert: TypeAlias = Callable[[Any], Any]
_PLAIN = (models.IntegerField, models.CharField, models.TextField, models.BooleanField)


def stored_models(apps: Apps) -> dict[str, Model]:
    found = apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in found if model._meta.managed and not model._meta.proxy}


def columns(model: Model) -> list[Column]:
    return [field for field in model._meta.local_fields if field.concrete and not field.generated]


@contextmanager
def migration_transaction() -> Iterator[None]:
    """A transaction that may hold migrations. SQLite can lift its foreign keys for them only beforehand."""
    with connection.constraint_checks_disabled(), transaction.atomic(durable=True):
        yield
        connection.check_constraints()


def check_deferred_constraints() -> None:
    """PostgreSQL alters no table whose rows still have checks deferred."""
    if connection.vendor == "postgresql":
        connection.check_constraints()


def _typed(field: Column) -> Column:
    return _typed(field.target_field) if isinstance(field, models.ForeignKey) else field


def _encoder(field: Column) -> Convert | None:
    if isinstance(field, models.BinaryField):
        return _from_bytes
    if isinstance(field, models.JSONField):
        return json.dumps
    return None if isinstance(field, _PLAIN) else str


def _from_bytes(value: bytes) -> str | list[str]:
    """Most are JSON documents, which compress far better as text than in hex."""
    try:
        return bytes(value).decode()
    except UnicodeDecodeError:
        return [value.hex()]


def _decoder(field: Column) -> Convert | None:
    if isinstance(field, models.BinaryField):
        return lambda value: value.encode() if isinstance(value, str) else bytes.fromhex(value[0])
    if isinstance(field, (*_PLAIN, models.JSONField)):
        return None
    return lambda value: field.get_db_prep_save(field.to_python(value), connection)


def _converted(rows: Iterable[Sequence[Any]], converters: Iterable[Convert | None]) -> Iterator[list[Any]]:
    needed = [(place, convert) for place, convert in enumerate(converters) if convert]
    for row in map(list, rows):
        for place, convert in needed:
            if row[place] is not None:
                row[place] = convert(row[place])
        yield row


def dump(model: Model) -> Iterator[bytes]:
    """A JSON list for each row, a line each."""
    fields = columns(model)
    rows = model._base_manager.order_by("pk").values_list(*(field.attname for field in fields)).iterator(200)
    for row in _converted(rows, (_encoder(_typed(field)) for field in fields)):
        yield orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE)


def replace(model: Model, names: Sequence[str], lines: Iterable[bytes]) -> None:
    """Make a new table hold just these rows. No `save()` runs, so no time or history is written anew."""
    quote, fields = connection.ops.quote_name, {field.column: _typed(field) for field in columns(model)}
    rows = _converted(map(orjson.loads, lines), [_decoder(fields[name]) for name in names])
    target = f"{quote(model._meta.db_table)} ({', '.join(map(quote, names))})"
    sql.execute(f"DELETE FROM {quote(model._meta.db_table)}")  # a migration may have added rows
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            cursor.executemany(f"INSERT INTO {target} VALUES ({sql.marks(len(names))})", rows)  # type: ignore[arg-type]
    for statement in connection.ops.sequence_reset_sql(no_style(), [model]):
        sql.execute(statement)


def analyse() -> None:
    """Without statistics, PostgreSQL plans for the new tables as if they were empty."""
    if connection.vendor == "postgresql":
        sql.execute("ANALYZE")

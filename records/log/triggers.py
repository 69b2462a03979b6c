"""Triggers by which the database itself keeps a table append-only."""

from collections.abc import Iterable

from django.db import connections

# A redaction deletes bodies, so that table allows DELETE; `verify` checks that each deletion was logged.
APPEND_ONLY = ("UPDATE", "DELETE")
LOG_TABLES = {"log_entry": APPEND_ONLY, "log_body": ("UPDATE",)}

_REFUSE = """
CREATE OR REPLACE FUNCTION refuse_rewrite() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION '% is append-only', TG_TABLE_NAME USING ERRCODE = 'integrity_constraint_violation';
END $$"""


def _statements(vendor: str, table: str, operations: Iterable[str]) -> list[str]:
    if vendor == "postgresql":
        return [
            _REFUSE,
            f"CREATE OR REPLACE TRIGGER {table}_guard BEFORE {' OR '.join([*operations, 'TRUNCATE'])} "
            f"ON {table} FOR EACH STATEMENT EXECUTE FUNCTION refuse_rewrite()",
        ]
    refuse = f"BEGIN SELECT RAISE(ABORT, '{table} is append-only'); END"
    return [
        f"CREATE TRIGGER IF NOT EXISTS {table}_no_{operation.lower()} BEFORE {operation} ON {table} {refuse}"
        for operation in operations
    ]


def install(tables: dict[str, tuple[str, ...]], *, using: str) -> None:
    """Call after every migrate: SQLite drops a table's triggers, silently, when a migration rebuilds it."""
    connection = connections[using]
    present = connection.introspection.table_names()
    with connection.cursor() as cursor:
        for table, operations in tables.items():
            for statement in _statements(connection.vendor, table, operations) if table in present else ():
                cursor.execute(statement)

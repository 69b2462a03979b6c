"""What someone with the database's password could do to the log."""

from contextlib import contextmanager

import orjson
from django.core.files.storage import default_storage
from django.db import connection

from records.infra.db import sql
from records.log import integrity, signing, store, triggers
from records.proofs import canonical, merkle


@contextmanager
def without_triggers():
    for table, operations in triggers.LOG_TABLES.items():
        if connection.vendor == "postgresql":
            sql.execute(f"DROP TRIGGER {table}_guard ON {table}")
        for operation in operations if connection.vendor == "sqlite" else ():
            sql.execute(f"DROP TRIGGER {table}_no_{operation.lower()}")
    try:
        yield
    finally:
        triggers.install(triggers.LOG_TABLES, using="default")


def replace_in(table, position, old, new):
    [(data,)] = sql.select(f"SELECT data FROM {table} WHERE position = %s", [position])
    assert old in bytes(data)
    with without_triggers():
        sql.execute(
            f"UPDATE {table} SET data = %s WHERE position = %s", [bytes(data).replace(old, new), position]
        )


def rewrite(keep, edit=lambda entry: entry):
    """A careful forger: keep some entries, edit them, and make every hash and projection agree."""
    kept, tree = [row for batch in store.stored_batches(0, keep) for row in batch], merkle.Frontier()
    with without_triggers():
        sql.execute("DELETE FROM log_entry WHERE position >= %s", [keep])
        sql.execute("DELETE FROM log_body WHERE position >= %s", [keep])
        for row in kept:
            data = canonical.dumps(edit(orjson.loads(row.data)))
            update = "UPDATE log_entry SET data = %s, hashes = %s WHERE position = %s"
            sql.execute(update, [data, tree.add(data), row.position])
    sql.execute("UPDATE log_head SET size = %s, frontier = %s", [keep, b"".join(tree.hashes)])
    integrity.rebuild()


def forget_checkpoint():
    default_storage.delete(signing.checkpoint_file(signing.signer()))

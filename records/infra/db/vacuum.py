"""Getting erased text out of the database's own files."""

from django.db import connection

from records.domain.errors import Busy
from records.infra.db import sql
from records.infra.transactions import refusing_when_busy


def run() -> None:
    """SQLite zeroes what is deleted, but keeps copies in its write-ahead log and in the slack of split pages.

    On PostgreSQL this is the operator's to do: it takes VACUUM FULL, and the server's archives are beyond us.
    """
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return
    with refusing_when_busy():
        sql.execute("VACUUM")
        [(blocked, _, _)] = sql.select("PRAGMA wal_checkpoint(TRUNCATE)")
    if blocked:
        raise Busy("A long read keeps the write-ahead log from being emptied.")

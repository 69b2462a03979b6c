"""A queue for SQLite's writers, with a deadline.

SQLite has no queue. A waiting writer polls, ever more rarely, so on a busy site newcomers pass it until it gives up.
Here writers first take a lock on the database's folder, and only its holder waits for SQLite.
"""

import fcntl
import os
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from django.db import OperationalError
from django.db.backends.base.base import BaseDatabaseWrapper

_WRITES = ("BEGIN IMMEDIATE", "INSERT", "UPDATE", "DELETE")
_POLL_SECONDS = 0.002  # a blocking `flock` cannot time out


def _try_lock(folder: int) -> bool:
    try:
        fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _pragma(database: BaseDatabaseWrapper, statement: str) -> int:
    with database.cursor() as cursor:
        return int(cursor.execute(f"PRAGMA {statement}").fetchone()[0])


def _join_queue(database: BaseDatabaseWrapper, leaving: ExitStack) -> None:
    # Not the database file itself: closing any descriptor of that would drop SQLite's own locks.
    folder = os.open(Path(database.settings_dict["NAME"]).parent, os.O_RDONLY)
    leaving.callback(os.close, folder)
    if _try_lock(folder):
        return
    timeout_ms = _pragma(database, "busy_timeout")
    deadline = time.monotonic() + timeout_ms / 1000
    while not _try_lock(folder):
        if time.monotonic() >= deadline:
            raise OperationalError("database is locked")
        time.sleep(_POLL_SECONDS)
    # Time in the queue counts towards the timeout.
    _pragma(database, f"busy_timeout = {max(int(1000 * (deadline - time.monotonic())), 1)}")
    leaving.callback(_pragma, database, f"busy_timeout = {timeout_ms}")


def _queued(execute: Callable[..., Any], statement: str, params: Any, many: bool, context: Any) -> Any:
    database = context["connection"]
    if database.connection.in_transaction or not statement.startswith(_WRITES):
        return execute(statement, params, many, context)
    with ExitStack() as leaving:
        with suppress(OSError):  # where folders cannot be locked, writers merely go unordered
            _join_queue(database, leaving)
        return execute(statement, params, many, context)


def install(connection: BaseDatabaseWrapper, **kwargs: Any) -> None:
    """For the `connection_created` signal."""
    if connection.vendor == "sqlite" and _queued not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _queued)  # first, because temporary wrappers pop the last

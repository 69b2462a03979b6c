"""Giving SQLite's writers their turns in the order in which they asked.

SQLite has no queue. A waiting writer polls, ever more rarely, so on a busy site newcomers pass it until it gives up.
Here writers first queue for a lock on the database's folder, and only the one at the front polls.
"""

import fcntl
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper

_WRITES = ("BEGIN IMMEDIATE", "INSERT", "UPDATE", "DELETE")


@contextmanager
def _at_the_front(folder: Path) -> Iterator[None]:
    # Not the database file itself: closing any descriptor of that would drop SQLite's own locks.
    descriptor = None
    try:
        with suppress(OSError):  # where folders cannot be locked, writers merely go unordered
            descriptor = os.open(folder, os.O_RDONLY)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        if descriptor is not None:
            os.close(descriptor)


@contextmanager
def _less_patient(driver: sqlite3.Connection, waited: float) -> Iterator[None]:
    """Time in the queue counts towards the lock timeout."""
    (patience,) = driver.execute("PRAGMA busy_timeout").fetchone()
    driver.execute(f"PRAGMA busy_timeout = {max(patience - int(1000 * waited), 1)}")
    try:
        yield
    finally:
        driver.execute(f"PRAGMA busy_timeout = {patience}")


def _in_turn(execute: Callable[..., Any], statement: str, params: Any, many: bool, context: Any) -> Any:
    database = context["connection"]
    if database.connection.in_transaction or not statement.startswith(_WRITES):
        return execute(statement, params, many, context)
    asked = time.monotonic()
    with _at_the_front(Path(database.settings_dict["NAME"]).parent):
        if (waited := time.monotonic() - asked) < 0.01:
            return execute(statement, params, many, context)
        with _less_patient(database.connection, waited):
            return execute(statement, params, many, context)


def install(connection: BaseDatabaseWrapper, **kwargs: Any) -> None:
    """For the `connection_created` signal."""
    if connection.vendor == "sqlite" and _in_turn not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _in_turn)  # first, because temporary wrappers pop the last

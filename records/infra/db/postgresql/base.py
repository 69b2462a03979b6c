"""Django's PostgreSQL backend, with a lock timeout and with no need of a session of its own.

PgBouncer refuses settings in the startup packet, and in transaction mode it gives each transaction whichever
server connection is free. So the timeout is set for each transaction, and no cursor outlives one.
"""

import re
import select
import time
from typing import Any, Self

import psycopg
from django.conf import settings
from django.db.backends.postgresql import base
from django.db.backends.utils import CursorWrapper

# Without these, the server would hold a vanished host's locks for two hours.
_KEEPALIVES = {"tcp_keepalives_idle": 30, "tcp_keepalives_interval": 5}
_HEALTH_CHECK_SECONDS = 1.0
# Not every statement: some, such as VACUUM and CREATE DATABASE, must be sent alone.
_MAY_WAIT = re.compile(r"[\s(]*(SELECT|WITH|INSERT|UPDATE|DELETE|ANALYZE|ALTER TABLE|CREATE OR REPLACE)\b")


def _setting(connection: psycopg.Connection[Any], scope: str, values: dict[str, int]) -> str:
    """What the operator has given in the URL's `options` stands."""
    given = connection.pgconn.options.decode()
    return "".join(f"SET {scope} {name} = {value}; " for name, value in values.items() if name not in given)


def _lock_timeout(connection: psycopg.Connection[Any]) -> str:
    return _setting(connection, "LOCAL", {"lock_timeout": settings.LOCK_TIMEOUT_SECONDS * 1000})


class Cursor(base.Cursor):  # type: ignore[name-defined,misc]
    def execute(self, query: Any, params: Any = None, **options: Any) -> Self:
        """Statements that are sent together are one transaction, so the timeout costs no round trip."""
        alone = self.connection.autocommit and isinstance(query, str) and _MAY_WAIT.match(query)
        timeout = _lock_timeout(self.connection) if alone else ""
        super().execute(timeout + query if timeout else query, params, **options)
        if timeout:
            self.nextset()
        return self


def _has_input(connection: psycopg.Connection[Any]) -> bool:
    waiting = select.poll()
    waiting.register(connection.fileno(), select.POLLIN)
    return bool(waiting.poll(0))


class DatabaseWrapper(base.DatabaseWrapper):
    health_check_done: bool
    _checked_at = 0.0

    def close_if_health_check_failed(self) -> None:
        """Django's check is a round trip for each request. A server that ends a connection says so, unasked."""
        if self.connection is None or self.health_check_done:
            return
        is_recent = time.monotonic() - self._checked_at < _HEALTH_CHECK_SECONDS
        if is_recent and not self.connection.closed and not _has_input(self.connection):
            self.health_check_done = True
        else:
            self._checked_at = time.monotonic()
            super().close_if_health_check_failed()

    def get_connection_params(self) -> dict[str, Any]:
        return {**super().get_connection_params(), "cursor_factory": Cursor}

    def init_connection_state(self) -> None:
        super().init_connection_state()
        self.connection.execute(_setting(self.connection, "SESSION", _KEEPALIVES))

    def _set_autocommit(self, autocommit: bool) -> None:
        super()._set_autocommit(autocommit)  # type: ignore[misc]
        if not autocommit:
            with self.wrap_database_errors:
                self.connection.execute(_lock_timeout(self.connection))

    def chunked_cursor(self) -> CursorWrapper:
        return super().chunked_cursor() if self.in_atomic_block else self.cursor()

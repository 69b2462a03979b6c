"""Letting the database write one batch while Python makes the next."""

import sys
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.db import connection

_MAX_WAITING = 12


class Backlog:
    """Statements that a second thread runs in order, on the first one's connection and in its transaction."""

    def __init__(self, thread: ThreadPoolExecutor) -> None:
        self._thread = thread
        self._waiting: deque[Future[None]] = deque()

    def add(self, statement: Callable[[], object]) -> None:
        before = self._waiting[-1] if self._waiting else None

        def run() -> None:
            # A full disk ends SQLite's transaction, so a statement that ran after a failure would commit.
            if before:
                before.result()
            statement()

        self._waiting.append(self._thread.submit(run))
        self.wait(leaving=_MAX_WAITING)

    def wait(self, leaving: int = 0) -> None:
        """Raises what a statement raised, now and at every later call."""
        while len(self._waiting) > leaving:
            with connection.wrap_database_errors:
                self._waiting[0].result()
            self._waiting.popleft()


current: ContextVar[Backlog | None] = ContextVar("backlog", default=None)


@contextmanager
def writing_behind() -> Iterator[None]:
    """Inside a transaction, the writes of `sql` return at once. Every read, the ORM's too, first waits for them."""
    thread = ThreadPoolExecutor(1, "backlog")
    backlog, interval = Backlog(thread), sys.getswitchinterval()

    def caught_up(execute: Callable[..., Any], *args: Any) -> Any:
        backlog.wait()
        return execute(*args)

    token = current.set(backlog)
    sys.setswitchinterval(0.0002)  # or the database idles while the second thread waits for the GIL
    try:
        with connection.execute_wrapper(caught_up):
            yield
        backlog.wait()
    finally:
        thread.shutdown(cancel_futures=True)
        sys.setswitchinterval(interval)
        current.reset(token)

"""A piece of work that reads, such as a request: the log's head is read once for it, and its tables are noted."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache
from typing import Any

from django.apps import apps
from django.db import connection

from records.log import store, versions
from records.log.appended import Appended
from records.log.store import LogState
from records.log.versions import Version
from records.models import LogHead, Revision, TableChange

_WORD = re.compile(r"\w+")
_WRITES = frozenset({"INSERT", "UPDATE", "DELETE"})
_LOG_SIZES = frozenset({LogHead._meta.db_table, "log_size"})  # the column is in snapshots and exports
_FOLLOWING_THE_LOG = (LogHead.__module__, Revision.__module__, TableChange.__module__)


@cache
def ordinary_tables() -> frozenset[str]:
    """Those that can change while the log's head stays as it is."""
    models = apps.get_models(include_auto_created=True)
    logged = {model._meta.db_table for model in models if model.__module__ in _FOLLOWING_THE_LOG}
    return frozenset(model._meta.db_table for model in models) - logged


@lru_cache(maxsize=512)
def _telling_words(statement: str) -> frozenset[str]:
    return (ordinary_tables() | _WRITES | _LOG_SIZES).intersection(_WORD.findall(statement))


class Reading:
    def __init__(self) -> None:
        self.words: set[str] = set()
        self.state: LogState | None = None
        self._version: Version | None = None
        self.is_changed_by: Callable[[Appended], bool] | None = None

    @property
    def tables(self) -> frozenset[str]:
        """The ordinary tables that it has used."""
        return ordinary_tables() & self.words

    @property
    def has_written(self) -> bool:
        return not _WRITES.isdisjoint(self.words)

    def version(self) -> Version:
        """As it was when this was first asked. Whatever is read afterwards is at least as new."""
        if self._version is None:
            self._version = versions.current()
            self.state = self._version.log
        return self._version

    def note(self, execute: Callable[..., Any], statement: str, params: Any, many: bool, context: Any) -> Any:
        self.words |= (words := _telling_words(statement))
        if words & _LOG_SIZES:  # the caller may learn of a later log size, and go on to ask about it
            self.state = None
        return execute(statement, params, many, context)


_current: ContextVar[Reading | None] = ContextVar("reading", default=None)


@contextmanager
def reading() -> Iterator[Reading]:
    token = _current.set(reads := Reading())
    try:
        with connection.execute_wrapper(reads.note):
            yield reads
    finally:
        _current.reset(token)


def changes_only_if(is_changed_by: Callable[[Appended], bool]) -> None:
    """Say which entries can change this request's response. Otherwise any entry ends it."""
    if reads := _current.get():
        reads.is_changed_by = is_changed_by


def log_state() -> LogState:
    """Inside `reading`, the one that it last saw. After a write it is not kept, since that may be undone."""
    reads = _current.get()
    return reads.state if reads and reads.state and not reads.has_written else fresh_log_state()


def fresh_log_state() -> LogState:
    state = store.state()
    if reads := _current.get():
        reads.state = state
    return state

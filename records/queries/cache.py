"""Caching answers, in each process, for as long as what they were made from is unchanged.

Each lookup goes by the log's head, so nothing is served after a change to it has committed, whichever process
made the change. A request reads the head once for all its lookups: see `records.queries.reading`.
Callers share an answer, so they must not alter it.
"""

import threading
from collections.abc import Callable, Hashable
from enum import Enum
from functools import lru_cache, wraps
from typing import Any, Generic, NamedTuple, ParamSpec, TypeAlias, TypeVar

from django.db import connection

from records.infra.transactions import consistent_reads
from records.log.appended import Appended, between
from records.log.store import LogState
from records.queries.reading import fresh_log_state, log_state

P = ParamSpec("P")
T = TypeVar("T")


class _Entry:
    """The latest answer for one set of arguments, with the state that it was made from."""

    def __init__(self, *args: object, **kwargs: object) -> None:
        self.cached: tuple[LogState, Any] | None = None
        # One thread makes the answer while the others wait, or every write would start a cache stampede.
        self.lock = threading.RLock()

    def caught_up(self, seen: object, now: LogState) -> LogState:
        """Another thread may have cached a later answer than this caller knows of, which it should not replace."""
        if not (cached := self.cached) or (state := cached[0]) == now:
            return now
        is_later = state.cache_epoch == now.cache_epoch and state.size > now.size
        return fresh_log_state() if is_later or cached is not seen else now


def _until_changed(
    part: Callable[[LogState], Hashable], maxsize: int
) -> Callable[[Callable[P, T]], Callable[P, T]]:
    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        entry_for: Callable[..., _Entry] = lru_cache(maxsize)(_Entry)

        @wraps(function)
        def with_cache(*args: P.args, **kwargs: P.kwargs) -> T:
            entry, now = entry_for(*args, **kwargs), log_state()
            if not (cached := entry.cached) or part(cached[0]) != part(now):
                with entry.lock:
                    now, cached = entry.caught_up(cached, now), entry.cached
                    if not cached or part(cached[0]) != part(now):
                        cached = entry.cached = now, function(*args, **kwargs)
            answer: T = cached[1]
            return answer

        return with_cache

    return decorate


def cache_until_records_change(maxsize: int = 128) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """For what is made from records and the catalogue."""
    return _until_changed(lambda state: state, maxsize)


def cache_until_catalogue_changes() -> Callable[[Callable[P, T]], Callable[P, T]]:
    return _until_changed(lambda state: state.cache_epoch, 2)


class AtSize(NamedTuple, Generic[T]):
    size: int
    answer: T


class Outdated(Enum):
    """From an update that cannot be done, so that the answer is made again."""

    OUTDATED = "outdated"


OUTDATED = Outdated.OUTDATED
# Takes an answer, what has been `Appended` since, and the arguments. Gives the answer after that.
Update: TypeAlias = Callable[..., T | Outdated]


def incremental_cache(update: Update[T], maxsize: int) -> Callable[[Callable[P, T]], Callable[P, AtSize[T]]]:
    """For what costs less to bring up to date than to make again."""
    return _following_the_log(update, maxsize, must_be_exact=True)


def _following_the_log(
    update: Update[T], maxsize: int, *, must_be_exact: bool
) -> Callable[[Callable[P, T]], Callable[P, AtSize[T]]]:
    def decorate(function: Callable[P, T]) -> Callable[P, AtSize[T]]:
        entry_for: Callable[..., _Entry] = lru_cache(maxsize)(_Entry)

        @wraps(function)
        def with_cache(*args: P.args, **kwargs: P.kwargs) -> AtSize[T]:
            entry, now = entry_for(*args, **kwargs), log_state()
            if (cached := entry.cached) and cached[0] == now:
                return AtSize(now.size, cached[1])
            with entry.lock:
                now, cached = entry.caught_up(cached, now), entry.cached
                if cached and cached[0] == now:
                    return AtSize(now.size, cached[1])
                if cached and (appended := between(cached[0], now)):
                    updated = update(cached[1], appended, *args, **kwargs)
                    if not isinstance(updated, Outdated):
                        entry.cached = now, updated
                        return AtSize(now.size, updated)
                if not must_be_exact:  # if appends meanwhile have changed it, the next lookup sees them
                    entry.cached = now, (answer := function(*args, **kwargs))
                    return AtSize(now.size, answer)
                # A caller's own transaction may see other commits. A mixed answer would be kept for good.
                may_be_mixed = connection.in_atomic_block
                with consistent_reads():
                    now, answer = fresh_log_state(), function(*args, **kwargs)
                    entry.cached = None if may_be_mixed and fresh_log_state() != now else (now, answer)
                return AtSize(now.size, answer)

        return with_cache

    return decorate


def cache_until(
    is_changed_by: Callable[..., bool], maxsize: int
) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """For what most entries leave as it is. `is_changed_by` takes what has been `Appended`, and the arguments."""

    def update(answer: T, appended: Appended, *args: object, **kwargs: object) -> T | Outdated:
        return OUTDATED if is_changed_by(appended, *args, **kwargs) else answer

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        with_cache: Callable[P, AtSize[T]] = _following_the_log(update, maxsize, must_be_exact=False)(
            function
        )
        return wraps(function)(lambda *args, **kwargs: with_cache(*args, **kwargs).answer)

    return decorate


def cache_until_logged(*subjects: str, maxsize: int) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """For what is made only from the catalogue and from entries of these `Appended.subjects`."""
    return cache_until(lambda appended, *_, **__: not appended.subjects.isdisjoint(subjects), maxsize)


def immutable_cache(maxsize: int) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """For what is made from the catalogue and from the past: given revisions, or a given log size."""
    return cache_until_logged(maxsize=maxsize)

"""Caching answers, in each process, for as long as what they were made from is unchanged.

Each lookup first reads the log's head, so nothing is served after a change to it has committed,
whichever process made the change. Callers share an answer, so they must not alter it.
"""

import threading
from collections.abc import Callable, Hashable
from functools import lru_cache, wraps
from typing import Any, Generic, NamedTuple, ParamSpec, TypeAlias, TypeVar

from records.infra.transactions import consistent_reads
from records.log import store

P = ParamSpec("P")
T = TypeVar("T")

_MAX_NEW_ENTRIES = 5_000  # past this many, an answer is made again and not updated


class _Entry:
    """The latest answer for one set of arguments, with the state that it was made from."""

    def __init__(self, *args: object, **kwargs: object) -> None:
        self.cached: tuple[Any, Any] | None = None
        # One thread makes the answer while the others wait, or every write would start a cache stampede.
        self.lock = threading.RLock()


def _until_changed(state: Callable[[], Hashable], maxsize: int) -> Callable[[Callable[P, T]], Callable[P, T]]:
    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        entry_for: Callable[..., _Entry] = lru_cache(maxsize)(_Entry)

        @wraps(function)
        def with_cache(*args: P.args, **kwargs: P.kwargs) -> T:
            entry, now = entry_for(*args, **kwargs), state()
            if not (cached := entry.cached) or cached[0] != now:
                with entry.lock:
                    if entry.cached is not cached:
                        cached, now = entry.cached, state()
                    if not cached or cached[0] != now:
                        cached = entry.cached = now, function(*args, **kwargs)
            answer: T = cached[1]
            return answer

        return with_cache

    return decorate


def cache_until_records_change(maxsize: int = 128) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """For what is made from records and the catalogue."""
    return _until_changed(store.state, maxsize)


def cache_until_catalogue_changes() -> Callable[[Callable[P, T]], Callable[P, T]]:
    return _until_changed(lambda: store.state().cache_epoch, 2)


class AtSize(NamedTuple, Generic[T]):
    size: int
    answer: T


# Takes an answer, the log size that it is of, a later size, and the arguments. Gives the answer at the later size.
Update: TypeAlias = Callable[..., T]


def incremental_cache(update: Update[T], maxsize: int) -> Callable[[Callable[P, T]], Callable[P, AtSize[T]]]:
    """For what costs less to bring up to date than to make again."""

    def decorate(function: Callable[P, T]) -> Callable[P, AtSize[T]]:
        entry_for: Callable[..., _Entry] = lru_cache(maxsize)(_Entry)

        @wraps(function)
        def with_cache(*args: P.args, **kwargs: P.kwargs) -> AtSize[T]:
            entry, now = entry_for(*args, **kwargs), store.state()
            if (cached := entry.cached) and cached[0] == now:
                return AtSize(now.size, cached[1])
            with entry.lock:
                if entry.cached is not cached or (cached and cached[0].size > now.size):
                    cached, now = entry.cached, store.state()
                if cached and cached[0] == now:
                    return AtSize(now.size, cached[1])
                if (
                    cached
                    and now.size - cached[0].size <= _MAX_NEW_ENTRIES
                    and store.has_grown_from(cached[0], now)
                ):
                    answer = update(cached[1], cached[0].size, now.size, *args, **kwargs)
                    entry.cached = now, answer
                    return AtSize(now.size, answer)
                with consistent_reads():
                    now, answer = store.state(), function(*args, **kwargs)
                    # A caller's own transaction may see other commits. A mixed answer would be kept for good.
                    entry.cached = (now, answer) if store.state() == now else None
                return AtSize(now.size, answer)

        return with_cache

    return decorate


def immutable_cache(maxsize: int) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """For what is made from the catalogue and from the past: given revisions, or a given log size."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        with_cache = incremental_cache(lambda answer, *args, **kwargs: answer, maxsize)(function)
        return wraps(function)(lambda *args, **kwargs: with_cache(*args, **kwargs).answer)

    return decorate

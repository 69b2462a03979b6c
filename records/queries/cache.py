"""Remembering answers for as long as what they were made from is unchanged.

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
_MAX_NEW_ENTRIES = 5_000


class _Entry:
    """One question's latest answer, with the state that it was made from."""

    def __init__(self, *question: object, **named: object) -> None:
        self.held: tuple[Any, Any] | None = None
        # One thread makes the answer while the others wait, or every write would start a stampede.
        self.making = threading.RLock()


def _until_changed(state: Callable[[], Hashable], most: int) -> Callable[[Callable[P, T]], Callable[P, T]]:
    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        slot_for: Callable[..., _Entry] = lru_cache(most)(_Entry)

        @wraps(function)
        def remembered(*args: P.args, **kwargs: P.kwargs) -> T:
            slot, now = slot_for(*args, **kwargs), state()
            if not (held := slot.held) or held[0] != now:
                with slot.making:
                    if slot.held is not held:
                        held, now = slot.held, state()
                    if not held or held[0] != now:
                        held = slot.held = now, function(*args, **kwargs)
            answer: T = held[1]
            return answer

        return remembered

    return decorate


def cache_until_records_change(most: int = 128) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """For what is made from records and the catalogue."""
    return _until_changed(store.state, most)


def cache_until_catalogue_changes() -> Callable[[Callable[P, T]], Callable[P, T]]:
    return _until_changed(lambda: store.state().cache_epoch, 2)


class AtSize(NamedTuple, Generic[T]):
    size: int
    answer: T


# Takes an answer, the log size that it is of, a later size, and the question. Gives the answer at the later size.
Update: TypeAlias = Callable[..., T]


def incremental_cache(catch_up: Update[T], most: int) -> Callable[[Callable[P, T]], Callable[P, AtSize[T]]]:
    """For what costs less to bring up to date than to make again."""

    def decorate(function: Callable[P, T]) -> Callable[P, AtSize[T]]:
        slot_for: Callable[..., _Entry] = lru_cache(most)(_Entry)

        @wraps(function)
        def remembered(*args: P.args, **kwargs: P.kwargs) -> AtSize[T]:
            slot, now = slot_for(*args, **kwargs), store.state()
            if (held := slot.held) and held[0] == now:
                return AtSize(now.size, held[1])
            with slot.making:
                if slot.held is not held or (held and held[0].size > now.size):
                    held, now = slot.held, store.state()
                if held and held[0] == now:
                    return AtSize(now.size, held[1])
                if (
                    held
                    and now.size - held[0].size <= _MAX_NEW_ENTRIES
                    and store.has_grown_from(held[0], now)
                ):
                    answer = catch_up(held[1], held[0].size, now.size, *args, **kwargs)
                    slot.held = now, answer
                    return AtSize(now.size, answer)
                with consistent_reads():
                    now, answer = store.state(), function(*args, **kwargs)
                    # A caller's own transaction may see other commits. A mixed answer would be carried for good.
                    slot.held = (now, answer) if store.state() == now else None
                return AtSize(now.size, answer)

        return remembered

    return decorate


def immutable_cache(most: int) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """For what is made from the catalogue and from the past: given revisions, or a given log size."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        remembered = incremental_cache(lambda answer, *args, **kwargs: answer, most)(function)
        return wraps(function)(lambda *args, **kwargs: remembered(*args, **kwargs).answer)

    return decorate

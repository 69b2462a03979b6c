"""Transactions that answer "busy" when they cannot get their locks in time."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import OperationalError, transaction

from records.domain.errors import Busy

_LOCK_NOT_AVAILABLE = "55P03"


def is_lock_timeout(error: BaseException) -> bool:
    if not isinstance(error, OperationalError):
        return False
    return getattr(error.__cause__, "sqlstate", None) == _LOCK_NOT_AVAILABLE or "is locked" in str(error)


@contextmanager
def refusing_when_busy() -> Iterator[None]:
    try:
        yield
    except OperationalError as error:
        if not is_lock_timeout(error):
            raise
        raise Busy("Another write is taking a long time. Nothing was saved; try again shortly.") from error


@contextmanager
def atomic_or_busy() -> Iterator[None]:
    with refusing_when_busy(), transaction.atomic():
        yield

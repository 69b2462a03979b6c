"""Working through many things a few at a time, so that neither memory nor a query grows with them."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")

BATCH = 500
READ_BATCH = 4 * BATCH  # for bulk work, which makes a few queries for each read


def batches(things: Iterable[T], size: int | None = None) -> Iterator[list[T]]:
    things = iter(things)
    while batch := list(islice(things, size or BATCH)):
        yield batch

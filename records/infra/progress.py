"""How long work says how far it has come."""

from collections.abc import Callable
from typing import TypeAlias

# What is being done, how much is done, and of how much, if that is known.
Progress: TypeAlias = Callable[[str, int, int | None], None]


def silent(task: str, done: int, total: int | None) -> None:
    pass

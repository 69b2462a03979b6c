"""What complete evidence states."""

from importlib.resources import files
from typing import Any, NamedTuple

import orjson

from records.domain.fields import FIELDS


class Point(NamedTuple):
    ask: str
    path: str


def shipped(name: str) -> Any:
    return orjson.loads(files(__package__).joinpath(name).read_bytes())


def full_path(field: str) -> str:
    """The wanted list leaves `profile.` off a setup field."""
    return field if field in FIELDS else f"profile.{field}"


CHECKLIST = tuple(
    Point(point["ask"], full_path(point["field"])) for point in shipped("evidence-wanted.json")["checklist"]
)

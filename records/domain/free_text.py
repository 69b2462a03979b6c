"""Which parts of what we store are free text, and rewriting only those.

Redaction and account erasure both go by this. Pages and rules are built on the rest, so it must stay as it is.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from records.domain.fields import FIELDS, IDENTIFIERS, Json

Replace = Callable[[str], str]

# A string under one of these keys, alone or in a list, is an id, a figure, a date or a word of ours.
STRUCTURAL_KEYS = frozenset(
    {
        *(FIELDS[path].keys[-1] for path in IDENTIFIERS),
        *(field.keys[-1] for field in FIELDS.values() if field.kind.name in ("figure", "date", "choice")),
        *("label", "status", "via", "into", "fields", "category"),  # records and events
        *("format", "add_to", "record", "code", "rows", "records"),  # items and their findings
        *("section", "thanks", "at"),  # the digest
    }
)
# The digest keeps a figure as it was printed. Its `metric` also holds the statistic, which a person typed.
_PRINTED = {(figures, key) for figures in ("figures", "featured") for key in ("metric", "value")}
# The keys inside these are the contributor's own, so a setting named `status` is text like any other.
_FREE_MAPS = {field.keys[-1] for field in FIELDS.values() if field.kind.name == "map"}
_SIDES = {"old", "new"}  # of a change, which names its field by a dotted path

# Not the same names as in JSON: a `sha256` column is computed, and a model's `sha256` is typed.
_STRUCTURAL_COLUMNS = ("username", "email", "password", "key", "sha256", "fingerprint")


class Place(NamedTuple):
    """Where a string stands in a JSON value."""

    key: str = ""  # the field that it is a value of; empty in a free map
    path: tuple[str, ...] = ()
    parents: tuple[Json, ...] = ()  # the objects around it, outermost first
    in_free_map: bool = False

    @property
    def is_free_text(self) -> bool:
        return self.key not in STRUCTURAL_KEYS or self.path[-2:] in _PRINTED

    def child(self, parent: Json, key: str) -> "Place":
        steps = key.split(".")
        field = self.key if key in _SIDES else steps[-1]
        return Place(field, (*self.path, *steps), (*self.parents, parent), self.in_free_map)


def rewrite(
    value: object,
    replace: Callable[[str, Place], str | None],
    *,
    rename: Callable[[str], str] = str,
    key: str = "",
) -> Any:
    """A copy of a JSON value, with each free text passed through `replace`.

    `rename` gets the names in free maps. `key` is the field that the whole value belongs to.
    """

    def walk(value: object, place: Place) -> object:
        if isinstance(value, list):
            return [walk(part, place) for part in value]
        if not isinstance(value, dict):
            return replace(value, place) if isinstance(value, str) and place.is_free_text else value
        if place.key in _FREE_MAPS and not value.keys() <= _SIDES:
            entry = Place("", place.path, (*place.parents, value), in_free_map=True)
            return {rename(name): walk(part, entry) for name, part in value.items()}
        return {name: walk(part, place.child(value, name)) for name, part in value.items()}

    return walk(value, Place(key))


def is_text_column(name: str) -> bool:
    return name not in _STRUCTURAL_COLUMNS and not name.endswith(("_id", "_key", "_hash"))

"""What a reader can filter records by, and what each filter matches. `planning` turns that into queries."""

from collections.abc import Callable
from dataclasses import dataclass, fields

from records.domain.metrics import METRICS
from records.domain.names import Catalogue, spelling
from records.domain.records import Label

UNKNOWN = "unknown"


@dataclass(frozen=True, kw_only=True)
class Filters:
    """Names match through the catalogue, in any spelling. `unknown` matches what was not reported."""

    q: str | None = None
    hardware: str | None = None  # an edition, a family or a system
    accelerator_count: str | None = None
    model: str | None = None
    runtime: str | None = None
    metric: str | None = None
    label: str | None = None
    tag: str | None = None
    source: str | None = None
    size: int | None = None  # a log size; None is now


# The pages and the API each take a parameter for every one of these.
FILTER_NAMES = tuple(field.name for field in fields(Filters) if field.name != "size")
CHOICES = {"metric": list(METRICS), "label": [label.value for label in Label]}
MAX_LENGTH = 500


def filter_key(name: str, catalogue: Catalogue) -> Callable[[str], str]:
    """For the model, runtime and tag filters. A spelling matches if its key is that of what was asked for."""
    keys: dict[str, Callable[[str], str]] = {
        "model": catalogue.model_key,
        "runtime": spelling,
        "tag": _tag_key,
    }
    return keys[name]


def _tag_key(tag: str) -> str:
    return tag.encode().lower().decode()  # only ASCII letters fold, as in SQLite


def hardware_key(wanted: str, catalogue: Catalogue) -> str:
    return known.key if (known := catalogue.hardware(wanted)) else ""


def keys_of_hardware(name: str | None, edition: str | None, catalogue: Catalogue) -> set[str]:
    """The keys that find a record by its hardware's name: its edition's, its family's and its own spelling."""
    known = catalogue.hardware(name, edition)
    return {known.key, known.family_key, spelling(name or "")} if known else set()


def finds_system(key: str, system: str | None) -> bool:
    """The hardware filter also finds a record by its system: “Mac Studio” finds “Mac Studio (2025)”."""
    return system is not None and spelling(system).startswith(key)

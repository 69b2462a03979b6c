"""What a reader can filter records by, and what each filter matches. `planning` turns that into queries."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from typing import TypeAlias

from records.domain.collections import Upstream
from records.domain.content import Content
from records.domain.errors import Invalid, Problem
from records.domain.meaning.record import Meaning
from records.domain.metrics import METRICS
from records.domain.names import Catalogue, beginnings, spelling
from records.domain.records import Label
from records.domain.search import phrases_of, search_text
from records.domain.values import shown
from records.queries.criteria import CRITERIA, FILE_MODEL
from records.queries.criteria import UNKNOWN as UNKNOWN

Wanted: TypeAlias = str | tuple[str, ...] | None
UPSTREAM_STATES = tuple(state.value for state in Upstream)
_ANY_MAC = spelling("Mac")  # sources name the chip, and seldom the computer
MAX_VALUES = 20  # of one filter
# Spaces, also those of no width, and what separates the entries of a list, also in Chinese and Japanese.
_BLANK = re.compile(r"[\s\u200b-\u200d\u2060\ufeff,;|\u3001\uff0c\uff1b]*")


def is_blank(text: str) -> bool:
    """Whether a filter asks for nothing, as when a program joins an empty list or a form's empty boxes."""
    return _BLANK.fullmatch(text) is not None


@dataclass(frozen=True, kw_only=True)
class Filters:
    """Names match through the catalogue, in any spelling. `unknown` matches what was not reported.

    Several values mean any of them. A value made only of spaces and separators is no filter.
    """

    q: Wanted = None
    hardware: Wanted = None  # an edition, a family or a system
    accelerator_count: Wanted = None
    memory: Wanted = None  # GB of each accelerator, or of unified memory
    model: Wanted = None
    parameters_min: Wanted = None  # billions
    parameters_max: Wanted = None
    quantization: Wanted = None
    runtime: Wanted = None
    backend: Wanted = None
    build: Wanted = None  # a build number, a version or a commit
    metric: Wanted = None
    test: Wanted = None
    depth: Wanted = None
    label: Wanted = None
    tag: Wanted = None
    source: Wanted = None
    collection: Wanted = None
    upstream: Wanted = None
    size: int | None = None  # a log size; None is now

    def __post_init__(self) -> None:
        for name, given in vars(self).items():
            if given is not None and name != "size":
                several = given if isinstance(given, list | tuple | set | frozenset) else [given]
                texts = tuple(dict.fromkeys(text for text in map(str, several) if not is_blank(text)))
                object.__setattr__(self, name, texts[0] if len(texts) == 1 else texts or None)
        if problems := list(self._problems()):
            raise Invalid(" ".join(problem.message for problem in problems), problems=problems)

    def _problems(self) -> Iterator[Problem]:
        for name, texts in self.given().items():
            try:
                _check(name, texts)
            except Invalid as error:
                yield Problem(f"/{name}", f"“{name}”: {error.message}")

    def values(self, name: str) -> tuple[str, ...]:
        wanted: Wanted = getattr(self, name)
        return (wanted,) if isinstance(wanted, str) else wanted or ()

    def without_size(self) -> "Filters":
        """So that equal questions about different moments share an answer."""
        return self if self.size is None else replace(self, size=None)

    def given(self) -> dict[str, tuple[str, ...]]:
        return {name: self.values(name) for name, value in vars(self).items() if value and name != "size"}


def _check(name: str, texts: tuple[str, ...]) -> None:
    if len(texts) > MAX_VALUES:
        raise Invalid(f"Give at most {MAX_VALUES} values.")
    for text in texts:
        if name in CRITERIA and (text != UNKNOWN or name.startswith("parameters")):
            CRITERIA[name].read(text)
        if name == "upstream" and text not in UPSTREAM_STATES:
            raise Invalid(f"Expected current, superseded or removed, not {shown(text)}.")


# The pages and the API each take a parameter for every one of these.
FILTER_NAMES = tuple(field.name for field in fields(Filters) if field.name != "size")
CHOICES = {
    "metric": list(METRICS),
    "label": [label.value for label in Label],
    "upstream": list(UPSTREAM_STATES),
}
MAX_LENGTH = 500
BESIDE_RECORDS = ("collection", "upstream")  # these can change while a revision stays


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
    """The keys that find a record by its hardware's name: its edition's, and those of its wider names."""
    known, alone = catalogue.hardware(name, edition), catalogue.hardware(name)
    if known is None:
        return set()
    # "Mac Studio" finds its edition "M3 Ultra", but "RTX 3090" does not find its edition "Ti".
    keys = {known.key, *catalogue.groups_of(known), *([alone.key] if alone and not alone.editions else [])}
    return keys | {_ANY_MAC} if any(each.vendor == "Apple" for each in known.editions) else keys


def finds_system(key: str, system: str | None) -> bool:
    """The hardware filter also finds a record by its system: “Mac Studio” finds “Mac Studio (2025)”."""
    return system is not None and key in beginnings(system)


def count_asked(text: str) -> int | None:
    """None for text that is no number, which matches nothing."""
    return int(text) if text.isdecimal() and len(text) < 10 else None


def _has_hardware(content: Content, wanted: str, catalogue: Catalogue) -> bool:
    hardware = content["profile"]["hardware"]
    if wanted == UNKNOWN:
        return hardware["name"] is None and hardware["edition"] is None
    key = hardware_key(wanted, catalogue)
    by_name = keys_of_hardware(hardware["name"], hardware["edition"], catalogue)
    return key in by_name or finds_system(key, hardware["system"])


def _passes(record: Meaning, name: str, wanted: str) -> bool:
    content, profile, catalogue = record.content, record.profile, record.catalogue
    if name in CRITERIA:
        return CRITERIA[name].accepts((wanted,), CRITERIA[name].of(record))
    if name == "hardware":
        return _has_hardware(content, wanted, catalogue)
    if name == "accelerator_count":
        count = profile["hardware"]["accelerator_count"]
        return wanted == UNKNOWN if count is None else count == count_asked(wanted)
    if name in ("model", "runtime"):
        key = filter_key(name, catalogue)
        printed = profile["model"]["name"] if name == "model" else profile["runtime"]["name"]
        if wanted == UNKNOWN:
            return printed is None
        by_file = name == "model" and FILE_MODEL.accepts((key(wanted),), FILE_MODEL.of(record))
        return by_file or (printed is not None and key(printed) == key(wanted))
    if name == "tag":
        return _tag_key(wanted) in map(_tag_key, profile["tags"])
    if name == "source":
        return content["source"]["key"] == wanted
    if name == "q":
        phrases, text = phrases_of(wanted), search_text(content)
        by_id = (content.get("id") or "").startswith(wanted.strip())
        return by_id or (bool(phrases) and all(phrase in text for phrase in phrases))
    return content.get(name) == wanted


def matches(content: Content, filters: Filters, catalogue: Catalogue) -> bool:
    """Whether a record passes, without the database. A source and a profile are enough; what it lacks fails.

    `collection`, `upstream` and `size` are not in a record, so they are left to the caller.
    """
    record = Meaning(content, catalogue)
    return all(
        any(_passes(record, name, text) for text in texts)
        for name, texts in filters.given().items()
        if name not in BESIDE_RECORDS
    )

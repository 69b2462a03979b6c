"""The kinds of value that a field can hold. Each reads one JSON value, or says what is wrong with it."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any, Generic, TypedDict, TypeVar, cast
from urllib.parse import urlsplit

from records.domain import metrics
from records.domain.errors import Invalid, pointer_to

FIGURE_PATTERN = re.compile(r"[0-9]{1,24}(\.[0-9]{1,24})?")
DATE_PATTERN = re.compile(r"([0-9]{4})(?:-([0-9]{2})(?:-([0-9]{2}))?)?")
SETTING_NAME_PATTERN = re.compile(r"[ -~]{1,100}")
MAX_COUNT = 2**31 - 1
MAX_ENTRIES = 200
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_NOT_IN_A_URL = re.compile(r"[\s\x00-\x1f\x7f\\]")


T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class Quantity(TypedDict):
    value: str
    unit: str


class Number(str):
    """A JSON number, kept as the digits that were written."""

    __slots__ = ()


class BadValue(ValueError):
    def __init__(self, message: str, inside: str = "") -> None:
        super().__init__(message)
        self.inside = inside


@dataclass(frozen=True)
class Kind(Generic[T_co]):
    """`name` is one of text, url, date, figure, count, flag, choice, quantity, list and map."""

    name: str
    read: Callable[[object], T_co]
    limit: int | None = None
    least: int | None = None
    choices: tuple[str, ...] = ()
    of: "Kind[Any] | None" = None

    def empty(self) -> Any:
        return [] if self.name == "list" else {} if self.name == "map" else None

    def clean(self, raw: object, pointer: str) -> T_co | None:
        try:
            return cast("T_co | None", self.empty()) if raw is None else self.read(raw)
        except BadValue as error:
            raise Invalid.at(pointer + error.inside, str(error)) from None


def shown(raw: object) -> str:
    """A wrong value, short and safe enough to quote in a message."""
    if isinstance(raw, str):
        return repr(str(raw[:40]) + ("…" if len(raw) > 40 else ""))
    if isinstance(raw, list | dict):
        return "a list" if isinstance(raw, list) else "an object"
    return "null" if raw is None else str(raw).lower()[:40]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def text(limit: int) -> Kind[str | None]:
    def read(raw: object) -> str | None:
        if type(raw) is not str:
            if type(raw) not in (Number, int):
                raise BadValue(f"Expected text, not {shown(raw)}.")
            raw = str(raw)
        if len(raw) > limit:
            raise BadValue(f"This has {len(raw):,} characters; the most is {limit:,}.")
        if not raw.isprintable() and (found := _UNSTORABLE.search(raw)):
            raise BadValue(f"Text cannot hold {'NUL' if found[0] == chr(0) else 'a lone surrogate'}.")
        return raw if raw.strip() else None

    return Kind("text", read, limit=limit)


TEXT = text(1000)
PROSE = text(5000)


def _read_url(raw: object) -> str | None:
    url = PROSE.read(raw)
    if url is None:
        return None
    url = url.strip()
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or _NOT_IN_A_URL.search(url):
        raise BadValue(f"Expected an http or https address without spaces, not {shown(raw)}.")
    if parts.username is not None:
        raise BadValue("Take the user name and password out of this address: it will be public.")
    if len(url.encode()) > 2000:
        raise BadValue("This address is longer than 2,000 bytes.")
    return url


def _read_date(raw: object) -> str | None:
    written = TEXT.read(raw)
    if written is None:
        return None
    if not (parts := DATE_PATTERN.fullmatch(written)):
        raise BadValue(f"Expected a date such as 2025-05-16, 2025-05 or 2025, not {shown(raw)}.")
    try:
        date(*(int(part or 1) for part in parts.groups()))
    except ValueError:
        raise BadValue(f"{written} is not in the calendar.") from None
    return written


def _read_figure(raw: object) -> str | None:
    written = str(raw) if type(raw) in (str, Number, int) else "?"
    if FIGURE_PATTERN.fullmatch(written):
        return written
    if not written.strip():
        return None
    if written.startswith("-"):
        raise BadValue(f"A figure cannot be negative: {shown(raw)}.")
    raise BadValue(f"Expected a decimal figure such as 262.0, in digits and a point, not {shown(raw)}.")


def count(least: int = 0) -> Kind[int]:
    def read(raw: object) -> int:
        if type(raw) is not int or not least <= raw <= MAX_COUNT:
            raise BadValue(f"Expected a whole number from {least} to {MAX_COUNT:,}, not {shown(raw)}.")
        return raw

    return Kind("count", read, least=least, limit=MAX_COUNT)


def _read_flag(raw: object) -> bool:
    if type(raw) is not bool:
        raise BadValue(f"Expected true or false, not {shown(raw)}.")
    return raw


def choice(choices: tuple[str, ...], spellings: Mapping[str, str] | None = None) -> Kind[str | None]:
    known = {"": None, **{name: name for name in choices}, **(spellings or {})}

    def read(raw: object) -> str | None:
        if type(raw) is not str or raw not in known:
            raise BadValue(f"Expected one of {', '.join(choices)}; not {shown(raw)}.")
        return known[raw]

    return Kind("choice", read, choices=choices)


def _read_part(kind: Kind[T], raw: object, key: str | int) -> T | None:
    try:
        return None if raw is None else kind.read(raw)
    except BadValue as error:
        raise BadValue(str(error), pointer_to("", key) + error.inside) from None


def _read_quantity(raw: object) -> Quantity | None:
    if not isinstance(raw, dict):
        raise BadValue(f'Expected {{"value": …, "unit": …}}, not {shown(raw)}.')
    for key in raw:
        if key not in ("value", "unit"):
            raise BadValue(f"Unknown key {shown(key)}.", pointer_to("", key))
    value = _read_part(FIGURE, raw.get("value"), "value")
    unit = _read_part(MEMORY_UNIT, raw.get("unit"), "unit")
    if (value is None) != (unit is None):
        raise BadValue("Give both a value and its unit, or neither.", "/unit" if unit is None else "/value")
    return None if value is None or unit is None else {"value": value, "unit": unit}


def list_of(kind: Kind[T | None]) -> Kind[list[T]]:
    def read(raw: object) -> list[T]:
        if not isinstance(raw, list):
            raise BadValue(f"Expected a list, not {shown(raw)}.")
        if len(raw) > MAX_ENTRIES:
            raise BadValue(f"This has {len(raw):,} entries; the most is {MAX_ENTRIES}.")
        entries = (_read_part(kind, entry, place) for place, entry in enumerate(raw))
        return [entry for entry in entries if entry is not None]

    return Kind("list", read, limit=MAX_ENTRIES, of=kind)


def _read_map(raw: object) -> dict[str, str]:
    if not isinstance(raw, dict):
        raise BadValue(f"Expected an object of names and text, not {shown(raw)}.")
    if len(raw) > MAX_ENTRIES:
        raise BadValue(f"This has {len(raw):,} entries; the most is {MAX_ENTRIES}.")
    entries = {}
    for name, value in raw.items():
        if not SETTING_NAME_PATTERN.fullmatch(name):
            raise BadValue("A name here is 1 to 100 printable ASCII characters.", pointer_to("", name))
        if (written := _read_part(TEXT, value, name)) is not None:
            entries[name] = written
    return entries


# Names are indexed, and PostgreSQL bounds the size of an index entry.
NAME = text(200)
URL = Kind("url", _read_url, limit=2000)
DATE = Kind("date", _read_date)
FIGURE = Kind("figure", _read_figure)
COUNT = count()
FLAG = Kind("flag", _read_flag)
MEMORY_UNIT = choice(metrics.MEMORY)
QUANTITY = Kind("quantity", _read_quantity, choices=metrics.MEMORY)
MAP = Kind("map", _read_map, limit=MAX_ENTRIES, of=TEXT)
NOTES = list_of(PROSE)


def required(kind: Kind[T | None], raw: object, pointer: str, message: str) -> T:
    value = kind.clean(raw, pointer)
    if value is None:
        raise Invalid.at(pointer, message)
    return value


def reason_given(raw: str | None, pointer: str = "/reason") -> str:
    return required(PROSE, raw, pointer, "Give a reason. It will be shown with the change.")


def whole_number(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise Invalid(f"Expected a whole number, not {shown(text)}.")
    return int(text)

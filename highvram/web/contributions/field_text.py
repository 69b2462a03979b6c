"""A field's value as the text in a form's input, and back. The domain judges what comes back."""

import re
from typing import Any

from records.domain.values import BadValue, Kind, shown

_QUANTITY = re.compile(r"(\S*?[0-9.])\s*([A-Za-z]*)")
_WHOLE_NUMBER = re.compile(r"-?[0-9]{1,12}")
_FLAGS = {"yes": True, "no": False}
HINTS = {
    "quantity": "A figure and its unit, as in 24 GB.",
    "date": "As in 2025-05-16, 2025-05 or 2025.",
    "list": "One on each line.",
    "map": "One on each line, as name = value.",
}


def _lines(kind: Kind[object], value: Any) -> dict[str, Any]:
    """Each entry of a list or map as one line, and the entry that the line stands for."""
    if kind.name == "map":
        return {" ".join(f"{name} = {text}".split()): (name, text) for name, text in value.items()}
    return {" ".join(to_text(kind.of or kind, entry).split()): entry for entry in value}


def to_text(kind: Kind[object], value: Any) -> str:
    if value is None:
        return ""
    if kind.name == "list":
        return "\n".join(line for entry in value for line in _lines(kind, [entry]))
    if kind.name == "map":
        return "\n".join(_lines(kind, value))
    if kind.name == "quantity":
        return f"{value['value']} {value['unit']}"
    if kind.name == "flag":
        return "yes" if value else "no"
    return re.sub(r"\r\n?", "\n", str(value)).strip()


def from_text(kind: Kind[object], text: str, before: object = None) -> object:
    """What was left as it was in `before` comes back exactly so, though an input cannot hold all of its spacing."""
    text = text.strip()
    if text == to_text(kind, before):
        return before
    if not text:
        return None
    if kind.name in ("list", "map"):
        return _entries(kind, text, _lines(kind, before or kind.empty()))
    if kind.name == "quantity":
        if not (parts := _QUANTITY.fullmatch(text)):
            raise BadValue(f"Expected a figure and its unit, as in 24 GB; not {shown(text)}.")
        return {"value": parts[1], "unit": parts[2]}
    if kind.name == "count" and _WHOLE_NUMBER.fullmatch(text):
        return int(text)
    return _FLAGS.get(text, text) if kind.name == "flag" else text


def _entries(kind: Kind[object], text: str, known: dict[str, Any]) -> object:
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    if kind.name == "list":
        return [known[line] if line in known else from_text(kind.of or kind, line) for line in lines]
    pairs = [known.get(line) or _pair(line) for line in lines]
    if len(dict(pairs)) < len(pairs):
        raise BadValue("A name is given twice.")
    return dict(pairs)


def _pair(line: str) -> tuple[str, str]:
    name, equals, value = line.partition("=")
    if not equals:
        raise BadValue(f"Expected name = value, not {shown(line)}.")
    return name.strip(), value.strip()

"""Finding a tool's JSON objects in a paste: alone, in a list that may be cut off, a line each, or among prose."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

from records.domain.errors import Invalid
from records.domain.fields import Json
from reviews.intake import jsontext
from reviews.intake.limits import MAX_LEVELS
from reviews.intake.tools.paste import Paste
from reviews.intake.tools.privacy import CONVERSATION, STRING

_OPENING = re.compile(r'\{\s{0,200}+"')
_TOKEN = re.compile(rf"{STRING}|[\[\]{{}}]")
# What a person leaves behind when they shorten an object. Strings are matched only to be passed over.
_TRIMMINGS = re.compile(rf"({STRING})|(?:\.\.\.|…) ?,?|,(?=[\s.…]{{0,99}}+[}}\]])|//[^\n]*+")


@dataclass
class _Open:
    start: int
    wanted: bool = False


def _spans(text: str, keys: set[str]) -> Iterator[tuple[int, int]]:
    """Where each object that has one of the keys starts and ends, in one pass."""
    position = 0
    while opening := _OPENING.search(text, position):
        stack: list[_Open] = []
        for token in _TOKEN.finditer(text, opening.start()):
            position, start = token.end(), token.start()
            if token[0] in ("{", "["):
                before = text[max(start - 2, 0) : start]
                if token[0] == "{" and before.endswith("\n") and before[0] not in "[,:":
                    stack.clear()  # the line above was cut off
                stack.append(_Open(start))
                if len(stack) > MAX_LEVELS:
                    raise jsontext.too_deep(text.count("\n", 0, start) + 1)
            elif token[0] in ("}", "]"):
                if (closed := stack.pop()).wanted and token[0] == "}":
                    yield closed.start, position
                if not stack:
                    break
            elif token[0] in keys:
                stack[-1].wanted = True


def _loads(text: str, line: int) -> object:
    try:
        return jsontext.loads(text, line=line)
    except Invalid:
        if re.search(r"[0-9](?:\.\.\.|…)", text):
            raise  # the figure itself was shortened
        return jsontext.loads(_TRIMMINGS.sub(lambda found: found[1] or "", text), line=line)


def objects_with(paste: Paste, *keys: str) -> Iterator[tuple[int, Json]]:
    """Each object that has one of the keys, with its line. A damaged one is named and skipped."""
    quoted = {f'"{key}"' for key in keys}
    mention = re.compile(rf"(?:{'|'.join(quoted)})\s{{0,20}}+:")
    if not mention.search(paste.text):
        return
    reached = 0
    for start, end in _spans(paste.text, quoted):
        if start < reached or not mention.search(paste.text, start, end):
            continue
        _skip_damaged(paste, mention, reached, start)
        line, reached = paste.line_at(start), end
        try:
            record = _loads(paste.text[start:end], paste.number(line))
        except Invalid as error:
            paste.skip(line, error.message)
        else:
            # A repair can bring together a reply that masking did not see. Such an object is not kept.
            private = CONVERSATION.search(paste.text, start, end)
            paste.used.append((start, start if private else end))
            yield line, cast(Json, record)  # it stood between braces
    _skip_damaged(paste, mention, reached, len(paste.text))


def _skip_damaged(paste: Paste, mention: re.Pattern[str], start: int, end: int) -> None:
    for found in mention.finditer(paste.text, start, end):
        paste.skip(paste.use(found), "The JSON object around this line is cut off or broken.")

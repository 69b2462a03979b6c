"""Tool output that is larger than one source may keep, in parts that each read alone."""

import re
from collections.abc import Iterator
from typing import IO

from reviews.intake.limits import MAX_BYTES

_PART = MAX_BYTES // 2
_CSV_HEADER = re.compile(r"\ufeff?build_commit,[^\n]*+\n")
# Where a run or a record starts, the safest first.
_CUTS = (
    "\n{",
    "\n  {",
    "\nINSERT ",
    "\ntotal duration",
    "\nggml_cuda_init: found",
    "\n| model ",
    "\n\n",
    "\n",
)


def _cut(text: str) -> int:
    places = (text.rfind(mark, _PART // 2, _PART) for mark in _CUTS)
    return next((place + 1 for place in places if place >= 0), _PART)


def parts_of(file: IO[str]) -> Iterator[tuple[int, str]]:
    """Each part, and what to add to its line numbers to get the file's. An upload is always one part."""
    text, lines_before = file.read(MAX_BYTES + 1), 0
    header = found[0] if (found := _CSV_HEADER.match(text, 0, 10_000)) else ""
    while len(text) > MAX_BYTES:
        cut = _cut(text)
        yield lines_before, text[:cut]
        lines_before += text.count("\n", 0, cut) - bool(header)
        text = header + text[cut:] + file.read(cut)
    yield lines_before, text

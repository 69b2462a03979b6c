"""Bytes to text. Sheets and tool output are UTF-8, UTF-16 or Windows-1252. JSON is read by its own standard."""

import codecs
import io
import json
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from charset_normalizer import from_bytes

from records.domain.errors import Invalid
from reviews.intake.limits import MAX_BYTES

HEAD_BYTES = 1 << 16
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
# Not every UTF-8 sequence: real Windows-1252 text spells some by chance, as in „groß“.
_SURELY_UTF_8 = re.compile(
    rb"[\xc2-\xc5\xce-\xd1][\x80-\xbf]|[\xe2\xef\xf0][\x80-\xbf]{2}|(?:[\xc6-\xed][\x80-\xbf]{1,2}){2}"
)


def declared_encoding(file: IO[bytes]) -> str:
    """The encoding of JSON, which its first bytes give."""
    file.seek(0)
    return json.detect_encoding(file.read(4))


def head_of(file: IO[bytes]) -> str:
    """Enough of the start to tell the format by."""
    encoding = declared_encoding(file)
    file.seek(0)
    return file.read(HEAD_BYTES).decode(encoding, errors="replace")


def encoding_of(file: IO[bytes]) -> str:
    """The encoding of a sheet or of tool output, chosen from its first 10 MB."""
    sample = _sample(file)
    # The library's threshold and its `best()` are made for prose. They take tables, colour codes and progress
    # bars for noise, even in valid UTF-8, and do not notice a few garbled names.
    matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    candidates = (encoding for match in matches for encoding in match.could_be_from_charset)
    encoding = max(
        candidates, key=lambda name: (_ascii_share(sample.decode(name)), name == "utf_8"), default=None
    )
    if encoding is None or _is_garbled(sample, encoding):
        raise _undecodable(file, "utf-8")
    return "utf-8-sig" if sample.startswith(codecs.BOM_UTF8) else codecs.lookup(encoding).name


def _sample(file: IO[bytes]) -> bytes:
    file.seek(0)
    sample = file.read(MAX_BYTES)
    if not file.read(1):
        return sample
    # After an even number of bytes, the last two ASCII, none of the encodings is inside a character.
    ends = (end for end in range(len(sample), 0, -2) if sample[end - 2 : end].isascii())
    return sample[: next(ends, None)]


def _ascii_share(text: str) -> float:
    """What we read is mostly ASCII, and a wrong encoding makes less of it so."""
    return (len(text.encode("ascii", errors="ignore")) - text.count("\0")) / max(len(text), 1)


def _is_garbled(sample: bytes, encoding: str) -> bool:
    """Nearly any bytes decode as Windows-1252 or as UTF-16, even UTF-8 with a stray byte."""
    if encoding == "cp1252":
        return bool(_SURELY_UTF_8.search(sample))
    return encoding in ("utf_16_le", "utf_16_be") and b"\0" not in sample


def _undecodable(file: IO[bytes], encoding: str) -> Invalid:
    line = first_undecodable_line(file, encoding)
    return Invalid(
        f"Line {line} has a byte that is not {encoding.upper().removesuffix('-SIG')}. The file mixes encodings, or is "
        "not UTF-8, UTF-16 or Windows-1252 text. Correct that line, and save the file as UTF-8.",
        code="unreadable",
    )


def first_undecodable_line(file: IO[bytes], encoding: str) -> int | None:
    with as_text(file, encoding, errors="replace") as text:
        return next((number for number, line in enumerate(text, 1) if "\ufffd" in line), None)


@contextmanager
def decoded(file: IO[bytes], *, newline: str | None = None) -> Iterator[IO[str]]:
    """A sheet or tool output as a stream of text. A bad byte is refused, however late it comes."""
    encoding = encoding_of(file)
    try:
        with as_text(file, encoding, newline=newline) as text:
            yield text
    except UnicodeDecodeError:
        raise _undecodable(file, encoding) from None


@contextmanager
def as_text(
    file: IO[bytes], encoding: str, *, errors: str = "strict", newline: str | None = None
) -> Iterator[IO[str]]:
    """The file from its start. It stays open afterwards."""
    file.seek(0)
    text = io.TextIOWrapper(file, encoding, errors, newline)
    try:
        yield text
    finally:
        if not file.closed:
            text.detach()

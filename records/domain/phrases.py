"""Finding a phrase that is to be erased, however it was escaped for storage, and taking it out."""

import html
import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import TypeVar, overload

from records.compat.deprecation import deprecated, renamed_attribute
from records.domain import free_text
from records.domain.fields import SETUP
from records.domain.free_text import Place

T = TypeVar("T")
REMOVED = "[removed]"
ID_TOKEN = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*(?<!\.)")
# Keys under which different authors write the same words, because they describe the same things.
TECHNICAL = {*SETUP, "tags", "locator", "kind", "statistic", "dispersion_kind", "timing_definition"}
_WORDLIKE = re.compile(r"[^\W_\u0e00-\u0eff\u2e80-\U0010ffff]")  # scripts with spaces between words
_MIN_PREFIX = 10


class Scope(StrEnum):
    """Where a phrase is erased."""

    EVERYWHERE = "everywhere"
    SOURCE = "source"  # the record's source, and what was written about it
    FIELD = "field"  # only the named field


def runs_in(text: str) -> list[str]:
    """The parts that no escaping alters."""
    return [run.lower() for run in re.findall("[A-Za-z0-9]+", text)]


def _spellings(character: str) -> str:
    if character.isspace():
        return r"(?:\s|\\[nrt]|%20|\+)++"
    if character.isascii() and character.isalnum():
        return character
    forms = {
        "".join(f"%{byte:02X}" for byte in character.encode()),
        json.dumps(character)[1:-1],
        html.escape(character),
        f"\\{character}",  # Markdown, and Python's repr
        *(['""', "&#34;"] if character == '"' else ["&#39;"] if character == "'" else []),
        character,
    }
    return f"(?>{'|'.join(map(re.escape, sorted(forms, key=lambda form: (-len(form), form))))})"


@dataclass(frozen=True)
class Phrase:
    text: str
    reach: Scope = Scope.EVERYWHERE
    technical: bool = False  # whether it was taken out of a technical field

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Whole words only. One that stays near its source is short, so its case must match too."""
        words = " ".join(self.text.split())
        start = r"(?:(?<![^\W_])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))" if _WORDLIKE.match(words[0]) else ""
        end = r"(?![^\W_])" if _WORDLIKE.match(words[-1]) else ""
        flags = re.IGNORECASE if self.reach is Scope.EVERYWHERE else re.NOFLAG
        return re.compile(f"{start}(?:{re.escape(words)}|{''.join(map(_spellings, words))}){end}", flags)

    @cached_property
    def outline(self) -> re.Pattern[bytes]:
        """What every spelling has in lower-case JSON: these runs, in order, in one string. It is fast."""
        first, *rest = max(map(runs_in, self.text.split('"')), key=lambda runs: len("".join(runs)))[:8] or [
            ""
        ]
        return re.compile("".join([first, *(f'(?>[^"]*?{run})' for run in rest)]).encode())

    @property
    def prefix(self) -> str:
        return self.text[:_MIN_PREFIX]

    def without_truncated(self, text: str) -> str:
        """Messages quote long text by its start and an ellipsis."""
        *cut, last = text.split("…")
        for place, part in enumerate(cut):
            start = part.rfind(self.prefix)
            if start >= 0 and len(self.text) > _MIN_PREFIX and self.text.startswith(part[start:]):
                cut[place] = part[:start] + REMOVED
        return "…".join([*cut, last])

    stump = renamed_attribute("prefix")

    def without_stumps(self, text: str) -> str:
        deprecated("Phrase.without_stumps", "without_truncated")
        return self.without_truncated(text)


class Scrubber:
    """`rewritten` maps whole old texts to their new ones. `is_id` knows the permanent ids, which stay."""

    def __init__(
        self,
        phrases: Iterable[Phrase],
        rewritten: Mapping[str, str] | None = None,
        is_id: Callable[[str], bool] = lambda token: False,
    ) -> None:
        self.phrases = sorted(phrases, key=lambda phrase: -len(phrase.text))
        self._rewritten, self._is_id = rewritten or {}, is_id

    def may_be_in(self, data: bytes) -> bool:
        lowered = data.lower()
        return any(phrase.outline.search(lowered) for phrase in self.phrases)

    def text(self, text: str, *, technical: bool = False) -> str:
        text = self._rewritten.get(text, text)
        for phrase in self.phrases:
            if phrase.reach is Scope.EVERYWHERE or phrase.technical or not technical:
                text = phrase.without_truncated(phrase.pattern.sub(self._replacement, text))
        return text

    def _replacement(self, found: re.Match[str]) -> str:
        if found.string[max(found.start() - 1, 0) : found.end() + 1] == REMOVED:
            return found[0]
        for token in ID_TOKEN.finditer(found.string, max(found.start() - 200, 0), found.end() + 200):
            around = token.start() <= found.start() and found.end() <= token.end() and token[0] != found[0]
            if around and self._is_id(token[0]):
                return found[0]
        return REMOVED

    @overload
    def json(self, value: str, name: str = "", *, technical: bool = False) -> str | None: ...
    @overload
    def json(self, value: T, name: str = "", *, technical: bool = False) -> T: ...
    def json(self, value: object, name: str = "", *, technical: bool = False) -> object:
        """A record, an event, a submission or the like, without the phrases and still valid."""

        def replace(text: str, place: Place) -> str | None:
            is_technical = technical or place.in_free_map or not TECHNICAL.isdisjoint(place.path)
            cleaned = self.text(text, technical=is_technical)
            return None if cleaned != text and place.key.endswith("url") and REMOVED in cleaned else cleaned

        return free_text.rewrite(value, replace, rename=lambda key: self.text(key, technical=True), key=name)

    def is_in(self, value: object) -> bool:
        return self.json(value) != value

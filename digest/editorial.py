"""The editor's part of an issue, and what it may hold."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from hashlib import sha256
from typing import Any, Self

import orjson

from digest.content.schema import PICK_SECTIONS, Pick
from digest.models import Issue
from records.domain.errors import Invalid
from records.domain.values import NAME, PROSE, URL, Kind, shown, text

MAX_PICKS = 30
INTRODUCTION = text(20_000)


def _clean(kind: Kind[str | None], raw: str, pointer: str) -> str:
    return (kind.clean(raw, pointer) or "").replace("\r\n", "\n").strip()


def _line(raw: str, pointer: str) -> str:
    return " ".join(_clean(NAME, raw, pointer).split())


def _pick(pick: Pick, pointer: str) -> Pick:
    if pick["section"] not in PICK_SECTIONS:
        raise Invalid.at(f"{pointer}/section", f"There is no section {shown(pick['section'])}.")
    if not (title := _line(pick["title"], f"{pointer}/title")):
        raise Invalid.at(f"{pointer}/title", "A pick needs a title.")
    return {
        "section": pick["section"],
        "title": title,
        "url": _clean(URL, pick["url"], f"{pointer}/url"),
        "note": _clean(PROSE, pick["note"], f"{pointer}/note"),
        "record": _line(pick["record"], f"{pointer}/record"),
    }


@dataclass(frozen=True, kw_only=True)
class Editorial:
    headline: str = ""
    introduction: str = ""
    workshop_url: str = ""
    picks: Sequence[Pick] = field(default_factory=list)

    @classmethod
    def of(cls, issue: Issue) -> Self:
        return cls(
            headline=issue.headline,
            introduction=issue.introduction,
            workshop_url=issue.workshop_url,
            picks=issue.picks,
        )

    @property
    def featured(self) -> set[str]:
        return {pick["record"] for pick in self.picks if pick["record"]}

    @property
    def fingerprint(self) -> str:
        """What a form sends back, so that one editor cannot overwrite another unawares."""
        return sha256(orjson.dumps(self.fields(), option=orjson.OPT_SORT_KEYS)).hexdigest()[:20]

    def fields(self) -> dict[str, Any]:
        return asdict(self)

    def cleaned(self) -> "Editorial":
        if len(self.picks) > MAX_PICKS:
            raise Invalid.at("/picks", f"An issue holds at most {MAX_PICKS} picks.")
        return Editorial(
            headline=_line(self.headline, "/headline"),
            introduction=_clean(INTRODUCTION, self.introduction, "/introduction"),
            workshop_url=_clean(URL, self.workshop_url, "/workshop_url"),
            picks=[_pick(pick, f"/picks/{place}") for place, pick in enumerate(self.picks)],
        )

"""A document and its errors, in the words of the plain form's page."""

import re
from collections.abc import Iterator
from itertools import islice

from records.domain import display
from records.domain.errors import Problem
from records.domain.fields import FIELDS, IDENTIFIERS, Json, is_known, value_at

MAX_SHOWN = 50
_PLACE = re.compile(r"/sources/(\d+)(?:/profiles/(\d+)(?:/observations/(\d+))?)?(.*)")


def _facts(content: Json, owner: str) -> list[tuple[str, str]]:
    paths = (path for path, field in FIELDS.items() if field.owner == owner and path not in IDENTIFIERS)
    stated = ((path, value_at(content, path)) for path in paths)
    return [(FIELDS[path].title, display.value(value, path)) for path, value in stated if is_known(value)]


def _sections(document: Json) -> Iterator[Json]:
    for source in document["sources"]:
        yield {"title": "Source", "facts": _facts({"source": source}, "source"), "output": source["output"]}
        for number, profile in enumerate(source["profiles"], 1):
            rows = [_facts(row, "observation") for row in profile["observations"][:MAX_SHOWN]]
            yield {
                "title": f"Profile {number}",
                "facts": _facts({"profile": profile}, "profile"),
                "rows": rows,
            }


def preview_of(document: Json) -> Json:
    sections = list(islice(_sections(document), MAX_SHOWN))
    total = sum(
        len(profile["observations"]) for source in document["sources"] for profile in source["profiles"]
    )
    shown = sum(len(section.get("rows", ())) for section in sections)
    return {"sections": sections, "total": total, "unshown": total - shown}


def in_words(problem: Problem) -> str:
    """`/sources/0/profiles/1/observations/0/value` as `Source 1, profile 2, row 1, value`."""
    if not (found := _PLACE.fullmatch(problem.pointer)):
        return str(problem)
    *places, rest = found.groups()
    steps = [
        f"{name} {int(at) + 1}" for name, at in zip(("Source", "profile", "row"), places, strict=True) if at
    ]
    field = display.words(rest.replace("/", " ")).strip()
    return f"{', '.join(filter(None, (*steps, field)))}: {problem.message}"

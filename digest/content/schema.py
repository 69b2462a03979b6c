"""The stored form of an issue. Published issues keep it for good, so keys are only ever added.

Text is stored whole and shortened on display, because a redaction could not find half a phrase.
"""

from collections.abc import Iterator
from typing import Literal, NotRequired, TypedDict

Topic = Literal["corrections", "retractions", "labels"]
TOPICS: tuple[Topic, ...] = ("corrections", "retractions", "labels")
PICK_SECTIONS = {
    "experiments": "Experiments",
    "hardware": "Hardware developments",
    "community": "Community discussions",
}


class Figure(TypedDict):
    id: str
    revision: int
    value: str
    text: str
    metric: str
    definition: str | None
    setup: list[str]
    label: str
    self_checked: bool
    status: str


class Source(TypedDict):
    key: str
    title: str | None
    author: str | None


class Arrivals(TypedDict):
    """A source's new records. `count` includes those that are not printed."""

    source: Source
    count: int
    figures: list[Figure]


class Difference(TypedDict):
    name: str
    old: str
    new: str


class Change(TypedDict):
    """One thing that happened, for the same reasons, to `count` records of a source."""

    status: str  # corrected, retracted, merged, restored or relabelled
    source: Source
    differences: list[Difference]
    reasons: list[str]
    evidence_url: str | None
    into: str | None
    count: int
    figures: list[Figure]
    shown_in: list[int]


class Changes(TypedDict):
    """`count` is of records, and includes those of changes that are not listed."""

    count: int
    listed: list[Change]


class ClosedGap(TypedDict):
    title: str
    figures: list[Figure]


class SnapshotNews(TypedDict):
    number: int
    status: str
    records: int | None
    reason: str | None


class Pick(TypedDict):
    section: str
    title: str
    url: str
    note: str
    record: str


class Content(TypedDict):
    new_records: NotRequired[int]
    new_sources: NotRequired[int]
    arrivals: NotRequired[list[Arrivals]]
    corrections: NotRequired[Changes]
    retractions: NotRequired[Changes]
    labels: NotRequired[Changes]
    gaps_closed: NotRequired[list[ClosedGap]]
    gaps_open: NotRequired[list[str]]
    snapshots: NotRequired[list[SnapshotNews]]
    featured: NotRequired[list[Figure]]
    thanks: NotRequired[list[str]]  # opaque actor ids


def has_news(content: Content) -> bool:
    return any(content.get(key) for key in ("new_records", *TOPICS, "gaps_closed", "snapshots"))


def changes_in(content: Content) -> Iterator[Change]:
    for topic in TOPICS:
        if topic in content:
            yield from content[topic]["listed"]


def figures_in(content: Content) -> Iterator[Figure]:
    yield from content.get("featured", [])
    for arrivals in content.get("arrivals", []):
        yield from arrivals["figures"]
    for change in changes_in(content):
        yield from change["figures"]
    for gap in content.get("gaps_closed", []):
        yield from gap["figures"]

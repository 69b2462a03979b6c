"""An issue as sections of entries. The web page, the feeds, the mail and the Markdown all print this."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from django.conf import settings
from django.utils import timezone
from django.utils.text import Truncator

from digest.content.schema import (
    PICK_SECTIONS,
    TOPICS,
    Arrivals,
    Change,
    Content,
    Figure,
    Source,
    Topic,
    changes_in,
)
from digest.models import Issue
from records.domain import display
from records.domain.values import counted
from records.infra.actors import credits_for

MAX_GAPS, MAX_SNAPSHOTS, MAX_THANKS = 6, 5, 40
_TITLES = {"corrections": "Corrections", "retractions": "Retractions", "labels": "Label changes"}


class Link(NamedTuple):
    text: str
    url: str | None = None


class Row(NamedTuple):
    figure: Link
    label: str
    label_class: str
    record_id: str
    setup: str


class Series(NamedTuple):
    """Figures of one metric, unit and definition. Others never share their table."""

    metric: str
    rows: list[Row]


@dataclass(kw_only=True)
class Entry:
    heading: Link | None = None
    tag: str = ""
    byline: str = ""
    markdown: str = ""
    differences: Sequence[tuple[str, str, str]] = ()
    reasons: Sequence[str] = ()
    setup: str = ""
    series: Sequence[Series] = ()
    links: list[Link] = field(default_factory=list)


@dataclass
class Section:
    title: str
    entries: Sequence[Entry] = ()
    lead: str = ""
    items: Sequence[Link] = ()
    more: Link | None = None


def absolute(url: str) -> str:
    """Links to this site are paths, until they leave it in a feed, a mail or a terminal."""
    return f"{settings.BASE_URL}{url}" if url.startswith("/") else url


def day(moment: datetime | None) -> str:
    local = (moment or timezone.now()).astimezone(settings.DIGEST_TIME_ZONE)
    return f"{local.day} {local:%B %Y}"


def hour(moment: datetime) -> str:
    local = moment.astimezone(settings.DIGEST_TIME_ZONE)
    return f"{local:%A} {day(moment)} at {local:%H:%M %Z}"


def dateline(issue: Issue) -> str:
    moment = issue.published_at or timezone.now()
    return f"{day(moment)} · week {moment.astimezone(settings.DIGEST_TIME_ZONE):%G-W%V}"


def _short(text: str, most: int = 300) -> str:
    return Truncator(text).chars(most)


def _with_figures(entry: Entry, figures: Sequence[Figure]) -> Entry:
    """What the figures' setups share is said once."""
    if not figures:
        return entry
    shared = [part for part in figures[0]["setup"] if all(part in other["setup"] for other in figures)]
    series = defaultdict(list)
    for figure in figures:
        label = display.label(figure["label"], figure["self_checked"]).lower()
        own = " · ".join(_short(part, 80) for part in figure["setup"] if part not in shared)
        link = Link(figure["text"], f"/records/{figure['id']}/")
        unit = figure["text"].rpartition(" ")[2]
        series[figure["metric"], unit, figure["definition"]].append(
            Row(link, label, figure["label"], figure["id"], own)
        )
    entry.setup = " · ".join(_short(part, 80) for part in shared)
    entry.series = [Series(metric, rows) for (metric, _, _), rows in series.items()]
    return entry


def _source_entry(source: Source, count: int, figures: Sequence[Figure]) -> Entry:
    url = f"/sources/{source['key']}/"
    entry = Entry(heading=Link(_short(source["title"] or source["key"], 160), url))
    if count > len(figures):
        entry.links.append(Link(f"And {count - len(figures):,} more from this source", url))
    return _with_figures(entry, figures)


def _arrivals(arrivals: Arrivals) -> Entry:
    entry = _source_entry(arrivals["source"], arrivals["count"], arrivals["figures"])
    author = arrivals["source"]["author"]
    entry.byline = counted(arrivals["count"], "observation") + (f" by {_short(author, 80)}" if author else "")
    return entry


def _change(change: Change, here: int | None) -> Entry:
    entry = _source_entry(change["source"], change["count"], change["figures"])
    entry.tag = "" if change["status"] == "relabelled" else change["status"]
    entry.differences = [(d["name"], _short(d["old"]), _short(d["new"])) for d in change["differences"]]
    entry.reasons = [_short(reason, 1500) for reason in change["reasons"]]
    if change["into"]:
        entry.links.append(Link(f"Merged into {change['into']}", f"/records/{change['into']}/"))
    if change["evidence_url"]:
        entry.links.append(Link("Evidence for the correction", change["evidence_url"]))
    earlier = (number for number in change["shown_in"] if number != here)
    entry.links += [Link(f"Shown in Digest {number}", f"/digest/{number}/") for number in earlier]
    return entry


def change_sections(
    content: Content, topics: Sequence[Topic] = TOPICS, *, here: int | None = None
) -> Iterator[Section]:
    """`here` is the number of the issue that the reader is already looking at."""
    for topic in topics:
        if topic in content:
            listed = content[topic]["listed"]
            section = Section(_TITLES[topic], [_change(change, here) for change in listed])
            if rest := content[topic]["count"] - sum(change["count"] for change in listed):
                section.more = Link(f"And {counted(rest, 'more record')}, each with its history", "/")
            yield section


def _picks(issue: Issue) -> Iterator[Section]:
    featured = {figure["id"]: [figure] for figure in issue.content.get("featured", [])}
    for name, title in PICK_SECTIONS.items():
        entries = [
            _with_figures(
                Entry(heading=Link(pick["title"], pick["url"] or None), markdown=pick["note"]),
                featured.get(pick["record"], []),
            )
            for pick in issue.picks
            if pick["section"] == name
        ]
        if entries:
            yield Section(title, entries)


def _new(content: Content) -> Iterator[Section]:
    if not (arrivals := content.get("arrivals")):
        return
    records, sources = content["new_records"], content["new_sources"]
    lead = f"{counted(records, 'observation')} from {counted(sources, 'source')}, in order of arrival."
    section = Section("New observations", [_arrivals(source) for source in arrivals], lead)
    if sources > len(arrivals):
        rest = counted(records - sum(source["count"] for source in arrivals), "more observation")
        section.more = Link(f"And {rest} from {counted(sources - len(arrivals), 'source')}", "/")
    yield section


def _gaps(content: Content, rotation: int) -> Iterator[Section]:
    if closed := content.get("gaps_closed"):
        entries = [_with_figures(Entry(heading=Link(gap["title"])), gap["figures"]) for gap in closed]
        yield Section("Gaps closed", entries)
    if titles := content.get("gaps_open"):
        first = rotation % len(titles)  # so that each issue names others
        chosen = (titles[first:] + titles[:first])[:MAX_GAPS]
        more = Link(f"See the {counted(len(titles), 'open gap')}", "/gaps/")
        lead = "No source-checked evidence yet, which says nothing about the hardware."
        yield Section("Evidence still wanted", lead=lead, items=[*map(Link, chosen)], more=more)


def _snapshots(content: Content) -> Iterator[Section]:
    if not (snapshots := content.get("snapshots")):
        return
    sealed = [news for news in snapshots if news["status"] == "sealed"]
    items = []
    for news in (news for news in snapshots if news not in sealed[:-MAX_SNAPSHOTS]):
        what = (
            "withdrawn" if news["records"] is None else f"sealed, with {counted(news['records'], 'record')}"
        )
        why = f". {_short(news['reason'])}" if news["reason"] else ""
        items.append(Link(f"Snapshot {news['number']} was {what}{why}"))
    yield Section("Snapshots", items=items, more=Link("Download a snapshot", "/snapshots/"))


def _thanks(content: Content, credit: Mapping[str, str]) -> Iterator[Section]:
    names = sorted(
        {credit[actor] for actor in content.get("thanks", []) if actor in credit}, key=str.casefold
    )
    if len(names) > MAX_THANKS:
        names[MAX_THANKS:] = [counted(len(names) - MAX_THANKS, "other")]
    if names:
        listed = " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
        yield Section("Thanks", lead=f"Thanks to {listed} for this issue's figures and corrections.")


def credit_in(issues: Sequence[Issue]) -> dict[str, str]:
    return credits_for(actor for issue in issues for actor in issue.content.get("thanks", []))


def sections(issue: Issue, credit: Mapping[str, str]) -> Iterator[Section]:
    content: Content = issue.content
    yield from change_sections(content, ("corrections", "retractions"))
    yield from _picks(issue)
    yield from _new(content)
    yield from change_sections(content, ("labels",))
    yield from _gaps(content, rotation=issue.start)
    yield from _snapshots(content)
    if issue.workshop_url:
        yield Section("Weekly workshop", more=Link("Join this week's workshop", issue.workshop_url))
    yield from _thanks(content, credit)


def in_brief(issue: Issue) -> str:
    """As in `12 new observations, 1 record corrected`."""
    content: Content = issue.content
    counts = {topic: content[topic]["count"] if topic in content else 0 for topic in TOPICS}
    restored = any(change["status"] == "restored" for change in changes_in(content))
    parts = (
        (content.get("new_records", 0), "new observation", ""),
        (counts["corrections"], "record", " corrected"),
        (counts["retractions"], "record", " withdrawn or restored" if restored else " withdrawn"),
        (counts["labels"], "label", " changed"),
        (len(content.get("gaps_closed", [])), "gap", " closed"),
        (len(content.get("snapshots", [])), "snapshot", ""),
        (len(issue.picks), "pick", ""),
    )
    said = ", ".join(counted(count, noun) + rest for count, noun, rest in parts if count)
    return said or ("A note from the editor" if issue.corrects_id else "Nothing new")

"""The net changes to records between two log sizes. A change that was undone in between is none."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db.models import QuerySet

from digest.content.figures import figures_of, printed, source_of
from digest.content.schema import TOPICS, Change, Content, Topic
from digest.models import Mention
from records import queries
from records.domain import display
from records.domain.events import Corrected, Merged, Published, Redacted, Relabelled, Restored, Retracted
from records.domain.fields import IDENTIFIERS, differences
from records.domain.records import Label, Record, Status
from records.infra import batching
from records.log import store
from records.models import Revision
from records.proofs.entries import Logged

MAX_CHANGES, MAX_FIGURES = 12, 4
_FIGURE_PATHS = ("value", "value_high", "unit", "qualifier", "dispersion")
_STATUS_KINDS = (Retracted.kind, Merged.kind, Restored.kind)
_ERASED = "The reason was erased by a redaction."


class Happening(NamedTuple):
    """What happened to one record. Records of a source with equal happenings are reported together."""

    topic: Topic
    status: str
    differences: tuple[tuple[str, str, str], ...] = ()
    reasons: tuple[str, ...] = ()
    evidence_url: str | None = None
    into: str | None = None
    good_news: bool = False  # a label rose, so nobody was misled


@dataclass(frozen=True)
class Story:
    """One record over the range. `mentions` are the times that readers were shown it, oldest first."""

    before: Record
    after: Record
    logged: list[Logged]
    mentions: list[Mention]

    @property
    def is_new(self) -> bool:
        return self.logged[0].entry.revision == 1

    @property
    def was_active(self) -> bool:
        # Read from the entries' kinds, which outlast a redaction.
        moves = [entry.kind for entry, _ in self.logged if entry.kind in _STATUS_KINDS]
        return moves[0] != Restored.kind if moves else self.after.status is Status.ACTIVE

    def happenings(self) -> Iterator[Happening]:
        if self.after.status is not Status.ACTIVE:
            if self.was_active and not self.is_new:
                yield self._withdrawal()
            return
        if not self.was_active:
            yield Happening("retractions", "restored", reasons=self._reasons(Restored)[-1:])
        if change := self._correction() or self._relabelling():
            yield change

    def corrections(self) -> list[Corrected]:
        """The corrections that still count at the end of the range."""
        changed = differences(self.before.content, self.after.content).keys()
        return [e for _, e in self.logged if isinstance(e, Corrected) and changed & e.changes.keys()]

    def _reasons(self, kind: type[Restored | Relabelled | Redacted]) -> tuple[str, ...]:
        return tuple(event.reason or "" for _, event in self.logged if event and isinstance(event, kind))

    def _withdrawal(self) -> Happening:
        standing = self.after.standing
        reasons = (standing.status_reason or _ERASED,)
        return Happening("retractions", self.after.status.value, reasons=reasons, into=standing.merged_into)

    def _correction(self) -> Happening | None:
        changed, corrections = list(self._differences()), self.corrections()
        if not changed:
            return None
        reasons = tuple(dict.fromkeys(event.reason for event in corrections if event.reason))
        return Happening(
            "corrections",
            "corrected",
            (*changed, *self._label_difference()),
            reasons or self._any_reason(),
            corrections[-1].source_url if corrections else None,
        )

    def _any_reason(self) -> tuple[str, ...]:
        given = [event.reason for _, event in self.logged if isinstance(event, Corrected | Redacted)]
        return (given[-1] if given and given[-1] else _ERASED,)

    def _differences(self) -> Iterator[tuple[str, str, str]]:
        before, after = self.before.content, self.after.content
        if self.mentions and before["value"] == after["value"]:
            # Readers may know another value than `before`: a redacted one, or one from a correction issue.
            before = before | {"value": self.mentions[-1].value}
        reprinted = printed(before) != printed(after)
        if reprinted:
            yield display.field("value"), printed(before), printed(after)
        for path, change in differences(before, after).items():
            if path not in IDENTIFIERS and not (reprinted and path in _FIGURE_PATHS):
                old, new = (display.value(change[side], path) for side in ("old", "new"))
                yield display.field(path), old, new

    @property
    def _old_label(self) -> Label:
        if self.mentions and self.before.label is self.after.label:
            return Label(self.mentions[-1].label)
        return self.before.label

    def _label_difference(self) -> tuple[tuple[str, str, str], ...]:
        old, new = self._old_label, self.after.label
        return () if old is new else (("Label", old.value, new.value),)

    def _relabelling(self) -> Happening | None:
        if not (changed := self._label_difference()):
            return None
        steps = [e for _, e in self.logged if isinstance(e, Relabelled) and e.old != e.new]
        reasons = (steps[-1].reason,) if steps and steps[-1].reason else ()
        rose = self.after.label.outranks(self._old_label)
        return Happening("labels", "relabelled", changed, reasons, good_news=rose)


def _stories(record_ids: Sequence[str], start: int, end: int, shown: QuerySet[Mention]) -> Iterator[Story]:
    revisions = Revision.objects.filter(record_id__in=record_ids, since__gte=start, since__lt=end)
    logged, mentions = defaultdict(list), defaultdict(list)
    for step in store.read_at(list(revisions.values_list("since", flat=True))):
        logged[step.entry.stream].append(step)
    numbered = shown.filter(record_id__in=record_ids).select_related("issue").defer("issue__content")
    for mention in numbered.order_by("issue__number"):
        mentions[mention.record_id].append(mention)
    befores, afters = queries.records_by_id(record_ids, start), queries.records_by_id(record_ids, end)
    for record_id in filter(afters.__contains__, record_ids):
        before = befores.get(record_id) or _first_state(logged[record_id]) or afters[record_id]
        yield Story(before, afters[record_id], logged[record_id], mentions[record_id])


def _first_state(logged: list[Logged]) -> Record | None:
    for entry, event in logged:
        if isinstance(event, Published):
            return event.state()
        if isinstance(event, Redacted):
            return event.state(entry.revision)
    return None


@dataclass
class _Group:
    happening: Happening
    owed: list[Record] = field(default_factory=list)
    sample: list[Record] = field(default_factory=list)
    shown_in: set[int] = field(default_factory=set)
    count: int = 0

    def frozen(self) -> Change:
        records, happening = self.owed + self.sample[: max(MAX_FIGURES - len(self.owed), 0)], self.happening
        return {
            "status": happening.status,
            "source": source_of(records[0]),
            "differences": [
                {"name": name, "old": old, "new": new} for name, old, new in happening.differences
            ],
            "reasons": list(filter(None, happening.reasons)),
            "evidence_url": happening.evidence_url,
            "into": happening.into,
            "count": self.count,
            "figures": figures_of(records),
            "shown_in": sorted(self.shown_in),
        }


class _Tally:
    """One topic's changes. What readers are owed is always kept; the rest while there is room."""

    def __init__(self) -> None:
        self.groups: dict[tuple[str, Happening], _Group] = {}
        self.count = 0

    def add(self, story: Story, happening: Happening, *, owed: bool) -> None:
        self.count += 1
        key = story.after.source["key"], happening
        if not (owed or key in self.groups or len(self.groups) < MAX_CHANGES):
            return
        group = self.groups.setdefault(key, _Group(happening))
        group.count += 1
        if owed:
            group.owed.append(story.after)
            group.shown_in.update(mention.issue.number for mention in story.mentions if mention.issue.number)
        elif len(group.sample) < MAX_FIGURES:
            group.sample.append(story.after)

    def listed(self) -> list[Change]:
        return [group.frozen() for group in sorted(self.groups.values(), key=lambda group: not group.owed)]


def _changed(
    revisions: QuerySet[Revision], start: int, end: int, shown: QuerySet[Mention]
) -> Iterator[Story]:
    changed = revisions.filter(since__gte=start, since__lt=end, revision__gt=1).order_by("record_id")
    for batch in batching.batches(changed.values_list("record_id", flat=True).distinct().iterator()):
        yield from _stories(batch, start, end, shown)


def _content(tallies: dict[Topic, _Tally]) -> Content:
    content: Content = {}
    for topic in TOPICS:
        if tally := tallies.get(topic):
            content[topic] = {"count": tally.count, "listed": tally.listed()}
    return content


def between(start: int, end: int) -> Content:
    """Every record's changes, and who proposed the corrections among them."""
    tallies: dict[Topic, _Tally] = defaultdict(_Tally)
    proposers: set[str] = set()
    for story in _changed(Revision.objects.all(), start, end, Mention.objects.published()):
        for happening in story.happenings():
            tallies[happening.topic].add(
                story, happening, owed=bool(story.mentions) and not happening.good_news
            )
            if happening.topic == "corrections":
                proposers.update(*(event.proposers for event in story.corrections()))
    return _content(tallies) | {"thanks": sorted(proposers)}


def to_shown(shown: QuerySet[Mention], start: int, end: int, *, good_news: bool = True) -> Content:
    """The changes to figures that were shown, with none left out. It is empty if there are none."""
    tallies: dict[Topic, _Tally] = defaultdict(_Tally)
    for story in _changed(
        Revision.objects.filter(record_id__in=shown.values("record_id")), start, end, shown
    ):
        for happening in story.happenings():
            if good_news or not happening.good_news:
                tallies[happening.topic].add(story, happening, owed=True)
    return _content(tallies)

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


class NetChange(NamedTuple):
    """What happened to one record. Records of a source with equal changes are reported together."""

    topic: Topic
    status: str
    differences: tuple[tuple[str, str, str], ...] = ()
    reasons: tuple[str, ...] = ()
    evidence_url: str | None = None
    into: str | None = None
    good_news: bool = False  # a label rose, so nobody was misled


@dataclass(frozen=True)
class RecordHistory:
    """One record over a range of the log. `mentions` are the times that readers were shown it, oldest first."""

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

    def net_changes(self) -> Iterator[NetChange]:
        if self.after.status is not Status.ACTIVE:
            if self.was_active and not self.is_new:
                yield self._withdrawal()
            return
        if not self.was_active:
            yield NetChange("retractions", "restored", reasons=self._reasons(Restored)[-1:])
        if change := self._correction() or self._relabelling():
            yield change

    def corrections(self) -> list[Corrected]:
        """The corrections that still count at the end of the range."""
        changed = differences(self.before.content, self.after.content).keys()
        return [e for _, e in self.logged if isinstance(e, Corrected) and changed & e.changes.keys()]

    def _reasons(self, kind: type[Restored | Relabelled | Redacted]) -> tuple[str, ...]:
        return tuple(event.reason or "" for _, event in self.logged if event and isinstance(event, kind))

    def _withdrawal(self) -> NetChange:
        standing = self.after.standing
        reasons = (standing.status_reason or _ERASED,)
        return NetChange("retractions", self.after.status.value, reasons=reasons, into=standing.merged_into)

    def _correction(self) -> NetChange | None:
        changed, corrections = list(self._differences()), self.corrections()
        if not changed:
            return None
        reasons = tuple(dict.fromkeys(event.reason for event in corrections if event.reason))
        return NetChange(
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
                old, new = display.value(change["old"], path), display.value(change["new"], path)
                yield display.field(path), old, new

    @property
    def _old_label(self) -> Label:
        if self.mentions and self.before.label is self.after.label:
            return Label(self.mentions[-1].label)
        return self.before.label

    def _label_difference(self) -> tuple[tuple[str, str, str], ...]:
        old, new = self._old_label, self.after.label
        return () if old is new else (("Label", old.value, new.value),)

    def _relabelling(self) -> NetChange | None:
        if not (changed := self._label_difference()):
            return None
        steps = [e for _, e in self.logged if isinstance(e, Relabelled) and e.old != e.new]
        reasons = (steps[-1].reason,) if steps and steps[-1].reason else ()
        rose = self.after.label.outranks(self._old_label)
        return NetChange("labels", "relabelled", changed, reasons, good_news=rose)


def _histories(
    record_ids: Sequence[str], start: int, end: int, shown: QuerySet[Mention]
) -> Iterator[RecordHistory]:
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
        yield RecordHistory(before, afters[record_id], logged[record_id], mentions[record_id])


def _first_state(logged: list[Logged]) -> Record | None:
    for entry, event in logged:
        if isinstance(event, Published):
            return event.state()
        if isinstance(event, Redacted):
            return event.state(entry.revision)
    return None


@dataclass
class _Group:
    change: NetChange
    owed: list[Record] = field(default_factory=list)
    sample: list[Record] = field(default_factory=list)
    shown_in: set[int] = field(default_factory=set)
    count: int = 0

    def stored(self) -> Change:
        records, change = self.owed + self.sample[: max(MAX_FIGURES - len(self.owed), 0)], self.change
        return {
            "status": change.status,
            "source": source_of(records[0]),
            "differences": [{"name": name, "old": old, "new": new} for name, old, new in change.differences],
            "reasons": list(filter(None, change.reasons)),
            "evidence_url": change.evidence_url,
            "into": change.into,
            "count": self.count,
            "figures": figures_of(records),
            "shown_in": sorted(self.shown_in),
        }


class _TopicChanges:
    """Changes to figures that readers were shown (`owed`) are always listed; the rest while there is room."""

    def __init__(self) -> None:
        self.groups: dict[tuple[str, NetChange], _Group] = {}
        self.count = 0

    def add(self, history: RecordHistory, change: NetChange, *, owed: bool) -> None:
        self.count += 1
        key = history.after.source["key"], change
        if not (owed or key in self.groups or len(self.groups) < MAX_CHANGES):
            return
        group = self.groups.setdefault(key, _Group(change))
        group.count += 1
        if owed:
            group.owed.append(history.after)
            group.shown_in.update(
                mention.issue.number for mention in history.mentions if mention.issue.number
            )
        elif len(group.sample) < MAX_FIGURES:
            group.sample.append(history.after)

    def listed(self) -> list[Change]:
        return [group.stored() for group in sorted(self.groups.values(), key=lambda group: not group.owed)]


def _changed(
    revisions: QuerySet[Revision], start: int, end: int, shown: QuerySet[Mention]
) -> Iterator[RecordHistory]:
    changed = revisions.filter(since__gte=start, since__lt=end, revision__gt=1).order_by("record_id")
    for batch in batching.batches(changed.values_list("record_id", flat=True).distinct().iterator()):
        yield from _histories(batch, start, end, shown)


def _content(by_topic: dict[Topic, _TopicChanges]) -> Content:
    content: Content = {}
    for topic in TOPICS:
        if changes := by_topic.get(topic):
            content[topic] = {"count": changes.count, "listed": changes.listed()}
    return content


def between(start: int, end: int) -> Content:
    """Every record's changes, and who proposed the corrections among them."""
    by_topic: dict[Topic, _TopicChanges] = defaultdict(_TopicChanges)
    proposers: set[str] = set()
    for history in _changed(Revision.objects.all(), start, end, Mention.objects.published()):
        for change in history.net_changes():
            by_topic[change.topic].add(history, change, owed=bool(history.mentions) and not change.good_news)
            if change.topic == "corrections":
                proposers.update(*(event.proposers for event in history.corrections()))
    return _content(by_topic) | {"thanks": sorted(proposers)}


def to_shown(shown: QuerySet[Mention], start: int, end: int, *, good_news: bool = True) -> Content:
    """The changes to figures that were shown, with none left out. It is empty if there are none."""
    by_topic: dict[Topic, _TopicChanges] = defaultdict(_TopicChanges)
    for history in _changed(
        Revision.objects.filter(record_id__in=shown.values("record_id")), start, end, shown
    ):
        for change in history.net_changes():
            if good_news or not change.good_news:
                by_topic[change.topic].add(history, change, owed=True)
    return _content(by_topic)

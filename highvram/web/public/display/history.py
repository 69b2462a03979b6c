"""A record's events, told to a reader. People appear by the credit that they chose, or not by name at all."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from records.domain import display
from records.domain.corrections import CATEGORIES
from records.domain.events import Corrected, Event, Merged, Published, Redacted, Relabelled
from records.domain.ids import OPERATOR
from records.domain.records import Record
from records.infra.actors import credits_for
from records.proofs.entries import Entry, Logged


class People:
    def __init__(self, record: Record, history: Sequence[Logged]) -> None:
        ids = {*record.standing.submitters, *filter(None, [record.standing.checked_by])}
        for entry, event in history:
            ids |= {entry.actor, *_suppliers(event)}
        self._credits = credits_for(ids)

    def moderator(self, actor: str) -> str:
        return "the operator" if actor == OPERATOR else self._credits.get(actor, f"moderator {actor[:8]}")

    def contributors(self, actors: Iterable[str]) -> str:
        return ", ".join(
            dict.fromkeys(self._credits.get(actor, "an unnamed contributor") for actor in actors)
        )


class Step(NamedTuple):
    entry: Entry
    event: Event | None
    title: str
    who: str
    other_record: str | None

    @property
    def is_correction(self) -> bool:
        return self.entry.kind == Corrected.kind


def _suppliers(event: Event | None) -> list[str]:
    if isinstance(event, Published):
        return event.submitters
    return event.proposers if isinstance(event, Corrected) else []


def _title(entry: Entry, event: Event | None) -> str:
    if isinstance(event, Relabelled):
        if event.disagreement:
            return "Disagreement linked"
        if event.unlinked:
            return "Disagreement taken back"
        return f"Label changed from {event.old} to {event.new}"
    if isinstance(event, Corrected) and event.category in CATEGORIES:
        return f"Corrected: {CATEGORIES[event.category].lower()}"
    if isinstance(event, Redacted) and event.fields:
        return f"Redacted: {', '.join(map(display.field, event.fields))}"
    return entry.kind.removeprefix("record.").capitalize()


def _who(entry: Entry, event: Event | None, people: People) -> str:
    if isinstance(event, Relabelled) and event.automatic:
        return "Automatic"
    moderator, suppliers = people.moderator(entry.actor), people.contributors(_suppliers(event))
    if isinstance(event, Published) and event.via == OPERATOR:
        return "Loaded by the operator, without review" + (f", for {suppliers}" if suppliers else "")
    verb = "Submitted" if isinstance(event, Published) else "Proposed"
    said = f"{verb} by {suppliers}, accepted by {moderator}" if suppliers else f"By {moderator}"
    return said + (" (self-checked)" if getattr(event, "self_checked", False) else "")


def _other_record(event: Event | None) -> str | None:
    if isinstance(event, Relabelled):
        return event.reproduction or event.disagreement or event.unlinked
    return event.into if isinstance(event, Merged) else None


def steps(history: Sequence[Logged], people: People) -> list[Step]:
    """Newest first."""
    return [
        Step(entry, event, _title(entry, event), _who(entry, event, people), _other_record(event))
        for entry, event in reversed(history)
    ]

"""Correcting fields. A correction holds, for each field, the value seen and the value proposed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from records.domain import ids, labels
from records.domain.content import Content, FieldChange
from records.domain.errors import Invalid, Problem, Stale, pointer_to
from records.domain.events import Corrected, Event
from records.domain.fields import (
    FIELDS,
    IDENTIFIERS,
    differences,
    observation_faults,
    unknown_key,
    value_at,
    with_value,
)
from records.domain.records import Record

CATEGORIES = {
    "transcription_error": "Transcription error",
    "source_corrected": "The source was corrected",
    "missing_context": "Missing context",
    "comparability": "Dispute of comparability",
}
CORRECTABLE = [path for path in FIELDS if path not in IDENTIFIERS]


@dataclass(frozen=True)
class FieldMerge:
    """One field of a three-way merge."""

    path: str
    seen: Any
    current: Any
    proposed: Any

    @property
    def conflicts(self) -> bool:
        return bool(self.current != self.seen)


def _whole_fields(content: Content, changes: Mapping[str, object]) -> dict[str, tuple[str, object]]:
    """Fold a change to part of a field, such as one setting or a quantity's value, into the whole field."""
    whole: dict[str, tuple[str, object]] = {}
    for name, value in changes.items():
        keys = name.split(".", 3)
        field = FIELDS.get(".".join(keys[:3]))
        if len(keys) == 4 and field and field.kind.name in ("map", "quantity"):
            before = whole[field.path][1] if field.path in whole else value_at(content, field.path)
            whole[field.path] = name, {**(before if isinstance(before, dict) else {}), keys[3]: value}
        else:
            whole[name] = name, value
    return whole


def changed_content(content: Content, changes: Mapping[str, object]) -> Content:
    """Validate proposed values, and return the content that they would give."""
    problems: list[Problem] = []
    for path, (name, raw) in _whole_fields(content, changes).items():
        pointer = pointer_to("/changes", name)
        if path in IDENTIFIERS:
            problems.append(Problem(pointer, "An id is permanent."))
        elif path not in FIELDS:
            problems.append(Problem(pointer, unknown_key(path, CORRECTABLE)))
        else:
            try:
                content = with_value(content, path, FIELDS[path].kind.clean(raw, pointer))
            except Invalid as error:
                problems += error.problems
    if problems := problems or _faults(content):
        raise Invalid("The proposed values are not valid.", problems=problems)
    return content


def _faults(content: Content) -> list[Problem]:
    return [Problem(f"/changes/{key}", fault) for key, fault in observation_faults(content).items()]


def propose(seen: Record, changes: Mapping[str, object]) -> dict[str, FieldChange]:
    """`{path: {"old": seen, "new": proposed}}`, without the fields that would stay as they are."""
    proposal = differences(seen.content, changed_content(seen.content, changes))
    if not proposal:
        raise Invalid.at("/changes", "This changes nothing: the record already has these values.")
    return proposal


def three_way(record: Record, changes: Mapping[str, FieldChange]) -> list[FieldMerge]:
    return [
        FieldMerge(path, change["old"], record.get(path), change["new"]) for path, change in changes.items()
    ]


def merged_content(record: Record, changes: Mapping[str, FieldChange]) -> Content:
    """Corrections to different fields merge; to the same field they conflict."""
    record.must_be_active()
    content, problems = record.content, []
    for field in three_way(record, changes):
        content = with_value(content, field.path, field.proposed)
        if field.conflicts:
            message = f"This was {field.seen!r} and is now {field.current!r}."
            problems.append(Problem(pointer_to("/changes", field.path), message))
    if problems := problems or _faults(content):
        message = f"The record has changed since, and is now at revision {record.revision}."
        raise Stale(message, code="conflict", problems=problems)
    return content


def spread(
    record: Record, content: Content, source_records: Sequence[Record]
) -> Iterator[tuple[Record, Content]]:
    """Each record that a change to `record` affects, with its new content; `record` itself first.

    Retracted and merged records are affected too, so that a restored one agrees with its source.
    """
    others = [other for other in source_records if other.id != record.id]
    key, profile = record.source["key"], content["profile"]
    if ids.configuration_id(key, profile) != ids.configuration_id(key, record.profile):
        rest = [other.profile for other in others if other.profile["id"] != profile["id"]]
        profile = {**profile, "configuration_id": ids.configuration_among(key, profile, rest)}
    yield record, {**content, "profile": profile}
    for other in others:
        shared = profile if other.profile["id"] == profile["id"] else other.profile
        if (shared, content["source"]) != (other.profile, other.source):
            yield other, {**other.content, "source": content["source"], "profile": shared}


def correct(
    record: Record, correction: Corrected, source_records: Sequence[Record] = ()
) -> list[tuple[Record, list[Event]]]:
    """The events for every record that the correction affects."""
    affected = []
    for target, content in spread(record, merged_content(record, correction.changes), source_records):
        changes = differences(target.content, content)
        voids = any(FIELDS[path].is_evidence for path in changes)
        corrected = replace(correction, changes=changes, voids_check=voids)
        affected.append((target, [corrected, *(labels.void_check(target) if voids else [])]))
    return affected

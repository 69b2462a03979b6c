"""What an item says: a submission's document, or a request about a published record."""

from typing import TypeAlias, TypedDict

from records.domain.content import FieldChange, Observation, Profile, Source


class SubmittedProfile(Profile):
    observations: list[Observation]


class SubmittedSource(Source):
    output: str | None
    profiles: list[SubmittedProfile]


class SubmissionDocument(TypedDict):
    format: str
    version: int
    sources: list[SubmittedSource]


class SubmissionContent(TypedDict):
    document: SubmissionDocument
    add_to: str | None  # the key of a published source that these rows belong to


class RetractionContent(TypedDict):
    record: str
    reason: str


class CorrectionContent(TypedDict):
    record: str
    revision: int  # the one that its author saw
    changes: dict[str, FieldChange]  # by path
    source_url: str
    reason: str
    category: str | None


RequestContent: TypeAlias = CorrectionContent | RetractionContent
ItemContent: TypeAlias = SubmissionContent | RequestContent

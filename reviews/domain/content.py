"""What an item says: a submission's document, or a request about a published record."""

from typing import TypeAlias, TypedDict, TypeGuard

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


def is_submission(content: ItemContent) -> TypeGuard[SubmissionContent]:
    return "document" in content


def is_request(content: ItemContent) -> TypeGuard[RequestContent]:
    return "record" in content


def is_correction(content: ItemContent) -> TypeGuard[CorrectionContent]:
    return "changes" in content


class StoredFinding(TypedDict):
    """An entry of `Item.findings`: a `Finding` as JSON."""

    code: str
    message: str
    rows: list[str]
    records: list[str]
    items: list[int]

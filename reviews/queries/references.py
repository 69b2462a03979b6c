"""Finding the record or source that a request names, and refusing the request if there is none."""

from records import queries as records
from records.domain.errors import Invalid, NotFound
from records.domain.records import Record
from records.domain.values import shown
from reviews.domain.content import SubmissionDocument


def named_record(record_id: str, pointer: str) -> Record:
    """A record that the input names; if there is none, it is the input that is wrong."""
    try:
        return records.record(record_id)
    except NotFound as error:
        raise Invalid.at(pointer, error.message) from None


def must_be_source(key: str) -> None:
    if not records.is_source(key):
        raise NotFound(f"There is no source {shown(key)}.")


def source_records(key: str) -> list[Record]:
    must_be_source(key)
    return records.source_records(key)


def source_to_add_to(key: str | None, document: SubmissionDocument) -> str | None:
    if key is None:
        return None
    if len(document["sources"]) > 1:
        raise Invalid.at("/add_to", "Only a submission of one source can be added to a published source.")
    if not records.is_source(key):
        raise Invalid.at("/add_to", f"There is no published source {shown(key)}.")
    return key

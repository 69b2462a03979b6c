"""What a reader needs in order to use a figure at all, and a moderator to check it."""

from collections.abc import Iterator, Sequence

from records.domain.content import Content
from records.domain.fields import FIELDS, value_at
from records.domain.labels import missing_for_source_check
from records.domain.names import Catalogue
from records.domain.records import Record
from reviews.checks.finding import Finding

ESSENTIAL = ("profile.hardware.name", "profile.model.name", "profile.runtime.name")
EXPECTED = (*ESSENTIAL, "profile.model.quantization")


def missing_evidence(rows: Sequence[Content], names: Catalogue) -> Iterator[Finding]:
    """It is graver when a source never names an essential than when one of its rows leaves it out."""
    never = {path for path in ESSENTIAL if all(value_at(row, path) is None for row in rows)}
    for row in rows:
        if lacking := [path for path in EXPECTED if value_at(row, path) is None]:
            titles = ", ".join(FIELDS[path].title.lower() for path in lacking)
            code = "missing_evidence" if never else "incomplete_evidence"
            yield Finding(code, f"Not reported: {titles}.", (row["id"],))


def uncheckable(rows: Sequence[Content], names: Catalogue) -> Iterator[Finding]:
    for row in rows:
        if missing := missing_for_source_check(Record(row)):
            message = f"This can be published, but not source-checked without {' and '.join(missing)}."
            yield Finding("uncheckable", message, (row["id"],))

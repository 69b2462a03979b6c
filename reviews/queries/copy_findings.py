"""The finding that a figure is not in what is kept of its source."""

from collections.abc import Iterator, Sequence

from django.db.models import QuerySet

from records import queries as records
from records.domain.content import Content
from records.domain.copies import Copy
from records.infra.cached_queries import cached_query
from records.models import Revision
from records.queries import copies
from reviews.checks.finding import Finding, printed
from reviews.copies.anchoring import is_derived
from reviews.copies.text import Text
from reviews.domain.content import SubmissionContent
from reviews.intake.document import contents
from reviews.queries import anchors, kept_files

CODE, _MAX_COPIES = "not_in_copy", 4


def _missing(rows: Sequence[Content], texts: Sequence[Text], where: str) -> Iterator[Finding]:
    """Where a figure stands does not matter here, so the work grows only with the text. A derived one is in none."""
    for row in rows if texts else ():
        if not is_derived(row) and not any(text.with_value(row["value"]) for text in texts):
            yield Finding(CODE, f"{printed(row)} is not in {where}.", (row["id"],))


def _in_copies(rows: Sequence[Content], held: Sequence[Copy]) -> Iterator[Finding]:
    if newest := sorted(held, key=lambda copy: copy.position)[-_MAX_COPIES:]:
        where = f"the source's copy of {newest[-1].captured:%Y-%m-%d}"
        yield from _missing(rows, [kept_files.text_of(copy) for copy in newest], where)


@cached_query
def _keys_at(url: str) -> QuerySet[Revision, str | None]:
    keys = records.active().filter(source_url=url).order_by().values_list("source_key", flat=True)
    return keys.distinct()[:_MAX_COPIES]


def _sources_at(url: str | None) -> list[str]:
    """By the very link, which an index finds."""
    return list(map(str, _keys_at(url))) if url else []


def of_submission(content: SubmissionContent) -> Iterator[Finding]:
    """Against its own output, and against any copy of the page that it cites."""
    for source in content["document"]["sources"]:
        rows = list(contents([source]))
        if source["output"]:
            yield from _missing(rows, [Text(source["output"])], "the output that came with it")
        cited = copies.of_sources([content["add_to"]] if content["add_to"] else _sources_at(source["url"]))
        yield from _in_copies(rows, [copy for copy in cited if copy.shows_the_source])


def of_correction(row: Content) -> Iterator[Finding]:
    """`row` is the record with its proposed value."""
    return _in_copies([row], anchors.copies_of(row["source"]))

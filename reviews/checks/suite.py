"""Every check that needs nothing but one source's rows and the catalogue."""

from collections.abc import Callable, Iterator, Sequence

from records.domain.content import Content
from records.domain.names import Catalogue
from reviews.checks import bandwidth, completeness, consistency, duplicates, memory, series
from reviews.checks.finding import Finding

CHECKS: tuple[Callable[[Sequence[Content], Catalogue], Iterator[Finding]], ...] = (
    duplicates.repeated_rows,
    memory.memory_mismatch,
    consistency.contradictions,
    series.outliers,
    series.cached_prompts,
    bandwidth.beyond_bandwidth,
    completeness.missing_evidence,
    completeness.uncheckable,
)


def check_source(rows: Sequence[Content], names: Catalogue) -> Iterator[Finding]:
    for check in CHECKS:
        yield from check(rows, names)

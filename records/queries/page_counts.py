"""The counts that a page shows. Those that would have to read more than `MAX_COUNTED` records are left open.

The running counts answer for any number of records, but only by facets. `counts` is exact for every filter.
"""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from records.log.appended import Appended
from records.queries import counts, source_counts
from records.queries.cache import immutable_cache
from records.queries.changed_matches import changes_matches
from records.queries.counts import Counts
from records.queries.filters import Filters
from records.queries.matches import MAX_COUNTED, Matches, matches
from records.queries.planning import FACET_FILTERS, has_running_counts


class Over(int):
    """A number that there are more than. It prints as “over 10,000”."""

    is_bound = True

    def __format__(self, spec: str) -> str:
        return f"over {int(self):{spec}}"


class Totals(NamedTuple):
    observations: int
    sources: int | None  # None if there are too many observations to go through


@immutable_cache(128)
def _counted(found: Matches) -> counts.Counted:
    return counts.counted_at(found.positions)


def is_counted(filters: Filters) -> bool:
    return has_running_counts(filters) or matches(filters).are_all


def observations(filters: Filters) -> int:
    if has_running_counts(filters):
        return counts.counts_of(filters)["metric"].total()
    return len(found.positions) if (found := matches(filters)).are_all else Over(MAX_COUNTED)


def may_be_over(filters: Filters, number: int) -> bool:
    return isinstance(found := observations(filters), Over) or found > number


def totals(filters: Filters) -> Totals:
    if has_running_counts(filters):
        is_everything = filters.given().keys() <= {"upstream"}
        if is_everything or (number := observations(filters)) <= MAX_COUNTED:
            return Totals(*source_counts.totals(filters))
        return Totals(number, None)
    found = matches(filters)
    return Totals(observations(filters), _counted(found).sources if found.are_all else None)


def _by_facets_alone(filters: Filters) -> Filters:
    """Without the model too, which may go by a file's name."""
    return replace(filters, **dict.fromkeys(filters.given().keys() - FACET_FILTERS | {"model"}))


def changes_counts(appended: Appended, filters: Filters, *_: object) -> bool:
    """Whether `counts_of` or `file_model_counts` may now give another answer."""
    if changes_matches(appended, filters):
        return True
    return not is_counted(filters) and changes_matches(appended, _by_facets_alone(filters))


def counts_of(filters: Filters) -> Counts:
    """Unless it `is_counted`, the numbers are too high, and only give an order."""
    if has_running_counts(filters):
        return counts.counts_of(filters)
    found = matches(filters)
    return _counted(found).by_facet if found.are_all else counts.counts_of(_by_facets_alone(filters))


def file_model_counts(filters: Filters) -> Counter[str]:
    if has_running_counts(others := replace(filters, model=None)):
        return counts.file_model_counts(others)
    found = matches(others)
    return (
        _counted(found).file_models if found.are_all else counts.file_model_counts(_by_facets_alone(others))
    )

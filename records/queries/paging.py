"""Pages of records, source by source. The order never depends on a figure."""

from typing import NamedTuple

from django.db.models import QuerySet

from records import queries
from records.domain.records import Record
from records.domain.values import whole_number
from records.models import Revision
from records.queries.planning import matching_revisions, plan_for, revisions_where

_FEW = 2000
_BY_SOURCE = ("source", "hardware", "model", "q")  # the filters whose indexes are in order of source


class Page(NamedTuple):
    positions: tuple[int, ...]  # of the revisions, in order
    following: str | None  # the `after` of the next page
    cut: frozenset[str]  # the sources that go on, or began, on another page

    def records(self) -> list[Record]:
        return queries.records_at(self.positions)


def _first(found: QuerySet[Revision], most: int, *, few: bool) -> list[tuple[str, int]]:
    """Narrow rows are sorted first, so that only the documents that are shown get read."""
    rows = found.values_list("source_key", "since")
    # Asked for a few rows in this order, the database would walk every source in search of them.
    candidates = rows if few else rows.order_by("source_key", "since")[:most]
    return sorted((str(key), since) for key, since in candidates)[:most]


def page_of(filters: queries.Filters, after: str, size: int) -> Page:
    """Within a source, log order keeps a profile's records together. One that changes moves to the end."""
    few = queries.totals(filters)[0] <= _FEW
    if few:
        found = matching_revisions(filters, whole=True)
    else:
        plan = plan_for(filters, _BY_SOURCE)
        found = revisions_where((plan.leading, *plan.others), filters.size)
    cut = set()
    if after:
        key, inside, position = after.partition(":")
        if inside:
            found = found.filter(source_key__gte=key).exclude(
                source_key=key, since__lte=whole_number(position)
            )
            cut.add(key)
        else:
            found = found.filter(source_key__gt=key)
    rows = _first(found, size + 1, few=few)
    following = None
    if len(rows) > size:
        beyond = rows.pop()[0]
        whole = [row for row in rows if row[0] != beyond]
        if len(whole) > size // 2:
            rows, following = whole, whole[-1][0]
        else:
            following = f"{beyond}:{rows[-1][1]}"
            cut.add(beyond)
    return Page(tuple(since for _, since in rows), following, frozenset(cut))

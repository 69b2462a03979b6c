"""Pages and tables leave out what is superseded or removed upstream, unless that or a source is asked for."""

from dataclasses import replace

from records.domain.collections import Upstream
from records.queries import collections
from records.queries.filters import Filters


def current_by_default(filters: Filters) -> Filters:
    if filters.values("upstream") or filters.values("source") or not collections.any_marked(filters.size):
        return filters
    return replace(filters, upstream=(Upstream.CURRENT,))

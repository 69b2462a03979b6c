"""What each of the part keys in use means. See `records.domain.part_keys`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Min

from records.domain.meaning.record import Meaning
from records.domain.names import Catalogue
from records.infra import batching
from records.log.appended import Appended
from records.models import Revision
from records.projections import lookups
from records.queries.cache import incremental_cache
from records.queries.catalogue import cached_catalogue
from records.queries.criteria import Criterion


@dataclass(frozen=True, eq=False)
class KnownParts:
    """It covers every revision, and so any log size. It is only replaced when it grows."""

    meanings: dict[int, Any]
    sizes: Counter[int]  # revisions by key, when it was first read: only for planning


def examples(positions: Iterable[int], catalogue: Catalogue) -> Iterator[tuple[int, Meaning]]:
    for batch in batching.batches(positions):
        for since, content in lookups.contents_at(batch):
            yield since, Meaning(content, catalogue)


def _grown(known: KnownParts, rows: Iterable[tuple[Any, ...]], criterion: Criterion) -> KnownParts:
    """Each row has a key, the position of one revision with it, and their number."""
    new = {one: (key, members) for key, one, members in rows if key is not None and key not in known.meanings}
    if not new:
        return known
    meanings = {new[since][0]: criterion.of(record) for since, record in examples(new, cached_catalogue())}
    return KnownParts(known.meanings | meanings, Counter({**known.sizes, **dict(new.values())}))


def _update(known: KnownParts, appended: Appended, criterion: Criterion) -> KnownParts:
    keys = [getattr(row, criterion.column) for row in appended.made]
    one_each = dict(zip(keys, (row.since for row in appended.made), strict=True))
    return _grown(known, ((key, one_each[key], count) for key, count in Counter(keys).items()), criterion)


@incremental_cache(_update, 16)
def _current(criterion: Criterion) -> KnownParts:
    rows = Revision.objects.values_list(criterion.column).annotate(one=Min("since"), members=Count("*"))
    return _grown(KnownParts({}, Counter()), rows.order_by(), criterion)


def known_parts(criterion: Criterion) -> KnownParts:
    known: KnownParts = _current(criterion).answer
    return known

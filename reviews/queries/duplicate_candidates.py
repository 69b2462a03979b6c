"""Finding what some rows should be compared with, by index and within a budget."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice
from typing import Any, TypeAlias

from django.db.models import Q, QuerySet

from records import queries as records
from records.domain.content import Content
from records.domain.names import Catalogue
from records.infra import batching
from records.infra.cached_queries import cached_query
from records.models import Revision
from records.queries.known_spellings import KnownSpellings, spellings_since
from reviews import queries
from reviews.checks.duplicates import NumberIndex, setup_key, spans
from reviews.domain.content import (
    is_submission,
)
from reviews.domain.workflow import State
from reviews.intake.document import contents
from reviews.models import Item, Outcome, Row

MAX_LOOKUPS = 1_000
MAX_RECORDS = 20_000
MAX_ITEMS = 25
PER_FIGURE = 40
NEAR = 0.51  # figures that round alike are closer than this
MAX_PEER_SETUPS, PEERS_PER_SETUP = 25, 200


# Takes some numbers, or else the two ends of a range, and a `limit`. Gives keys, each with its number.
_Among: TypeAlias = Callable[..., list[tuple[Any, float]]]


def _with_numbers(
    rows: QuerySet[Any], key: str, numbers: list[float] | None, low: float | None, high: float | None
) -> QuerySet[Any]:
    rows = rows if numbers is None else rows.filter(number__in=numbers)
    rows = rows if low is None else rows.filter(number__range=(low, high))
    return rows.order_by().values_list(key, "number")


def _active(hardware: set[str | None] | None, models: set[str] | None) -> QuerySet[Revision]:
    return (
        records.active()
        if hardware is None
        else records.active().filter(hardware__in=hardware, model__in=models)
    )


@cached_query
def _published(
    hardware: set[str | None] | None,
    models: set[str] | None,
    numbers: list[float] | None = None,
    low: float | None = None,
    high: float | None = None,
    *,
    limit: int,
) -> QuerySet[Any]:
    return _with_numbers(_active(hardware, models), "since", numbers, low, high)[:limit]


@cached_query
def _submitted(
    besides: int | None,
    setups: list[str] | None,
    numbers: list[float] | None = None,
    low: float | None = None,
    high: float | None = None,
    *,
    limit: int,
    key: str = "pk",
) -> QuerySet[Any]:
    rows = Row.objects.all() if besides is None else Row.objects.exclude(item=besides)
    rows = rows if setups is None else rows.filter(setup__in=setups)
    return _with_numbers(rows, key, numbers, low, high)[:limit]


@cached_query
def _nearest(
    hardware: set[str | None], models: set[str], metric: str, count: int | None, number: float, *, above: bool
) -> QuerySet[Revision, int]:
    alike = _active(hardware, models).filter(metric=metric, accelerator_count=count)
    side = alike.filter(number__gte=number) if above else alike.filter(number__lt=number)
    return side.order_by("number" if above else "-number").values_list("since", flat=True)[
        : PEERS_PER_SETUP // 8
    ]


@lru_cache(maxsize=2)
def _spellings(used: KnownSpellings) -> tuple[dict[str, set[str | None]], dict[str, set[str]]]:
    """How published records spell each hardware family, and each model."""
    names = used.catalogue
    hardware, models = defaultdict(set), defaultdict(set)
    for name, edition, _ in used.hardware:
        if known := names.hardware(name, edition):
            hardware[known.family_key].add(name)
    for name in filter(None, used.model):
        models[names.model_key(name)].add(name)
    return dict(hardware), dict(models)


class DuplicateCandidates:
    """`complete` turns false if the budget runs out before everything has been looked at."""

    def __init__(self, rows: Sequence[Content], names: Catalogue) -> None:
        self.rows, self.names = rows, names
        self.complete = True
        self._lookups = 0
        self._setups: dict[str, list[Content]] = defaultdict(list)
        for row in rows:
            if key := setup_key(row, names):
                self._setups[key].append(row)

    def _fetch(self, among: _Among, *numbers: object, limit: int) -> list[tuple[Any, float]]:
        self._lookups += 1
        if self._lookups > MAX_LOOKUPS:
            self.complete = False
            return []
        return among(*numbers, limit=limit)

    def _near(self, among: _Among, figures: list[str]) -> Iterator[Any]:
        """One query covers all the figures, unless their range is crowded; then it is halved."""
        if not self.complete:
            return
        low, high = float(figures[0]) - NEAR, float(figures[-1]) + NEAR
        limit = PER_FIGURE * (len(figures) + 4) // 2
        found = self._fetch(among, None, low, high, limit=limit)
        if len(found) < limit:
            index = NumberIndex(found)
            for figure in figures:
                yield from islice(index.around(figure), PER_FIGURE)
        elif half := len(figures) // 2:
            yield from self._near(among, figures[:half])
            yield from self._near(among, figures[half:])
        else:
            *points, around = spans(figures[0])
            for close in (([point for point, _ in points],), (None, *around)):
                yield from (key for key, _ in self._fetch(among, *close, limit=PER_FIGURE))

    def _equal(self, among: _Among) -> Iterator[Any]:
        """The same number under any names, or none."""
        numbers = Counter(float(row["value"]) for row in self.rows)
        for batch in batching.batches(numbers):
            limit = sum(PER_FIGURE + numbers[number] for number in batch)
            found = self._fetch(among, batch, limit=limit)
            yield from (key for key, _ in found)

    def _published_setups(self) -> Iterator[tuple[set[str | None], set[str], list[Content]]]:
        """The spellings of each setup's hardware and model, and its rows."""
        hardware, models = _spellings(spellings_since(None))
        for rows in self._setups.values():
            known, model = self.names.hardware_of(rows[0]), rows[0]["profile"]["model"]["name"]
            spelled = hardware.get(known.family_key) if known else None
            if spelled and model and (named := models.get(self.names.model_key(model))):
                yield spelled, named, rows

    def published(self) -> list[Content]:
        """Active records that may be copies."""
        self._lookups = 0
        equal = list(self._equal(partial(_published, None, None)))
        near = [
            since
            for hardware, models, rows in self._published_setups()
            for since in self._near(partial(_published, hardware, models), _figures(rows))
        ]
        positions = list(dict.fromkeys(near + equal))
        self.complete &= len(positions) <= MAX_RECORDS
        return [record.content for record in records.records_at(sorted(positions[:MAX_RECORDS]))]

    def peers(self) -> Iterator[Content]:
        """A sample of the active records on the same hardware and model."""
        for hardware, models, rows in islice(self._published_setups(), MAX_PEER_SETUPS):
            sample = [since for since, _ in _published(hardware, models, limit=PEERS_PER_SETUP + 1)]
            if len(sample) > PEERS_PER_SETUP:
                # The index gives the lowest figures first, and beside only those an ordinary one would look far off.
                sample = [found for row in _of_each_metric(rows) for found in _around(hardware, models, row)]
            yield from (record.content for record in records.records_at(set(sample)))

    def submitted(self, besides: int | None) -> Iterator[tuple[int, list[Content]]]:
        """Other submissions that may hold copies, each with its pending and refused rows."""
        self._lookups = 0
        equal = list(self._equal(partial(_submitted, besides, None)))
        near = [
            row
            for batch in batching.batches(self._setups)
            for key in self._queued_setups(besides, batch)
            for row in self._near(partial(_submitted, besides, [key]), _figures(self._setups[key]))
        ]
        wanted: dict[int, set[str]] = defaultdict(set)
        for batch in batching.batches(dict.fromkeys(near + equal)):
            for item_id, name in _names_of_rows(batch):
                wanted[item_id].add(name)
        items = _unpublished(list(wanted))
        self.complete &= len(items) <= MAX_ITEMS
        for item in items[:MAX_ITEMS]:
            names = wanted[item.pk] - queries.published_rows(item).keys()
            content = item.latest().content
            sources = content["document"]["sources"] if is_submission(content) else []
            yield item.pk, [row for row in contents(sources) if row["id"] in names]

    def _queued_setups(self, besides: int | None, keys: list[str]) -> set[Any]:
        """Spares a query for each of many setups that nobody else has submitted."""
        if len(keys) < PER_FIGURE:
            return set(keys)
        found = self._fetch(partial(_submitted, besides, keys, key="setup"), limit=MAX_RECORDS)
        return {key for key, _ in found} if len(found) < MAX_RECORDS else set(keys)


def _of_each_metric(rows: list[Content]) -> list[Content]:
    return list({row["metric"]: row for row in rows}.values())


def _around(hardware: set[str | None], models: set[str], row: Content) -> list[int]:
    """The nearest figures on each side of a row's, for its metric and accelerator count."""
    count, number = row["profile"]["hardware"]["accelerator_count"], float(row["value"])
    sides = (_nearest(hardware, models, row["metric"], count, number, above=above) for above in (True, False))
    return [since for side in sides for since in side]


def _figures(rows: list[Content]) -> list[str]:
    return sorted({row["value"] for row in rows}, key=float)


@cached_query
def _names_of_rows(row_ids: list[int]) -> QuerySet[Row, tuple[int, str]]:
    return Row.objects.filter(pk__in=row_ids).values_list("item", "name")


@cached_query
def _with_unpublished_rows(item_ids: list[int]) -> QuerySet[Item]:
    refusing = Outcome.objects.filter(decision__item__in=item_ids, accepted=False).values("decision__item")
    items = Item.objects.filter(pk__in=item_ids).exclude(status=State.WITHDRAWN).defer("findings")
    return items.filter(~Q(status=State.ACCEPTED) | Q(pk__in=refusing))


def _unpublished(item_ids: list[int]) -> list[Item]:
    """Those with a row that is pending or refused, newest first."""
    found = (item for batch in batching.batches(item_ids) for item in _with_unpublished_rows(batch))
    return sorted(found, key=lambda item: -item.pk)

"""The groups of the table that some filters find, in order, and the records of those on one page."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from django.db.models import Count, Min, QuerySet

from records.domain import table
from records.domain.meaning.record import Meaning
from records.domain.names import natural
from records.domain.records import Record
from records.domain.table import Group, GroupKey, Machine
from records.infra import batching
from records.infra.db import sql
from records.models import Revision
from records.queries import page_counts
from records.queries.cache import cache_until_catalogue_changes
from records.queries.catalogue import cached_catalogue
from records.queries.changed_matches import cache_until_matches_change
from records.queries.filters import Filters
from records.queries.known_parts import examples
from records.queries.planning import (
    has_running_counts,
    led_by_rarest,
    matching_revisions,
    revisions_where,
    sifting,
)
from records.queries.reading import log_state
from records.queries.records import records_at

T = TypeVar("T")
MAX_ON_PAGES = 50_000  # records that the pages of the table are made from
_FIRST_METRICS = ("generation", "corrected_decode", "prompt_processing")
_USUAL_LENGTHS = ((512, 0), (0, 128))  # llama-bench's pp512 and tg128


class Listed(NamedTuple):
    """A group, before its records are read."""

    key: GroupKey
    machines: frozenset[Machine]
    stored_keys: tuple[int, ...]
    covers: int  # how many of the kinds of hardware that were asked for, if several were
    records: int


@cache_until_catalogue_changes()
def _already_read(read: Callable[[Meaning], Any]) -> dict[int, Any]:
    return {}


def meanings(read: Callable[[Meaning], T], positions: dict[int, int]) -> dict[int, T]:
    """By stored key. `positions` has one revision for each, which is read only the first time."""
    known = _already_read(read)
    new = {since: key for key, since in positions.items() if key not in known}
    if new:
        known.update((new[since], read(record)) for since, record in examples(new, cached_catalogue()))
    return known


def _plainest_first(group: Listed) -> tuple[int, ...]:
    key = group.key
    metric = _FIRST_METRICS.index(key.metric) if key.metric in _FIRST_METRICS else len(_FIRST_METRICS)
    depth, at_once = (n if isinstance(n, int) else 0 for n in (key.depth, key.concurrency or key.batch_size))
    prompt, generated = key.prompt_tokens or 0, key.generated_tokens or 0
    unusual = (prompt, generated) not in _USUAL_LENGTHS
    return metric, max(at_once, 1), depth, unusual, -group.records, prompt, generated, min(group.stored_keys)


def _in_order(groups: list[Listed]) -> list[Listed]:
    """Those on most kinds of hardware first. Among equals, models and machines take turns at the top."""
    models = sorted({group.key.model for group in groups}, key=lambda model: natural(str(model or "~")))
    place = {model: number for number, model in enumerate(models)}
    seen: dict[Hashable, int] = defaultdict(int)
    groups, ranks = sorted(groups, key=_plainest_first), []
    for number, (key, machines, _, covers, _) in enumerate(groups):
        kinds = frozenset([machine.key for machine in machines])
        of_model, of_hardware = (covers, len(kinds), key.model), (covers, kinds)
        turn = seen[of_model] + seen[of_hardware]
        ranks.append((-covers, -len(kinds), turn, -len(machines), place[key.model], number))
        seen[of_model] += 1
        seen[of_hardware] += 1
    return [groups[rank[-1]] for rank in sorted(ranks)]


@cache_until_matches_change(16)
def start_of_newest(filters: Filters) -> int:
    """Where in the log the newest `MAX_ON_PAGES` matches start, if there are more. Otherwise 0."""
    if log_state().size <= MAX_ON_PAGES or not page_counts.may_be_over(filters, MAX_ON_PAGES):
        return 0
    sifted = revisions_where(sifting(filters), filters.size)
    if not has_running_counts(filters) and not led_by_rarest(filters)[MAX_ON_PAGES:].exists():
        return 0
    older = sifted.order_by("-since").values_list("since", flat=True)[MAX_ON_PAGES : MAX_ON_PAGES + 1]
    return next((since + 1 for since in older), 0)


def _revisions(filters: Filters, start: int) -> QuerySet[Revision]:
    found = matching_revisions(filters, whole=True)
    return found.filter(since__gte=start) if start else found


def _stored_keys_by_hardware(filters: Filters, start: int) -> list[set[int | None]]:
    names = filters.values("hardware")
    each = (_revisions(replace(filters, hardware=name), start) for name in names if len(names) > 1)
    return [set(revisions.values_list("group_key", flat=True).distinct()) for revisions in each]


@cache_until_matches_change(16)
def listed(filters: Filters, start: int = 0) -> list[Listed]:
    """`start` is a position in the log, and leaves out what is older."""
    revisions = _revisions(filters, start).values_list("group_key", "memory_key")
    rows: list[Any] = list(revisions.annotate(one=Min("since"), members=Count("*")).order_by())
    keys = meanings(table.group_key, {group: one for group, _, one, _ in rows})
    machines = meanings(table.machine, {memory: one for _, memory, one, _ in rows})
    on: dict[int, set[Machine]] = defaultdict(set)
    sizes: dict[int, int] = defaultdict(int)
    for group, memory, _, members in rows:
        if group in keys and memory in machines:  # else a redaction has just erased it
            on[group].add(machines[memory])
            sizes[group] += members
    found: dict[GroupKey, list[int]] = defaultdict(list)
    for group in on:
        found[keys[group]].append(group)
    having = _stored_keys_by_hardware(filters, start)
    return _in_order(
        [
            Listed(
                key,
                frozenset().union(*[on[group] for group in stored]),
                tuple(stored),
                sum([not with_it.isdisjoint(stored) for with_it in having]),
                sum([sizes[group] for group in stored]),
            )
            for key, stored in found.items()
        ]
    )


def groups(filters: Filters, chosen: Sequence[Listed], start: int = 0) -> Iterator[Group]:
    for batch in batching.batches(chosen):
        stored = {key for group in batch for key in group.stored_keys}
        revisions = _revisions(filters, start).filter(sql.number_among("group_key", stored))
        positions: dict[int | None, list[int]] = defaultdict(list)
        for key, since in revisions.values_list("group_key", "since"):
            positions[key].append(since)
        catalogue = cached_catalogue()
        for group in batch:
            records: list[Record] = records_at(since for key in group.stored_keys for since in positions[key])
            if records:
                yield table.group_of(records, catalogue)

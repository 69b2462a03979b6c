"""Every record that could take part in a reproduction, filed so that its possible partners are found by lookup.

This only narrows the search. It may offer a pair that `labels.check_reproduction` refuses, and must never keep
apart one that it accepts.
"""

import heapq
import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterator
from decimal import Decimal
from operator import attrgetter
from typing import NamedTuple

import orjson
from django.db.models import QuerySet

from records import queries
from records.domain import labels
from records.domain.comparability import is_exact
from records.domain.meaning import models
from records.domain.meaning.fact import SHORTEST_DIGEST
from records.domain.meaning.record import M, Meaning, R
from records.domain.records import Label, Record
from records.infra import batching
from records.log.appended import Appended
from records.models import Revision
from records.projections.lookups import record_from
from records.queries.cache import cache_until_records_change, incremental_cache
from records.queries.catalogue import cached_catalogue

# Sizes that agree to three digits are at most half a percent apart, so they fall in one step or in neighbours.
_SIZE_STEPS = 100
_VALUE = attrgetter("value")


class Setup(NamedTuple):
    """Partners have one `group`, share one of `weights`, and differ in none of `stated` that both have."""

    group: Hashable
    weights: tuple[Hashable, ...]
    near_weights: tuple[Hashable, ...]  # where else a partner may be filed
    stated: tuple[Hashable, ...]


class Run(NamedTuple):
    id: str
    position: int
    value: float
    label: Label
    author: str
    contributors: tuple[str, ...]
    setup: Setup

    @property
    def is_checked(self) -> bool:
        return self.label is not Label.UNREVIEWED


class _Reader:
    """Works out the meaning of each model and runtime once, however many records repeat it."""

    def __init__(self) -> None:
        self._catalogue = cached_catalogue()
        self._models: dict[bytes, tuple[str, tuple[Hashable, ...], tuple[Hashable, ...]]] = {}
        self._runtimes: dict[bytes, tuple[Hashable, Hashable]] = {}
        self._setups: dict[Setup, Setup] = {}

    def _model(self, meaning: Meaning) -> tuple[str, tuple[Hashable, ...], tuple[Hashable, ...]]:
        weights: list[Hashable] = []
        near: tuple[Hashable, ...] = ()
        if digest := meaning.key(M + "sha256"):
            weights.append(("hash", str(digest)[:SHORTEST_DIGEST]))
        if file := meaning.fact(M + "artifact"):
            weights.append(("file", file.key))
        if isinstance(size := meaning.key(M + "size"), Decimal) and size:
            weights.append(step := int(math.log(size) * _SIZE_STEPS))
            near = (step - 1, step + 1)
        return models.bits(models.file_type(meaning.model["quantization"] or "")), tuple(weights), near

    def _setup(self, record: Record) -> Setup | None:
        content, profile = record.content, record.profile
        if (hardware := self._catalogue.hardware_of(content)) is None:
            return None
        meaning, workload, model = Meaning(content, self._catalogue), profile["workload"], profile["model"]
        of_model = orjson.dumps((model, None if model["size"] else workload["settings"]))
        if of_model not in self._models:
            self._models[of_model] = self._model(meaning)
        of_runtime = orjson.dumps(
            (profile["runtime"], workload["settings"], workload["test"], model["quantization"])
        )
        if of_runtime not in self._runtimes:
            self._runtimes[of_runtime] = meaning.key(R + "name"), meaning.key(R + "backend")
        (bits, weights, near), (runtime, backend) = self._models[of_model], self._runtimes[of_runtime]
        count = profile["hardware"]["accelerator_count"]
        setup = Setup(
            (hardware.family_key, count, content["metric"], content["unit"], runtime, bits),
            weights,
            near,
            (backend, workload["prompt_tokens"], workload["generated_tokens"], workload["context_depth"]),
        )
        return self._setups.setdefault(setup, setup) if weights else None

    def runs(self, revisions: QuerySet[Revision]) -> Iterator[Run]:
        rows = revisions.exclude(accelerator_count=None).exclude(runtime=None).exclude(source_url=None)
        found = rows.values_list("since", "number", "document__data", "standing")
        for since, value, document, standing in found.iterator(chunk_size=batching.BATCH):
            record = record_from(document, standing)
            author = record.source["author"]
            if not author or not is_exact(record.content) or not (setup := self._setup(record)):
                continue
            if record.label is not Label.UNREVIEWED or not labels.source_check_obstacles(record):
                people = tuple(record.standing.contributors)
                yield Run(record.id, since, value or 0, record.label, author, people, setup)


def _updated(runs: dict[int, Run], appended: Appended) -> dict[int, Run]:
    came = queries.active(appended.end).filter(since__range=(appended.start, appended.end))
    now = runs | {run.position: run for run in _Reader().runs(came)}
    for row in appended.went:
        now.pop(row.since, None)
    return now


@incremental_cache(_updated, 1)
def _runs() -> dict[int, Run]:
    return {run.position: run for run in _Reader().runs(queries.active())}


class Index:
    def __init__(self, runs: list[Run]) -> None:
        self._lists: dict[Hashable, list[Run]] = defaultdict(list)
        # None where there are several. One author's sweep has thousands of near runs, and no reproduction.
        self._authors: dict[Hashable, str | None] = {}
        for run in sorted(runs, key=_VALUE):
            for weights in run.setup.weights:
                self._lists[place := (run.setup.group, weights, run.is_checked)].append(run)
                if self._authors.setdefault(place, run.author) != run.author:
                    self._authors[place] = None
        with_others = (run for run in runs if self._with_others(run, True) or self._with_others(run, False))
        self.runs = sorted(with_others, key=attrgetter("id"))

    def _with_others(self, run: Run, checked: bool) -> list[list[Run]]:
        """The lists that may hold its partners."""
        setup = run.setup
        places = ((setup.group, weights, checked) for weights in (*setup.weights, *setup.near_weights))
        return [self._lists[place] for place in places if self._authors.get(place, run.author) != run.author]

    def near(self, run: Run, percent: Decimal, *, checked: bool) -> Iterator[Run]:
        """The runs that are filed with one and about within a band of it, the nearest in value first."""
        reach, walks = run.value * float(percent) / 100 * (1 + 1e-9), []
        for filed in self._with_others(run, checked):
            at = bisect_left(filed, run.value, key=_VALUE)
            walks += [map(filed.__getitem__, range(at, len(filed))), map(filed.__getitem__, range(at)[::-1])]
        for other in heapq.merge(*walks, key=lambda other: abs(other.value - run.value)) if walks else ():
            if abs(other.value - run.value) > reach:
                return
            yield other


def may_pair(run: Run, other: Run) -> bool:
    stated = zip(run.setup.stated, other.setup.stated, strict=True)
    return run.author != other.author and all(a == b or a is None or b is None for a, b in stated)


@cache_until_records_change(1)
def index() -> Index:
    return Index(list(_runs().answer.values()))

"""For a wanted pair that nothing answers: the records that come closest, and what stands in their way."""

from dataclasses import dataclass
from itertools import product
from typing import cast

from records import queries
from records.catalogue.gaps import Gap, records_on, sound
from records.domain.comparability import controlled_pair
from records.domain.content import Content
from records.domain.fields import CONTENT
from records.domain.names import Catalogue
from records.domain.records import Record
from records.queries.cache import cache_until_records_change, immutable_cache
from records.queries.catalogue import cached_catalogue

_SAMPLE, _SHORTLIST, _COMPARED = 40, 16, 4


@dataclass(frozen=True)
class Side:
    name: str
    record: Record | None
    lacks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Nearest:
    sides: tuple[Side, ...]
    differs: tuple[str, ...] = ()


def _lacks(content: Content, names: Catalogue, requires: tuple[str, ...] = ()) -> tuple[str, ...]:
    """What would be unknown whatever its partner stated."""
    return tuple(controlled_pair(content, content, names, requires=requires).unknown)


def needs(gap: Gap) -> tuple[str, ...]:
    """The fields that each side of a wanted pair must state."""
    return _lacks(cast(Content, CONTENT.empty()), Catalogue(), gap.requires)


def _subject(record: Record, names: Catalogue) -> tuple[str, str]:
    return record.get("metric"), names.model_key(record.profile["model"]["name"] or record.id)


def _sample(name: str) -> tuple[int, ...]:
    """The positions of some of a side's revisions, among them any that are ready for a pair."""
    ready = list(records_on(name).filter(pair_key__isnull=False).values_list("since")[:_SAMPLE])
    return *(since for (since,) in ready), *queries.positions(queries.Filters(hardware=name), limit=_SAMPLE)


@immutable_cache(64)
def _shortlist(positions: tuple[int, ...]) -> dict[tuple[str, str], Record]:
    """From a sample of a side, the most complete record for each metric and model, the best first."""
    names, sample = cached_catalogue(), queries.records_at(positions)
    best: dict[tuple[str, str], Record] = {}
    for record in sorted(sound(sample, names), key=lambda r: (len(_lacks(r.content, names)), r.id)):
        if len(best) < _SHORTLIST:
            best.setdefault(_subject(record, names), record)
    return best


@immutable_cache(128)
def _nearest(gap: Gap, samples: tuple[tuple[int, ...], ...]) -> Nearest:
    names, shortlists = cached_catalogue(), list(map(_shortlist, samples))
    ours, theirs = shortlists
    subjects = sorted(product(ours, theirs), key=lambda s: (s[0][0] != s[1][0], s[0][1] != s[1][1]))
    compared = [
        (
            (ours[a], theirs[b]),
            controlled_pair(ours[a].content, theirs[b].content, names, requires=gap.requires),
        )
        for a, b in subjects[:_COMPARED]
    ]
    chosen: tuple[Record | None, ...] = tuple(next(iter(side.values()), None) for side in shortlists)
    differs: tuple[str, ...] = ()
    if compared:
        chosen, comparison = min(compared, key=lambda found: (len(found[1].differs), len(found[1].unknown)))
        differs = tuple(comparison.differs)
    sides = (
        Side(name, record, _lacks(record.content, names, gap.requires) if record else ())
        for name, record in zip(gap.sides, chosen, strict=True)
    )
    return Nearest(tuple(sides), differs)


@cache_until_records_change(2)
def _all(pairs: tuple[Gap, ...]) -> tuple[Nearest, ...]:
    samples = {name: _sample(name) for name in {name for gap in pairs for name in gap.sides}}
    return tuple(_nearest(gap, tuple(samples[name] for name in gap.sides)) for gap in pairs)


def nearest(pairs: tuple[Gap, ...]) -> dict[int, Nearest]:
    """By the id of each pair."""
    listed = tuple(Gap(gap.id, gap.sides, gap.requires) for gap in pairs)
    return {gap.id: found for gap, found in zip(pairs, _all(listed), strict=True)}

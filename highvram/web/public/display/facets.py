"""The filters of the browse page: each choice as a link, with the number of records that it leads to."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

from django.template.loader import render_to_string
from django.utils.html import format_html
from django.utils.safestring import SafeString

from highvram.web.public.display import links
from highvram.web.public.display.chips import title_of
from highvram.web.public.params import Params
from records import queries
from records.domain import display
from records.domain.metrics import METRICS
from records.domain.names import Catalogue
from records.domain.records import Label
from records.queries import name_groups, page_counts
from records.queries.cache import cache_until
from records.queries.catalogue import cached_catalogue
from records.queries.counts import under_other_filters
from records.queries.filters import UNKNOWN, filter_key, hardware_key

_OPEN, _MAX_SHOWN = 6, 30
_FACETS_KEPT, _CHOICES_KEPT = 1024, 8192
_ORDER = ("hardware", "metric", "model", "runtime", "label", "tag")
_FIXED = {
    "metric": {name: metric.title for name, metric in METRICS.items()},
    "label": {label.value: display.label(label) for label in Label},
}
_INDEXES = {"hardware": "/hardware/", "model": "/models/"}


class _Option(NamedTuple):
    text: str
    records: int
    value: str
    chosen: bool
    number: str = ""  # of accelerators


class Choice(NamedTuple):
    """Following the link of a chosen one takes its filter off."""

    text: str
    records: str
    url: str
    chosen: bool
    html: SafeString


class Facet(NamedTuple):
    title: str
    choices: tuple[Choice, ...]
    more: tuple[Choice, ...]
    left_out: int
    index_url: str | None


class _Machines(NamedTuple):
    """One kind of hardware with one number of accelerators. They sort with the commonest first."""

    rank: int  # its number of records, negated
    text: str
    key: str | None
    value: str
    number: str


@lru_cache(maxsize=_CHOICES_KEPT)
def _named_machines(key: str, name: str, count: int | None) -> tuple[str, str, str, str]:
    return display.counted_hardware(name, count), key, links.parameter(name), links.count_parameter(count)


@cache_until(page_counts.changes_counts, 32)
def _machines(others: queries.Filters) -> list[_Machines]:
    """Under the filters on anything but hardware, so that the pages of all cards share it."""
    counts = page_counts.counts_of(others)["hardware"]
    found = [
        _Machines(-records, *_named_machines(key, entry.name, count))
        for key, entry in name_groups.hardware(counts, cached_catalogue()).items()
        for count, records in entry.by_count.items()
    ]
    if unnamed := sum(
        records for (name, edition, _, _), records in counts.items() if name is edition is None
    ):
        found.append(_Machines(-unnamed, display.NOT_REPORTED, None, UNKNOWN, ""))
    return sorted(found, key=itemgetter(0, 1))


def _hardware(asked: Params, others: queries.Filters, catalogue: Catalogue) -> tuple[list[_Option], int]:
    """The first options, and how many there are in all."""
    found = _machines(others)
    names, numbers = asked.values("hardware"), asked.values("accelerator_count")
    wanted = {(hardware_key(name, catalogue), number) for name in names for number in numbers}
    ticked = {*wanted, *([(None, "")] if UNKNOWN in names else [])}
    first = [each for each in found if (each.key, each.number) in ticked] if ticked else []
    options = [
        _Option(each.text, -each.rank, each.value, each in first, each.number)
        for each in dict.fromkeys([*first, *found[:_MAX_SHOWN]])
    ]
    return options, len(found)


def _named(facet: str, counts: Counter[str | None], asked: Params, catalogue: Catalogue) -> Iterator[_Option]:
    chosen = set(map(filter_key(facet, catalogue), asked.values(facet)))
    for key, name in name_groups.grouped(facet, counts, catalogue).items():
        value = name.name if facet == "tag" else links.parameter(name.name)
        yield _Option(name.name, name.records, value, key in chosen)
    if counts[None]:
        yield _Option(display.NOT_REPORTED, counts[None], UNKNOWN, UNKNOWN in chosen)


def _fixed(facet: str, titles: dict[str, str], counts: Counter[str], asked: Params) -> list[_Option]:
    return [
        _Option(title, counts[name], name, name in asked.values(facet))
        for name, title in titles.items()
        if counts[name]
    ]


def _commonest(options: Iterator[_Option]) -> list[_Option]:
    return sorted(options, key=lambda option: (not option.chosen, -option.records, option.text))


@lru_cache(maxsize=_CHOICES_KEPT)
def _choice(facet: str, option: _Option, asked: Params, *, is_counted: bool) -> Choice:
    """A write changes the numbers of a few choices, so each is rendered by itself."""
    sets = {facet: option.value} | ({"accelerator_count": option.number} if facet == "hardware" else {})
    url = asked.but(**(dict.fromkeys(sets, "") if option.chosen else sets)).url()
    records = f"{option.records:,}" if is_counted else ""
    html = format_html(
        '<li><a href="{}"{}><span>{}{}</span>{}</a></li>',
        url,
        SafeString(' aria-current="true"') if option.chosen else "",
        option.text,
        SafeString(" <i>count not reported</i>") if option.number == UNKNOWN else "",
        records and format_html(" <b>{}</b>", records),
    )
    return Choice(option.text, records, url, option.chosen, html)


def _options(facet: str, asked: Params, others: queries.Filters) -> tuple[list[_Option], int]:
    """At least the first, and how many there are in all."""
    if facet == "hardware":
        return _hardware(asked, others, cached_catalogue())
    counts = page_counts.counts_of(others)[facet]
    if facet == "model":
        counts = counts + page_counts.file_model_counts(others)
    if facet in _FIXED:
        options = _fixed(facet, _FIXED[facet], counts, asked)
    else:
        options = _commonest(_named(facet, counts, asked, cached_catalogue()))
    return options, len(options)


@cache_until(page_counts.changes_counts, _FACETS_KEPT)
def _facet(others: queries.Filters, facet: str, asked: Params) -> Facet:
    """`others` are the filters on anything but this facet."""
    (options, total), is_counted = _options(facet, asked, others), page_counts.is_counted(others)
    choices = tuple(_choice(facet, option, asked, is_counted=is_counted) for option in options[:_MAX_SHOWN])
    folds = len(choices) > _OPEN + 1 and not any(choice.chosen for choice in choices[_OPEN:])
    shown = _OPEN if folds else _MAX_SHOWN
    return Facet(title_of(facet), choices[:shown], choices[shown:], total - len(choices), _INDEXES.get(facet))


def facets(asked: Params, filters: queries.Filters) -> list[Facet]:
    others = under_other_filters(filters)
    found = (_facet(others[name], name, asked) for name in _ORDER)
    return [facet for facet in found if facet.choices]


@lru_cache(maxsize=_FACETS_KEPT)
def rendered(facet: Facet) -> str:
    first, more = (SafeString("\n".join(each.html for each in part)) for part in (facet.choices, facet.more))
    return render_to_string("public/_facet.html", {"facet": facet, "first": first, "more": more})

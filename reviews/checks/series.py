"""A rate that is far from its neighbours: the same configuration, at the next length or in the next run."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median_low

from records.domain import ids
from records.domain.content import Content
from records.domain.names import Catalogue
from reviews.checks.finding import Finding, printed

MAX_NEIGHBOUR_RATIO = 4
FULL_BATCH = 512  # below this many tokens, a longer prompt is read faster
_RATES = ("prompt_processing", "prompt_ttft_proxy", "generation", "corrected_decode")
_CACHED = re.compile(r"(?:warm|hot|hit|cached)\b(?![ -]?up)", re.IGNORECASE)


def _is_prompt(row: Content) -> bool:
    return row["metric"].startswith("prompt")


def _length(row: Content) -> int:
    workload = row["profile"]["workload"]
    generated = 0 if _is_prompt(row) else workload["generated_tokens"] or 0
    return (workload["prompt_tokens"] or 0) + (workload["context_depth"] or 0) + generated


def _batch(row: Content) -> int:
    return min(row["profile"]["workload"]["prompt_tokens"] or 1, FULL_BATCH) if _is_prompt(row) else 1


def _too_far_apart(shorter: Content, longer: Content) -> bool:
    ratio, fuller = float(longer["value"]) / float(shorter["value"]), _batch(longer) / _batch(shorter)
    deeper = max(_length(longer), FULL_BATCH) / max(_length(shorter), FULL_BATCH)
    return (
        not min(fuller, 1) / (MAX_NEIGHBOUR_RATIO * deeper) <= ratio <= MAX_NEIGHBOUR_RATIO * max(fuller, 1)
    )


def _message(outlier: Content, neighbour: Content) -> str:
    ratio = float(outlier["value"]) / float(neighbour["value"])
    how = f"{ratio:,.1f} times" if ratio > 1 else f"{ratio:.1%} of"
    message = (
        f"{printed(outlier)} at {_length(outlier):,} tokens is {how} its neighbour in the same configuration, "
        f"{printed(neighbour)} at {_length(neighbour):,}."
    )
    if ratio > 1 and _is_prompt(outlier) and _length(outlier) == _length(neighbour):
        message += " A repeated prompt is served from the prompt cache, which inflates the rate."
    return message


def _outliers_in(series: list[Content]) -> Iterator[Finding]:
    usual = median_low(float(row["value"]) for row in series)
    reported = set()
    for pair in pairwise(sorted(series, key=_length)):
        if _too_far_apart(*pair):
            neighbour, outlier = sorted(pair, key=lambda row: max(r := float(row["value"]) / usual, 1 / r))
            if _is_prompt(outlier) and _length(outlier) == _length(neighbour):
                neighbour, outlier = sorted(pair, key=lambda row: float(row["value"]))
            if outlier["id"] not in reported:
                reported.add(outlier["id"])
                yield Finding("implausible", _message(outlier, neighbour), (outlier["id"],))


def outliers(rows: Sequence[Content], names: Catalogue) -> Iterator[Finding]:
    series = defaultdict(list)
    for row in rows:
        if row["metric"] in _RATES and float(row["value"]) and _length(row):
            configuration = ids.configuration_id("", row["profile"])
            series[configuration, row["metric"], row["scope"], row["statistic"]].append(row)
    for members in series.values():
        yield from _outliers_in(members)


def cached_prompts(rows: Sequence[Content], names: Catalogue) -> Iterator[Finding]:
    for row in filter(_is_prompt, rows):
        if _CACHED.match(row["profile"]["workload"]["cache_state"] or ""):
            message = f"{printed(row)} may be inflated by the prompt cache, which is reported as warm."
            yield Finding("implausible", message, (row["id"],))

"""A figure far from the published ones for the same test on the same hardware."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence

from records.domain.comparability import same_setup
from records.domain.content import Content
from records.domain.meaning.models import file_type
from records.domain.meaning.record import Meaning
from records.domain.names import Catalogue
from reviews.checks.duplicates import setup_key
from reviews.checks.finding import Finding, printed

FACTOR = 2
MAX_PEERS = 5
# Most reports lack these, and a warning can do without them where a reproduction cannot.
_EXCUSED = {"profile.model.artifact", "profile.hardware.edition"}


def _as_printed(row: Content) -> Hashable:
    """The part of a test that takes no reading of names."""
    workload = row["profile"]["workload"]
    length = workload["prompt_tokens"] if row["metric"].startswith("prompt") else workload["generated_tokens"]
    return (
        *(row["metric"], row["unit"], row["profile"]["hardware"]["accelerator_count"]),
        *(length, workload["context_depth"] or 0, workload["batch_size"] or 1, workload["concurrency"] or 1),
    )


def _test(row: Content, names: Catalogue) -> Hashable:
    quantization = file_type(row["profile"]["model"]["quantization"] or "")
    runtime = Meaning(row, names).key("profile.runtime.name")
    return _as_printed(row), setup_key(row, names), quantization, runtime


def _is_far(row: Content, peer: Content) -> bool:
    ours, theirs = float(row["value"]), float(peer["value"])
    return ours > FACTOR * theirs or theirs > FACTOR * ours


def _is_alike(row: Content, peer: Content, names: Catalogue) -> bool:
    comparison = same_setup(row, peer, names)
    return not comparison.differs and _EXCUSED.issuperset(comparison.unknown)


def far_from_peers(
    rows: Sequence[Content], published: Iterable[Content], names: Catalogue
) -> Iterator[Finding]:
    tests, wanted = defaultdict(list), set(map(_as_printed, rows))
    for record in (record for record in published if _as_printed(record) in wanted):
        tests[_test(record, names)].append(record)
    for row in rows if tests else ():
        peers = tests.get(_test(row, names), [])
        if not all(_is_far(row, peer) for peer in peers):
            continue
        if alike := [peer for peer in peers[:MAX_PEERS] if _is_alike(row, peer, names)]:
            message = (
                f"{printed(row)} is more than {FACTOR} times off what is published for the same test, model "
                f"and hardware: {', '.join(map(printed, alike))}."
            )
            yield Finding("implausible", message, (row["id"],), tuple(peer["id"] for peer in alike))

"""Generating a token reads the active weights once, so memory bandwidth caps the rate.

Every estimate here errs towards a higher cap. None of them is stored or fills an unknown.
"""

import re
from collections.abc import Iterator, Sequence

from records.domain.catalogue import memory
from records.domain.content import Content, Model
from records.domain.names import Catalogue
from reviews.checks.finding import Finding, printed

SLACK = 1.25
MAX_DRAFTED = 8  # tokens that one pass may yield under speculative decoding
MIN_ACTIVE_SHARE = 1 / 32  # the active share of a mixture of experts, or of a model that may be one
_BILLIONS = re.compile(r"(?<![a-z0-9.])([0-9]{1,4}(?:\.[0-9]{1,3})?) ?b\b")
_ACTIVE = re.compile(r"\ba([0-9]{1,3}(?:\.[0-9]{1,3})?)b\b")
_BITS = re.compile(r"(?:q|int|fp?)([0-9]{1,2})|([0-9]{1,2}(?:\.[0-9]{1,3})?)[ -]?(?:bit|bpw)")
_DENSE = re.compile(r"llama|mistral|gemma|qwen|phi")
_NOT_DENSE = re.compile(r"moe|[0-9]x[0-9]|llama[ -]?4\b|scout|maverick|next|flash|coder|diffusion|\be[0-9]")


def _billions(text: str) -> float | None:
    found = _BILLIONS.search(text.casefold())
    return float(found[1]) or None if found else None


def _active_share(name: str, billions: float | None) -> float:
    if billions and (active := _ACTIVE.search(name)):
        return min(1, float(active[1]) / billions) / 2  # shared layers and experts are packed differently
    dense = _DENSE.search(name) and not _NOT_DENSE.search(name) and billions and billions < 75
    return 1 if dense else MIN_ACTIVE_SHARE


def _gigabytes_per_token(model: Model) -> float:
    """Zero if nothing says how large the model is."""
    name = (model["name"] or "").casefold()
    billions = _billions(model["parameters"] or "") or _billions(name)
    if model["size"]:
        size = memory.gigabytes(model["size"])
    else:
        bits = [float(a or b) for a, b in _BITS.findall((model["quantization"] or "").casefold())]
        size = (billions or 0) * min(bits, default=1.5) / 8
    return size * _active_share(name, billions)


def _tokens_per_pass(row: Content) -> int | None:
    workload = row["profile"]["workload"]
    streams = max(workload["batch_size"] or 0, workload["concurrency"] or 0)
    if row["scope"] == "aggregate" and not streams:
        return None
    drafted = MAX_DRAFTED if memory.is_on(workload["speculative"]) else 1
    return drafted * (1 if row["scope"] == "per_stream" else streams or 1)


def beyond_bandwidth(rows: Sequence[Content], names: Catalogue) -> Iterator[Finding]:
    for row in rows:
        known = names.hardware_of(row) if row["metric"] in ("generation", "corrected_decode") else None
        speeds = [edition.bandwidth_gb_s or 0 for edition in known.editions] if known else []
        if not (known and speeds and all(speeds)):
            continue
        read, tokens = _gigabytes_per_token(row["profile"]["model"]), _tokens_per_pass(row)
        count = row["profile"]["hardware"]["accelerator_count"]
        if (
            read
            and tokens
            and float(row["value"]) > SLACK * (cap := max(speeds) * (count or 1) * tokens / read)
        ):
            message = (
                f"{printed(row)} is more than memory bandwidth allows: {count or 1} × {known.name} at "
                f"{max(speeds):g} GB/s, reading at least {read:.2g} GB a pass, gives about {cap:,.0f}. "
                "If there were more accelerators, several streams or speculative decoding, say so."
            )
            yield Finding("implausible", message, (row["id"],))

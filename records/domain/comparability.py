"""Whether two figures measure the same thing. Two unknowns are never equal."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from typing import Any

from records.domain.content import Content, Observation
from records.domain.fields import MODEL, WORKLOAD, is_known, value_at
from records.domain.names import Catalogue, spelling

_M, _R, _W, _H = "profile.model.", "profile.runtime.", "profile.workload.", "profile.hardware."
_NOT_COMPARED = ("peak_memory", "peak_memory_per_device", "repetitions", "settings", "artifact")
_MAY_NOT_DIFFER = (
    *(_M + key for key in MODEL.members if key not in _NOT_COMPARED),
    *(_W + key for key in WORKLOAD.members if key not in _NOT_COMPARED),
    "scope",
    "statistic",
)
_PROMPT_METRICS = ("prompt_processing", "prompt_ttft_proxy", "time_to_first_token")
_PHASE = re.compile(r"\b(pp|tg) ?[0-9]")


class Verdict(StrEnum):
    MATCHED = "matched"
    DIFFERS = "differs"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Comparison:
    fields: dict[str, Verdict]

    @property
    def differs(self) -> list[str]:
        return [path for path, verdict in self.fields.items() if verdict is Verdict.DIFFERS]

    @property
    def unknown(self) -> list[str]:
        return [path for path, verdict in self.fields.items() if verdict is Verdict.UNKNOWN]

    @property
    def verdict(self) -> Verdict:
        return Verdict.DIFFERS if self.differs else Verdict.UNKNOWN if self.unknown else Verdict.MATCHED


def is_exact(content: Observation) -> bool:
    return content["qualifier"] in (None, "exact") and content["value_high"] is None


def _same(equal: bool) -> Verdict:
    return Verdict.MATCHED if equal else Verdict.DIFFERS


def _token_lengths(content: Content) -> Iterator[str]:
    """The lengths that a figure's test has: pp512 has no generated length, and tg128 no prompt."""
    test = (value_at(content, _W + "test") or "").lower().partition("@")[0]
    phases = _PHASE.findall(test) or (["pp"] if content["metric"] in _PROMPT_METRICS else ["pp", "tg"])
    for phase in phases:
        yield _W + ("prompt_tokens" if phase == "pp" else "generated_tokens")


class _Comparer:
    """Starts with what every comparison needs."""

    def __init__(self, a: Content, b: Content, catalogue: Catalogue) -> None:
        self.a, self.b, self.catalogue = a, b, catalogue
        self.fields: dict[str, Verdict] = {}
        hashed = self._verdict(_M + "sha256") is not Verdict.UNKNOWN
        self.equal(
            "metric", "unit", _M + ("sha256" if hashed else "artifact"), _M + "quantization", _R + "name"
        )
        self.equal(*_token_lengths(a), *_token_lengths(b))
        self.not_different(*_MAY_NOT_DIFFER)
        ours, theirs = value_at(a, _W + "settings"), value_at(b, _W + "settings")
        if shared := ours.keys() & theirs.keys():
            self.fields[_W + "settings"] = _same(all(ours[name] == theirs[name] for name in shared))
        self.fields["qualifier"] = _same(is_exact(a) and is_exact(b))

    def equal(self, *paths: str) -> None:
        self.fields |= {path: self._verdict(path) for path in paths}

    def not_different(self, *paths: str) -> None:
        self.equal(*(path for path in paths if self._verdict(path) is not Verdict.UNKNOWN))

    def one_equal(self, *paths: str) -> None:
        """Any of them will do, so long as none differs."""
        self.not_different(*paths)
        if all(self._verdict(path) is Verdict.UNKNOWN for path in paths):
            self.fields[paths[0]] = Verdict.UNKNOWN

    def given(self, *paths: str) -> None:
        """Both sides state them, though not necessarily alike."""
        for path in paths:
            stated = is_known(value_at(self.a, path)) and is_known(value_at(self.b, path))
            self.fields.setdefault(path, Verdict.MATCHED if stated else Verdict.UNKNOWN)

    def _verdict(self, path: str) -> Verdict:
        ours, theirs = value_at(self.a, path), value_at(self.b, path)
        if ours is None or theirs is None:
            return Verdict.UNKNOWN
        return _same(self._plain(path, ours) == self._plain(path, theirs))

    def _plain(self, path: str, value: Any) -> Any:
        if path == _M + "name":
            return self.catalogue.model_key(value)
        if path == _R + "name":
            return spelling(value)
        if isinstance(value, dict):
            return Decimal(value["value"]), value["unit"]
        return "".join(value.casefold().split()) if isinstance(value, str) else value


def same_setup(a: Content, b: Content, catalogue: Catalogue) -> Comparison:
    """The same test on the same hardware, as a reproduction needs. Runtime versions may differ."""
    comparer = _Comparer(a, b, catalogue)
    ours, theirs = catalogue.hardware_of(a), catalogue.hardware_of(b)
    if ours is None or theirs is None:
        comparer.fields[_H + "name"] = Verdict.UNKNOWN
    else:
        comparer.fields[_H + "name"] = _same(ours.family_key == theirs.family_key)
        if ours.family_key == theirs.family_key and ours.key != theirs.key:
            comparer.fields[_H + "edition"] = (
                Verdict.DIFFERS if ours.exact and theirs.exact else Verdict.UNKNOWN
            )
    comparer.equal(_H + "accelerator_count")
    return Comparison(comparer.fields)


def controlled_pair(
    a: Content, b: Content, catalogue: Catalogue, *, requires: tuple[str, ...] = ()
) -> Comparison:
    """The same test on two kinds of hardware. Both sides must also state the paths in `requires`."""
    comparer = _Comparer(a, b, catalogue)
    comparer.one_equal(_M + "revision", _M + "sha256")
    comparer.one_equal(_R + "version", _R + "commit", _R + "build")
    comparer.one_equal(_W + "configured_context", _W + "context_depth")
    comparer.equal(_W + "batch_size", _W + "concurrency", "timing_definition")
    ours, theirs = catalogue.hardware_of(a), catalogue.hardware_of(b)
    if ours is None or theirs is None:
        comparer.fields[_H + "name"] = Verdict.UNKNOWN
    else:
        # Here alone, being alike is what breaks the comparison.
        comparer.fields[_H + "name"] = _same(ours.key != theirs.key)
    exact = ours and theirs and ours.exact and theirs.exact
    comparer.fields[_H + "edition"] = Verdict.MATCHED if exact else Verdict.UNKNOWN
    comparer.given(_H + "accelerator_count", _W + "peak_memory", *requires)
    return Comparison(comparer.fields)

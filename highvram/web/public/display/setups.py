"""Putting a profile's setup into words: what is stated, what is not, and what changes a figure's meaning."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from records.domain import display
from records.domain.catalogue.memory import is_on
from records.domain.content import Profile
from records.domain.fields import FIELDS, SETUP, is_known, value_at

_SETUP = {path: (field.keys[1], field.keys[2]) for path, field in FIELDS.items() if field.is_setup}
SETUP_PATHS = tuple(_SETUP)
_TITLES = {path: FIELDS[path].title for path in _SETUP}


def paths(part: str, *keys: str) -> tuple[str, ...]:
    return tuple(f"profile.{part}.{key}" for key in keys)


HARDWARE = paths("hardware", "name", "edition", "accelerator_count")
MODEL = paths("model", "name", "quantization")
TEST = paths("workload", "test", "prompt_tokens", "generated_tokens", "context_depth", "context_label")
# What a reader needs in order to repeat a figure, so a page names those that a source leaves out.
EXPECTED = (
    *paths("hardware", "name", "accelerator_count", "driver", "measured_power_w"),
    *paths("model", "name", "quantization", "artifact", "revision"),
    *paths("runtime", "name", "version"),
    *paths(
        "workload",
        "configured_context",
        "batch_size",
        "concurrency",
        "kv_cache",
        "repetitions",
        "peak_memory",
    ),
)
_STANDS_IN = {
    "profile.runtime.version": paths("runtime", "commit", "build"),
    "profile.model.revision": paths("model", "sha256"),
}
_MARKS = {"profile.workload.offload": "Offload", "profile.workload.speculative": "Speculative"}


class Fact(NamedTuple):
    """`text` is None for what was not reported."""

    title: str
    text: str | None


def at(profile: Profile, path: str) -> Any:
    part, key = _SETUP[path]
    return value_at(profile, part)[key]


def fact(profile: Profile, path: str) -> Fact:
    raw = at(profile, path)
    return Fact(_TITLES[path], display.value(raw, path) if is_known(raw) else None)


def stated(profile: Profile, wanted: Iterable[str] = SETUP_PATHS) -> list[Fact]:
    return [fact(profile, path) for path in wanted if is_known(at(profile, path))]


def varying(profiles: Sequence[Profile]) -> list[str]:
    first, *rest = profiles
    differing: set[tuple[str, str]] = set()
    for part in SETUP:
        ours = value_at(first, part)
        for theirs in (value_at(profile, part) for profile in rest):
            if theirs != ours:
                differing.update([(part, key) for key in ours if theirs[key] != ours[key]])
    return [path for path, place in _SETUP.items() if place in differing]


def not_reported(profiles: Sequence[Profile]) -> list[str]:
    """The titles of the expected fields that none of these profiles states."""
    return [
        _TITLES[path]
        for path in EXPECTED
        if all(at(profile, one) is None for one in (path, *_STANDS_IN.get(path, ())) for profile in profiles)
    ]


def model_text(profile: Profile) -> str:
    return display.model(profile["model"], " · ")


def runtime_text(profile: Profile) -> str | None:
    runtime = profile["runtime"]
    build = runtime["build"] and f"build {runtime['build']}"
    version = runtime["version"] or build or (runtime["commit"] or "")[:12]
    return f"{runtime['name']} {version}".strip() if runtime["name"] else None


def test_text(profile: Profile) -> str:
    """The test and its lengths. A length that the test's name gives, as pp512 does, is not repeated."""
    workload = profile["workload"]
    test = workload["test"] or ""
    parts = [test]
    for length, short, words in (
        (workload["prompt_tokens"], "pp", "{:,} in"),
        (workload["generated_tokens"], "tg", "{:,} out"),
        (workload["context_depth"], "d", "depth {:,}"),
    ):
        if length is not None and f"{short}{length}" not in test.replace("+", " ").split():
            parts.append(words.format(length))
    if workload["context_label"]:
        parts.append(f"context “{workload['context_label']}”")
    return " · ".join(filter(None, parts))


def is_marked(profile: Profile, path: str) -> bool:
    return path in _MARKS and is_on(at(profile, path))


def marks(profile: Profile) -> list[str]:
    """Conditions under which a figure is not what the hardware's name alone suggests."""
    return [f"{title}: {at(profile, path)}" for path, title in _MARKS.items() if is_marked(profile, path)]

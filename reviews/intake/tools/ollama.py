"""Ollama: what `--verbose` prints, and the last object of an API reply."""

import re
from decimal import Decimal
from typing import NamedTuple

from records.domain.fields import Json
from records.domain.values import BadValue, shown
from reviews.intake import figures
from reviews.intake.tools.measures import VALUE, Measure, count_of, printed, runs_of, text_of
from reviews.intake.tools.objects import objects_with
from reviews.intake.tools.paste import Paste

HINT = re.compile(r'[Ee]val[\s_]++(?:rate|count|duration)|"done(?:_reason)?"')

_PHASES = {
    "prompt eval": Measure(
        "prompt_processing",
        "Ollama's prompt eval count over its prompt eval duration. Cached tokens are taken off where Ollama "
        "reports them; where it does not, they inflate the rate.",
    ),
    "eval": Measure("generation", "Ollama's eval count over its eval duration."),
}
_ORDER = (
    "total duration",
    "load duration",
    *(f"prompt eval {part}" for part in ("count", "cached", "duration", "rate")),
    *(f"eval {part}" for part in ("count", "duration", "rate")),
)
_UNIT = r"(?:ms|ns|[^\x00-\x7f]{1,4}s|us|h|m|s)"
_NAMES = "|".join(_ORDER).replace(" ", r"\s")
_LINE = re.compile(
    rf"(?P<name>{_NAMES}):"
    rf"(?:\s*+(?:(?P<number>{VALUE})\s++tok(?:en\(s\)|ens?/s|ens|/s)"
    rf"|(?P<time>(?:[0-9.,]{{1,24}}+ ?{_UNIT}){{1,3}}+(?<=s))))?",
    re.IGNORECASE,
)
_TIME_PART = re.compile(rf"([0-9.,]++) ?({_UNIT})")
_SECONDS = {"h": "3600", "m": "60", "s": "1", "ms": "1e-3", "ns": "1e-9"}


class _Phase(NamedTuple):
    line: int
    tokens: int | None
    seconds: Decimal | None
    rate: str | None = None


def _seconds(duration: str) -> Decimal:
    """A Go duration such as 1m23.5s. Any other unit is a spelling of µs."""
    parts = _TIME_PART.findall(duration.lower())
    return sum(
        (
            Decimal(figures.figure(number.replace(",", "."))) * Decimal(_SECONDS.get(unit, "1e-6"))
            for number, unit in parts
        ),
        Decimal(),
    )


def _observation(name: str, phase: _Phase, cached: int | None) -> Json:
    timed = (
        phase.tokens - (cached or 0) if phase.tokens is not None and name == "prompt eval" else phase.tokens
    )
    if phase.rate is not None:
        return _PHASES[name].of(phase.rate, tokens=timed)
    if timed is None or phase.seconds is None:
        missing = "count" if timed is None else "duration"
        raise BadValue(
            f"There is no {name} {missing}, so no rate follows. The total duration is no substitute."
        )
    return _PHASES[name].derived(timed, phase.seconds)


def _add(paste: Paste, phases: dict[str, _Phase], cached: int | None, **profile: object) -> None:
    observations, lines = [], []
    for name, phase in phases.items():
        with paste.row(phase.line, name):
            observations.append(_observation(name, phase, cached))
            lines.append(phase.line)
    counts = {name: phase.tokens for name, phase in phases.items()}
    workload = {
        "prompt_tokens": counts.get("prompt eval"),
        "generated_tokens": counts.get("eval"),
        "cache_state": f"{cached} prompt tokens were cached" if cached else None,
        "settings": {} if cached is None else {"prompt_eval_cached_count": str(cached)},
    }
    if lines:
        paste.add(
            lines[0],
            observations,
            last_line=lines[-1],
            runtime={"name": "Ollama"},
            workload=workload,
            **profile,
        )


def _add_verbose(paste: Paste, run: dict[str, re.Match[str]]) -> None:
    numbers = {name: found["number"] for name, found in run.items()}
    times = {name: found["time"] for name, found in run.items() if found["time"]}
    phases = {}
    for name in _PHASES:
        if own := [found for label, found in run.items() if label.startswith(name)]:
            seconds = _seconds(times[f"{name} duration"]) if f"{name} duration" in times else None
            count, rate = count_of(numbers.get(f"{name} count")), numbers.get(f"{name} rate")
            phases[name] = _Phase(paste.line_at(own[-1].start()), count, seconds, rate)
    _add(paste, phases, count_of(numbers.get("prompt eval cached")), notes=printed(times))


def _add_reply(paste: Paste, line: int, reply: Json) -> None:
    phases = {}
    for name in _PHASES:
        key = name.replace(" ", "_")
        count, nanoseconds = count_of(reply.get(f"{key}_count")), count_of(reply.get(f"{key}_duration"))
        if count is not None or nanoseconds is not None:
            phases[name] = _Phase(line, count, None if nanoseconds is None else Decimal(nanoseconds) / 10**9)
    if not phases:
        raise BadValue(f"This reply has no metrics (done_reason {shown(reply.get('done_reason'))}).")
    durations = {f"{key} (ns)": reply[key] for key in sorted(reply) if key.endswith("_duration")}
    notes = [
        *paste.ran_at(reply.get("created_at")),
        *printed({"done_reason": reply.get("done_reason")} | durations),
    ]
    model = {"name": text_of(reply.get("model"))}
    _add(paste, phases, count_of(reply.get("prompt_eval_cached_count")), model=model, notes=notes)


def read(paste: Paste) -> None:
    steps = ((" ".join(found["name"].casefold().split()), found) for found in _LINE.finditer(paste.text))
    for run in runs_of((step for step in steps if step[0] in _ORDER), _ORDER):
        lines = [paste.use(found) for found in run.values()]
        with paste.row(lines[0]):
            _add_verbose(paste, run)
    for line, reply in objects_with(paste, "eval_count", "prompt_eval_count", "done_reason"):
        with paste.row(line):
            _add_reply(paste, line, reply)

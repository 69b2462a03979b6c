"""The questions that the front page leads to. Each is put in terms of what the site has figures for."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from highvram.web.public.display import links
from highvram.web.public.params import Params
from highvram.web.public.search_box import understand
from records.domain.names import natural, words_of
from records.log.appended import Appended
from records.queries import coverage, failures
from records.queries.cache import incremental_cache
from records.queries.catalogue import cached_catalogue
from records.queries.coverage import Machine, Measured
from records.queries.reading import log_state

T = TypeVar("T", bound=Hashable)
_RECENT = 50_000  # entries of the log, so that a large site's front page costs no more
_MAX_OFFERED = 200
_SIZES = (1, 3, 8, 14, 20, 30, 70, 120, 235)  # billions of parameters
_MOST_ASKED = 30, 24  # a model size and a card's memory: the example, wherever the site can answer it
_MAC = "Mac"  # to the hardware filter, any Apple chip
_NOTHING_YET = "No figure here answers this yet."


class Field(NamedTuple):
    """One of a list of `choices`, or else typed."""

    name: str
    title: str
    value: str = ""
    choices: Sequence[tuple[str, str]] = ()


class Question(NamedTuple):
    text: str
    url: str
    note: str
    path: str
    fields: Sequence[Field]
    hidden: Sequence[tuple[str, str]] = ()


class Questions(NamedTuple):
    asked: list[Question]
    suggestions: dict[str, list[str]]


_HARDWARE, _MODEL = Field("hardware", "Hardware"), Field("model", "Model")


def _commonest(counts: Counter[T]) -> list[T]:
    return sorted(counts, key=lambda each: (-counts[each], repr(each)))


def _listed(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}"


def _speed(rows: Sequence[Measured]) -> Question:
    bounds = {size: understand(f"{size}B") for size in _SIZES}
    ranges = {
        size: (float(made["parameters_min"][0]), float(made["parameters_max"][0]))
        for size, made in bounds.items()
    }
    setups = {(row.machine, row.model.billions or 0) for row in rows if row.metric == "generation"}
    machines: dict[tuple[int, int], set[Machine]] = defaultdict(set)
    for machine, billions in setups:
        for size, (least, most) in ranges.items():
            if machine.identity.memory_gb and least <= billions <= most:
                machines[size, round(machine.identity.memory_gb)].add(machine)
    if not machines:
        text = "What generation speed do people get?"
        return Question(text, Params(metric="generation").url("/table/"), "", "/table/", [_MODEL, _HARDWARE])
    counts = Counter({pair: len(own) for pair, own in machines.items()})
    size, memory = chosen = _MOST_ASKED if _MOST_ASKED in counts else _commonest(counts)[0]
    kind = "machine" if all(machine.unified for machine in machines[chosen]) else "card"
    sizes, memories = (sorted(set(side)) for side in zip(*counts, strict=True))
    return Question(
        f"What generation speed do people get for a model of about {size}B on a {memory} GB {kind}?",
        Params(**bounds[size], memory=str(memory), metric="generation").url("/table/"),
        "",
        "/table/",
        [
            Field("q", "Model size", f"{size}B", [(f"{each}B", f"About {each}B") for each in sizes]),
            Field("memory", "Memory", str(memory), [(str(each), f"{each} GB") for each in memories]),
        ],
        [("metric", "generation")],
    )


def _called(name: str) -> str:
    """With the catalogue's first other name for it, if that is nothing like its own."""
    known = cached_catalogue().hardware(name)
    aliases = known.editions[0].aliases[:1] if known and len(known.editions) == 1 else ()
    return next((f"{name} ({each})" for each in aliases if not {*words_of(each)} & {*words_of(name)}), name)


def _whole_machines(machines: Iterable[Machine]) -> list[str]:
    """One of each maker, with unified memory. Buyers think of Apple's chips as one choice."""
    by_vendor = {each.vendor: each.name for each in machines if each.unified and each.name}
    return [_MAC if vendor == "Apple" else name for vendor, name in by_vendor.items()]


def _machines(rows: Sequence[Measured]) -> Question:
    """Three that ran one model: whole machines of different makers if there are such, as most is asked of those."""
    ran: dict[str, Counter[Machine]] = defaultdict(Counter)
    for row in rows:
        if row.model.key and row.machine.name and row.metric == "generation":
            ran[row.model.key][row.machine] += row.records
    options: Counter[tuple[bool, tuple[str, ...]]] = Counter()
    for machines in map(_commonest, ran.values()):
        whole = _whole_machines(reversed(machines))
        names = whole if len(whole) > 2 else list(dict.fromkeys(str(each.name) for each in machines))
        options[len(whole) > 2, tuple(sorted(names[:3], key=natural))] += 1
    _, chosen = max(_commonest(options), key=lambda each: (each[0], len(each[1])), default=(False, ()))
    if len(chosen) < 2:
        return Question(
            "For one model, how do machines compare?", "/table/", _NOTHING_YET, "/table/", [_MODEL]
        )
    asked = Params(hardware=map(links.parameter, chosen), metric="generation")
    text = f"For one model, how do {_listed([*map(_called, chosen)])} compare?"
    return Question(text, asked.url("/table/"), "", "/table/", [_MODEL], asked.pairs())


def _backends(rows: Sequence[Measured]) -> Question:
    used: dict[tuple[str, str], set[str]] = defaultdict(set)
    for row in rows:
        if row.machine.name and row.model.key and row.backend and "," not in row.backend:
            used[row.machine.name, row.model.key].add(row.backend)
    pairs = Counter(
        (name, one, other) for (name, _), own in used.items() for one in own for other in own if one > other
    )
    path, rest = "/charts/depth/", "and does that change with depth?"
    if not pairs:
        return Question(
            f"Which backend is faster on a machine, {rest}", path, _NOTHING_YET, path, [_HARDWARE, _MODEL]
        )
    name, one, other = _commonest(pairs)[0]
    url = Params(hardware=links.parameter(name)).url(path)
    return Question(
        f"Is {one} or {other} faster on {_called(name)}, {rest}", url, "", path, [_HARDWARE, _MODEL]
    )


def _builds(rows: Sequence[Measured]) -> Question:
    builds: dict[Hashable, set[Hashable]] = defaultdict(set)
    for row in rows:
        if row.machine.name and row.model.key and row.build:
            setup = row.machine.identity, row.model.key, row.model.quantization_key, row.backend, row.metric
            builds[setup].add(row.build)
    note = "" if any(len(own) > 1 for own in builds.values()) else _NOTHING_YET
    path = "/charts/builds/"
    return Question("Has a setup got faster with newer builds?", path, note, path, [_HARDWARE, _MODEL])


def _failures(reported: int) -> Question:
    note = f"{reported:,} reported so far." if reported else "No failure is reported yet."
    text = "Did anybody fail to run this model on this card?"
    return Question(text, "/failures/", note, "/failures/", [_HARDWARE, _MODEL])


def _offered(names: Iterable[str | None]) -> list[str]:
    kept = _commonest(Counter(filter(None, names)))[:_MAX_OFFERED]
    return sorted(map(links.parameter, kept), key=natural)


def _still_good(made: tuple[int, Questions], appended: Appended) -> tuple[int, Questions]:
    """A large site's examples are not worked out again for every entry."""
    size, _ = made
    return made if size > _RECENT and appended.end - size < _RECENT // 10 else _worked_out()


def _worked_out() -> tuple[int, Questions]:
    filters, size = Params().filters(), log_state().size
    rows = coverage.measured(filters, max(size - _RECENT, 0))
    tried = [*coverage.failed(filters), *((row.machine, row.model) for row in rows)]
    suggestions = {
        "hardware": _offered(machine.name for machine, _ in tried),
        "model": _offered(model.name for _, model in tried),
    }
    return size, Questions([_speed(rows), _machines(rows), _backends(rows), _builds(rows)], suggestions)


_examples = incremental_cache(_still_good, 1)(_worked_out)


def questions() -> Questions:
    _, (asked, suggestions) = _examples().answer
    return Questions([*asked, _failures(failures.public().count())], suggestions)

"""The filters that go by meaning: how each reads what was asked for, and what it looks for in a record."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from records.domain.errors import Invalid
from records.domain.meaning import models, runtimes, sizes
from records.domain.meaning.fact import SHORTEST_DIGEST, plain
from records.domain.meaning.record import M, Meaning, R, W
from records.domain.values import shown, whole_number

UNKNOWN = "unknown"
_FAMILY = re.compile(r"i?q[1-8]|[1-9][0-9]?bits?")
_CONDITIONS = re.compile(r"@d([0-9]{1,9})|\(c([0-9]{1,9})\)")
_BUILD_PREFIX = re.compile("^v(?=[0-9])|^(?:b|build)(?=[0-9]+$)")
_COMMIT = re.compile(f"[0-9a-f]{{{SHORTEST_DIGEST},}}")


class Criterion(NamedTuple):
    """`column` holds the key of all that `of` reads. `of` gives None for what is not known."""

    column: str
    read: Callable[[str], Any]
    of: Callable[[Meaning], Any]
    fits: Callable[[Any, Any], bool]  # what was read, and what the record has

    def accepting(self, asked: tuple[str, ...], meanings: Mapping[int, Any]) -> set[int]:
        """The keys of the meanings that pass."""
        wanted = [_read(self.read, text) for text in asked if text != UNKNOWN]
        known = [(key, found) for key, found in meanings.items() if found is not None]
        keys = {key for one in wanted for key, found in known if self.fits(one, found)}
        if UNKNOWN in asked and self is not FILE_MODEL:
            keys.update(key for key, found in meanings.items() if found is None)
        return keys

    def accepts(self, asked: tuple[str, ...], found: object) -> bool:
        return bool(self.accepting(asked, {0: found}))


@lru_cache(maxsize=1024)
def _read(read: Callable[[str], Any], text: str) -> Any:
    return read(text)


def _amount(text: str, unit: str, expected: str) -> float:
    if not (found := re.fullmatch(rf"([0-9]{{1,6}}(?:\.[0-9]{{1,9}})?)(?:{unit})?", plain(text))):
        raise Invalid(f"Expected {expected}, not {shown(text)}.")
    return float(found[1])


def _gigabytes(text: str) -> int:
    return round(_amount(text, "gi?b", "a number of gigabytes, such as 24"))


def _billions(text: str) -> float:
    return _amount(text, "b", "billions of parameters, such as 30 or 0.6")


def _memory(record: Meaning) -> float | None:
    size = sizes.memory_gb(record.profile["hardware"], record.catalogue)
    return None if size is None else size.number


def _parameters(record: Meaning) -> float | None:
    size = sizes.parameters_b(record.model, record.catalogue)
    return None if size is None else size.number


def _file_type(text: str) -> str:
    return models.file_type(text).removeprefix("ud")


def _is_quantized_as(wanted: str, found: str) -> bool:
    """`Q4` is every Q4 and IQ4 type, and `4-bit` every type with that width."""
    found = found.removeprefix("ud")
    if not _FAMILY.fullmatch(wanted):
        return wanted == found
    return models.bits(wanted) == models.bits(found) and (
        "bit" in wanted or found.startswith((wanted, f"i{wanted}"))
    )


def _test(text: str) -> tuple[str, int | None, int | None]:
    """Its name, and the depth and the number of clients if the name goes on to give them."""
    found = _CONDITIONS.findall(plain(text))
    depth, clients = (next((int(pair[place]) for pair in found if pair[place]), None) for place in (0, 1))
    return _CONDITIONS.sub("", plain(text)), depth, clients


def _test_of(record: Meaning) -> tuple[object, ...] | None:
    if (printed := record.workload["test"]) is None:
        return None
    name, depth, clients = _test(printed)
    return name, record.key(W + "context_depth") if depth is None else depth, clients or 1


def _is_test(wanted: tuple[object, ...], found: tuple[object, ...]) -> bool:
    return all(ours in (None, theirs) for ours, theirs in zip(wanted, found, strict=True))


def _builds(record: Meaning) -> tuple[object, ...] | None:
    found = tuple(record.key(R + name) for name in ("build", "version", "commit"))
    return found if any(found) else None


def _build(text: str) -> tuple[str, str]:
    """As a build number or a version, and as a commit."""
    return _BUILD_PREFIX.sub("", plain(text)), plain(text)


def _is_build(wanted: tuple[str, str], found: tuple[str | None, ...]) -> bool:
    (number, digest), (build, version, commit) = wanted, found
    if number in (build, version) or digest == commit:
        return True
    shorter, longer = (digest, commit) if commit and len(digest) < len(commit) else (commit or "", digest)
    return longer.startswith(shorter) and bool(_COMMIT.fullmatch(shorter))


def _backends_of(record: Meaning) -> frozenset[str] | None:
    fact = record.fact(R + "backend")
    return fact.key if fact and isinstance(fact.key, frozenset) else None


class FileModel(NamedTuple):
    key: str
    name: str


def _file_model(record: Meaning) -> FileModel | None:
    """Only where the printed name is an architecture that does not already say it."""
    fact, printed = record.fact(M + "name"), record.model["name"]
    if not (printed and fact and fact.text) or record.catalogue.model_key(printed) == fact.key:
        return None
    return FileModel(record.catalogue.model_key(fact.text), fact.text)


CRITERIA = {
    "memory": Criterion("memory_key", _gigabytes, _memory, lambda wanted, found: wanted == found),
    "parameters_min": Criterion("model_key", _billions, _parameters, lambda least, found: found >= least),
    "parameters_max": Criterion("model_key", _billions, _parameters, lambda most, found: found <= most),
    "quantization": Criterion(
        "model_key", _file_type, lambda record: record.key(M + "quantization"), _is_quantized_as
    ),
    "backend": Criterion(
        "backend_key", runtimes.backends_named, _backends_of, lambda wanted, found: found >= wanted > set()
    ),
    "build": Criterion("build_key", _build, _builds, _is_build),
    "test": Criterion("test_key", _test, _test_of, _is_test),
    "depth": Criterion(
        "test_key",
        whole_number,
        lambda record: record.key(W + "context_depth"),
        lambda wanted, found: wanted == found,
    ),
}
# The model filter also finds a record by its file, where llama-bench printed only an architecture.
FILE_MODEL = Criterion("model_key", str, _file_model, lambda key, found: key == found.key)

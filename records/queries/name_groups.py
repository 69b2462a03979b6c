"""The names in use, with their spellings joined through the catalogue."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from records import queries
from records.domain.names import Catalogue, HardwareName, spelling
from records.queries.cache import cache_until_records_change
from records.queries.catalogue import cached_catalogue


@dataclass
class Name:
    """`name` is the catalogue's, or else the commonest spelling."""

    name: str
    spellings: Counter[str] = field(default_factory=Counter)

    @property
    def records(self) -> int:
        return self.spellings.total()


@dataclass
class Hardware:
    """An edition or a family. It counts what a filter on its name finds, so a family takes in its editions."""

    known: HardwareName
    by_count: Counter[int | None] = field(default_factory=Counter)

    @property
    def name(self) -> str:
        return self.known.name

    @property
    def records(self) -> int:
        return self.by_count.total()

    @property
    def entries(self) -> list[tuple[int | None, int]]:
        """Each accelerator count with its records. The unknown count is an entry of its own, and comes last."""
        return sorted(self.by_count.items(), key=lambda entry: (entry[0] is None, entry[0]))


def natural(text: str | None) -> list[tuple[str, int]]:
    """A sort key under which 8B comes before 70B."""
    parts = re.findall(r"([^0-9]*)([0-9]{0,18})", (text or "").casefold())
    return [(letters, int(digits or -1)) for letters, digits in parts]


def _joined(counts: Mapping[Any, int], key: Callable[[str], str]) -> dict[str, Name]:
    found: dict[str, Name] = {}
    for text in sorted(filter(None, counts), key=lambda text: (-counts[text], text)):
        found.setdefault(key(text), Name(text)).spellings[text] = counts[text]
    return found


def runtimes(counts: Mapping[Any, int]) -> dict[str, Name]:
    return _joined(counts, spelling)


def models(counts: Mapping[Any, int], names: Catalogue) -> dict[str, Name]:
    found = _joined(counts, names.model_key)
    for model in found.values():
        model.name = names.model_name(model.name)
    return found


def hardware(counts: Mapping[Any, int], names: Catalogue) -> dict[str, Hardware]:
    """`counts` is keyed by tuples that start with name and edition, and end with the accelerator count."""
    found: dict[str, Hardware] = {}
    reached: dict[str, Counter[int | None]] = defaultdict(Counter)
    for spelled in sorted(counts, key=lambda spelled: (-counts[spelled], str(spelled))):
        if known := names.hardware(*spelled[:2]):
            # A filter has only the name to go by, and reads “H100 80GB” as the whole family.
            read_back = names.hardware(known.name) or known
            listed = known if read_back.key == known.key else read_back
            found.setdefault(listed.key, Hardware(listed))
            for key in {known.key, known.family_key, spelling(spelled[0] or "")}:
                reached[key][spelled[-1]] += counts[spelled]
    for key, entry in found.items():
        entry.by_count = reached[key]
    return found


@cache_until_records_change(2)
def all_hardware() -> dict[str, Hardware]:
    return hardware(queries.spellings()["hardware"], cached_catalogue())


@cache_until_records_change(2)
def all_models() -> dict[str, Name]:
    return models(queries.spellings()["model"], cached_catalogue())

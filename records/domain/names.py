"""Grouping the spellings of hardware and models. It never changes a record or fills an unknown."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from records.domain.content import Content

_VENDOR_WORDS = re.compile(r"\((?:r|tm)\)|\b(?:nvidia|geforce|tesla|amd|instinct|apple|intel|meta)\b")
_TOKEN = re.compile(r"[0-9]+(?:\.[0-9]+)*|[^\W\d_]+")
_MEMORY_SIZE = re.compile(r"\b[0-9]{1,4} ?gi?b\b", re.IGNORECASE)
# As drivers print a device: "Radeon 8060S Graphics (RADV GFX1151)".
_DRIVER_WORDS = re.compile(r"(?: Graphics)?(?: \(RADV [^()]*\))?$", re.IGNORECASE)
# As llama.cpp ends a model's name: "Q4_K - Medium", "IQ4_XS - 4.25 bpw", "MXFP4 MoE".
_FILE_TYPE = re.compile(
    r"(?<=\w)[ -](?:(?:all|mostly)[ -])?(?:[it]?q[0-9]_\w+|b?f16|f32|(?:mx|nv)fp4)"
    r"(?:[ -]{1,3}(?:moe|small|medium|large|[0-9.]+[ -]bpw(?:[ -][a-z]+)?))?$",
    re.IGNORECASE,
)


@lru_cache(maxsize=16384)
def spelling(name: str) -> str:
    """What is left of a name without case, punctuation and vendor words."""
    folded = name.casefold()
    key = ""
    for token in _TOKEN.findall(_VENDOR_WORDS.sub(" ", folded)):
        # Neighbouring numbers stay apart: Qwen2.5 7B is not Qwen2 57B.
        key += "-" + token if key[-1:].isdigit() and token[0].isdigit() else token
    return key or folded.strip()


def _product(name: str) -> str:
    """A device's name without the driver's words, unless only they tell it from other "Radeon Graphics"."""
    bare = _DRIVER_WORDS.sub("", name)
    return bare if any(map(str.isdigit, bare)) else name


@dataclass(frozen=True, kw_only=True)
class Edition:
    name: str
    family: str
    aliases: tuple[str, ...] = ()
    memory_gb: tuple[int, ...] = ()
    unified_memory: bool = False
    bandwidth_gb_s: float | None = None


@dataclass(frozen=True)
class HardwareName:
    """`name` is the most exact name that the spelling supports; `editions` are those that it could be."""

    name: str
    family: str
    editions: tuple[Edition, ...] = ()
    exact: bool = False

    @property
    def key(self) -> str:
        return spelling(self.name)

    @property
    def family_key(self) -> str:
        return spelling(self.family)


class Catalogue:
    def __init__(self, editions: Iterable[Edition] = (), models: Mapping[str, Iterable[str]] | None = None):
        self.editions = tuple(editions)
        self._editions = {
            spelling(name): edition for edition in self.editions for name in (*edition.aliases, edition.name)
        }
        self._families: dict[str, list[Edition]] = {}
        for edition in self.editions:
            self._families.setdefault(spelling(edition.family), []).append(edition)
        self._models = {
            spelling(alias): name for name, aliases in (models or {}).items() for alias in (*aliases, name)
        }
        self._identified = lru_cache(maxsize=8192)(self._identify)
        self._model_names = lru_cache(maxsize=8192)(self._name_model)

    def hardware(self, name: str | None, edition: str | None = None) -> HardwareName | None:
        """Identify a profile's `hardware.name` and `hardware.edition`. None if both are unknown."""
        return self._identified(name, edition)

    def _identify(self, name: str | None, edition: str | None) -> HardwareName | None:
        if name is not None and self._named(name) is None:
            name = _product(name)
        if name is None or edition is None:
            only = name or edition
            return None if only is None else self._named(only) or HardwareName(only, only, exact=name is None)
        whole = edition if spelling(name) in spelling(edition) else f"{name} {edition}"
        for spelled in (whole, edition):
            if entry := self._editions.get(spelling(spelled)):
                return HardwareName(entry.name, entry.family, (entry,), exact=True)
        known = self._named(name)
        if known is None:
            return HardwareName(whole, name, exact=True)
        # A board maker's edition of a card that the catalogue knows exactly is still that card.
        return known if known.exact else HardwareName(whole, known.family, known.editions, exact=True)

    def hardware_of(self, content: Content) -> HardwareName | None:
        hardware = content["profile"]["hardware"]
        return self.hardware(hardware["name"], hardware["edition"])

    def _named(self, name: str) -> HardwareName | None:
        for key in (spelling(name), spelling(_MEMORY_SIZE.sub(" ", name))):
            if entry := self._editions.get(key):
                return HardwareName(entry.name, entry.family, (entry,), exact=True)
            if family := self._families.get(key):
                return HardwareName(family[0].family, family[0].family, tuple(family))
        return None

    def model(self, name: str) -> str | None:
        """The catalogue's name for a model, if it has one."""
        return self._models.get(spelling(name)) or self._models.get(spelling(_FILE_TYPE.sub("", name)))

    def model_name(self, name: str) -> str:
        """The name to list a model under. Its quantization is a field of its own, and is compared there."""
        return self._model_names(name)

    def _name_model(self, name: str) -> str:
        return self.model(name) or _FILE_TYPE.sub("", name)

    def model_key(self, name: str) -> str:
        return spelling(self.model_name(name))

"""Finding the operator's guides. They name their subject in any spelling."""

import re
from collections.abc import Iterable

from highvram.web.models import Guide
from records.domain.names import Catalogue, HardwareName, spelling

_VERSUS = re.compile(r"\s+(?:vs\.?|versus)\s+", re.IGNORECASE)


def for_hardware(hardware: HardwareName, names: Catalogue) -> list[Guide]:
    """A guide to a family is also one to each of its editions."""
    return [
        guide
        for guide in Guide.objects.exclude(hardware="")
        if (named := names.hardware(guide.hardware)) and named.key in (hardware.key, hardware.family_key)
    ]


def for_model(model: str, names: Catalogue) -> list[Guide]:
    key = names.model_key(model)
    return [guide for guide in Guide.objects.exclude(model="") if names.model_key(guide.model) == key]


def gap_key(sides: Iterable[str]) -> frozenset[str]:
    return frozenset(spelling(side) for side in sides)


def by_gap() -> dict[frozenset[str], list[Guide]]:
    found: dict[frozenset[str], list[Guide]] = {}
    for guide in Guide.objects.exclude(gap=""):
        found.setdefault(gap_key(_VERSUS.split(guide.gap)), []).append(guide)
    return found

"""Ids for the operator's files, which keep the ones that they give. Missing ones derive from content."""

from collections import Counter

from records.domain import ids
from records.domain.errors import Problem
from records.domain.values import shown
from reviews.domain.content import SubmittedSource
from reviews.intake.document import bare_profile, bare_source

_RULE = "An id is made of ASCII letters, digits, '.', '_' and '-', and starts with a letter or digit; not"


def _check(given: str, pointer: str, problems: list[Problem]) -> None:
    if not ids.PUBLIC_ID.fullmatch(given):
        problems.append(Problem(pointer, f"{_RULE} {shown(given)}."))


def fill_ids(source: SubmittedSource, pointer: str, problems: list[Problem]) -> None:
    """Complete a valid source in place."""
    if not source["key"]:
        # Only an address says that a longer file is the same source with more rows.
        source["key"] = ids.derived("source", bare_source(source) if source["url"] else source)
    _check(source["key"], f"{pointer}/key", problems)
    # Equal rows are separate observations: a tool can print the same figure twice.
    seen: Counter[str] = Counter()
    for p, profile in enumerate(source["profiles"]):
        at = f"{pointer}/profiles/{p}"
        if not profile["configuration_id"]:
            profile["configuration_id"] = ids.configuration_id(source["key"], profile)
        if not profile["id"]:
            profile["id"] = ids.derived("profile", source["key"], bare_profile(profile))
        _check(profile["id"], f"{at}/id", problems)
        _check(profile["configuration_id"], f"{at}/configuration_id", problems)
        for o, observation in enumerate(profile["observations"]):
            if not observation["id"]:
                name = ids.derived(observation["metric"], source["key"], profile["id"], observation)
                seen[name] += 1
                observation["id"] = name if seen[name] == 1 else f"{name}-{seen[name]}"
            else:
                _check(observation["id"], f"{at}/observations/{o}/id", problems)

"""A submission's failures to run: which an acceptance publishes, and under which ids.

They are not rows. Each goes with its profile's rows, or with its source's if the profile has none.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from django.db.models import QuerySet

from records.domain import ids
from records.domain.content import Content, Failure
from records.domain.events import FailureReported
from records.domain.failures import Report
from records.infra.cached_queries import cached_query
from records.queries import failures
from reviews.domain.content import SubmissionDocument, SubmittedProfile, SubmittedSource
from reviews.intake import document as documents
from reviews.intake.document import bare_profile, bare_source, contents
from reviews.models import Decision, Item
from reviews.queries.decision_log import logged_by
from reviews.queries.prior_acceptances import version_at

Place = tuple[int, ...]  # of a source in its document, then of a profile, then of a failure


@cached_query
def _acceptances(item_id: int) -> QuerySet[Decision]:
    made = Decision.objects.filter(item=item_id, action=Decision.Action.ACCEPT)
    return made.select_related("reversal").order_by("pk")


def _hashes(document: SubmissionDocument) -> dict[Place, tuple[str, int]]:
    """What stands at each place, and how many that say the same stand before it."""
    said: dict[Place, str] = {}
    for s, source in enumerate(document["sources"]):
        said[s,] = ids.fingerprint(bare_source(source))
        for p, profile in enumerate(source["profiles"]):
            for f, failure in enumerate(profile.get("failures", ())):
                said[s, p] = ids.fingerprint(bare_profile(profile))
                said[s, p, f] = ids.fingerprint(said[s, p], failure)
    seen: Counter[str] = Counter()
    numbered = {}
    for place, digest in said.items():
        numbered[place] = digest, seen[digest]
        seen[digest] += 1
    return numbered


class _Ids:
    """An id is made of where the thing stood when it was first accepted, so it outlasts amendments and redactions."""

    def __init__(self, item: Item, document: SubmissionDocument) -> None:
        self._item, self._now = item, _hashes(document)
        self._first: dict[tuple[str, int], tuple[int, Place]] = {}
        for number in sorted({item.version, *(each.item_version or 1 for each in _acceptances(item.pk))}):
            version = version_at(item, number)
            for place, said in _hashes(version.submission["document"]).items():
                self._first.setdefault(said, (version.number, place))

    def of(self, prefix: str, place: Place, key: str | None = None) -> str:
        return ids.derived(prefix, self._item.pk, self._item.created_at, self._first[self._now[place]], key)


def _is_accepted(profile: SubmittedProfile, rows: Mapping[str, Content], *, with_source: bool) -> bool:
    own = profile["observations"]
    return "failures" in profile and (any(row["id"] in rows for row in own) if own else with_source)


def _assigned(
    s: int,
    source: SubmittedSource,
    kept: list[int],
    rows: Mapping[str, Content],
    chosen: _Ids,
    add_to: str | None,
) -> Iterator[Failure]:
    """A contributor's failures, in the source, profiles and configurations that the rows were given."""
    siblings = [rows[row["id"]] for row in contents([source]) if row["id"] in rows]
    key = siblings[0]["source"]["key"] if siblings else add_to or chosen.of("source", (s,))
    configurations = {
        ids.configuration_id(key, row["profile"]): row["profile"]["configuration_id"] for row in siblings
    }
    for p in kept:
        setup = bare_profile(profile := source["profiles"][p])
        configuration = ids.configuration_id(key, setup)
        setup["id"] = chosen.of("profile", (s, p), key)
        setup["configuration_id"] = configurations.setdefault(
            configuration, chosen.of("configuration", (s, p), key)
        )
        shared = (rows[row["id"]]["profile"] for row in profile["observations"] if row["id"] in rows)
        setup = next(shared, setup)
        for f, failure in enumerate(profile["failures"]):
            name = chosen.of("failure", (s, p, f), key)
            yield Failure(id=name, source=bare_source(source) | {"key": key}, profile=setup, **failure)


class Planned(NamedTuple):
    failures: list[Failure]
    output: str | None


def planned(
    item: Item, document: SubmissionDocument, rows: Mapping[str, Content], add_to: str | None
) -> Iterator[Planned]:
    """For each source that gives any. `rows` are the item's that are published, by name."""
    chosen = None
    for s, source in enumerate(document["sources"]):
        names = [row["id"] for profile in source["profiles"] for row in profile["observations"]]
        goes = not names or any(name in rows for name in names)
        kept = [p for p, each in enumerate(source["profiles"]) if _is_accepted(each, rows, with_source=goes)]
        if not kept:
            continue
        if item.keeps_ids and add_to is None:
            found = documents.failures([{**source, "profiles": [source["profiles"][p] for p in kept]}])
        else:
            chosen = chosen or _Ids(item, document)
            found = _assigned(s, source, kept, rows, chosen, add_to)
        yield Planned(list(found), source["output"])


def published_by(item: Item) -> list[Report]:
    """Those that its standing acceptances have published, as they are now."""
    standing = (decision for decision in _acceptances(item.pk) if not hasattr(decision, "reversal"))
    logged = (entry for decision in standing for entry, _ in logged_by(decision, publications=False))
    names = [entry.about for entry in logged if entry.kind == FailureReported.kind]
    reports = failures.reports(names)
    return [reports[name] for name in dict.fromkeys(names) if not reports[name].withdrawn]

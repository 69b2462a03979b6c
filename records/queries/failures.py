"""Reading reported failures to run. A `size` is a log size; None is now."""

from collections.abc import Iterable
from dataclasses import replace
from typing import cast

from django.db.models import QuerySet

from records.domain.collections import Upstream
from records.domain.content import Content, Failure
from records.domain.errors import NotFound
from records.domain.failures import SUBJECT, Report
from records.domain.ids import PUBLIC_ID
from records.domain.values import shown
from records.infra import batching
from records.models import EvidenceRevision
from records.proofs.entries import Logged
from records.queries import collections, evidence
from records.queries.cache import cache_until_records_change
from records.queries.catalogue import cached_catalogue
from records.queries.filters import Filters, matches

NOT_FILTERED_BY = ("metric", "label")  # a run that failed gave no figure


def public(size: int | None = None) -> QuerySet[EvidenceRevision]:
    return evidence.held_at(SUBJECT, size).filter(stands=True)


def failures_in(rows: QuerySet[EvidenceRevision]) -> list[Failure]:
    return [held.fact["failure"] for held in evidence.facts_in(rows) if held.fact]


@cache_until_records_change(maxsize=2)
def _all_public(size: int | None) -> list[Failure]:
    return failures_in(public(size).order_by("since"))


@cache_until_records_change()
def matching(filters: Filters) -> list[Failure]:
    """The public ones that pass the filters, in the order of the log. Do not change the list."""
    keys = filters.values("source")
    found = of_sources(keys, filters.size) if keys else _all_public(filters.size)
    if not found or Upstream.CURRENT not in (filters.values("upstream") or [Upstream.CURRENT]):
        return []
    if wanted := filters.values("collection"):
        origins = collections.origins((failure["source"]["key"] for failure in found), filters.size)
        own = {key for key, origin in origins.items() if origin.collection in wanted}
        found = [failure for failure in found if failure["source"]["key"] in own]
    asked, catalogue = replace(filters, metric=None, label=None), cached_catalogue()
    return [failure for failure in found if matches(cast(Content, failure), asked, catalogue)]


def of_sources(source_keys: Iterable[str], size: int | None = None) -> list[Failure]:
    """The public ones, in the order of the log."""
    return [
        failure
        for batch in batching.batches(source_keys)
        for failure in failures_in(public(size).filter(source_key__in=batch).order_by("since"))
    ]


def reports(failure_ids: Iterable[str]) -> dict[str, Report]:
    """By id, whatever their status."""
    held = evidence.states(SUBJECT, failure_ids)
    return {name: Report(**each.fact) for name, each in held.items() if each.fact}


def unpublished(offered: Iterable[Failure]) -> list[Failure]:
    """Those whose ids the log has never had."""
    by_id = {failure["id"]: failure for failure in offered}
    known = reports(by_id)
    return [failure for name, failure in by_id.items() if name not in known]


def reports_of_sources(source_keys: Iterable[str]) -> list[Report]:
    """Whatever their status, in the order of the log."""
    return [
        Report(**held.fact)
        for batch in batching.batches(source_keys)
        for held in evidence.facts_in(
            evidence.held_at(SUBJECT).filter(source_key__in=batch).order_by("since")
        )
        if held.fact
    ]


def report(failure_id: str) -> Report:
    found = reports([failure_id]) if PUBLIC_ID.fullmatch(failure_id) else {}
    if not found:
        raise NotFound(f"There is no failure {shown(failure_id)}.")
    return found[failure_id]


def history(failure_id: str) -> list[Logged]:
    return evidence.history(SUBJECT, [failure_id])

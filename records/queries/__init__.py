"""Reads of published records. The common ones are offered here."""

from records.queries.counts import facet_counts, spellings
from records.queries.filters import UNKNOWN, Filters
from records.queries.records import (
    active,
    documents,
    history,
    is_source,
    matching,
    positions,
    record,
    record_at_revision,
    records_at,
    records_by_id,
    records_in,
    source_records,
    sources,
    sources_at_url,
)
from records.queries.source_counts import totals

__all__ = [
    "UNKNOWN",
    "Filters",
    "active",
    "documents",
    "facet_counts",
    "history",
    "is_source",
    "matching",
    "positions",
    "record",
    "record_at_revision",
    "records_at",
    "records_by_id",
    "records_in",
    "source_records",
    "sources",
    "sources_at_url",
    "spellings",
    "totals",
]

"""Reads of items and decisions. Nothing here writes. The common ones are offered here."""

from reviews.queries.items import (
    Step,
    appealable_rows,
    by_row,
    can_appeal,
    item_for,
    outcomes,
    owned_by,
    published_rows,
    record_ids,
    records_of,
    refused_rows,
    row_outcomes,
    sees_private_notes,
    timeline,
    timelines,
    undecided_rows,
    visible_to,
)
from reviews.queries.queue_order import places, queue

__all__ = [
    "Step",
    "appealable_rows",
    "by_row",
    "can_appeal",
    "item_for",
    "outcomes",
    "owned_by",
    "places",
    "published_rows",
    "queue",
    "record_ids",
    "records_of",
    "refused_rows",
    "row_outcomes",
    "sees_private_notes",
    "timeline",
    "timelines",
    "undecided_rows",
    "visible_to",
]

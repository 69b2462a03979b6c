"""Which records a moderator can source-check now."""

from collections.abc import Iterable

from records.domain import labels
from records.domain.errors import Forbidden
from records.domain.records import Record
from records.infra.actors import User
from reviews.domain.self_review import Work, work_of_record
from reviews.queries.self_review import require_can_moderate


def check_obstacles(actor: User, records: Iterable[Record]) -> dict[str, str | None]:
    """For each record, why this moderator cannot source-check it now; None if they can."""
    barred: dict[Work, str | None] = {}
    obstacles = {}
    for record in records:
        if (work := work_of_record(record)) not in barred:
            try:
                require_can_moderate(actor, record)
                barred[work] = None
            except Forbidden as refusal:
                barred[work] = refusal.message
        first = next(iter(labels.source_check_obstacles(record).values()), None)
        obstacles[record.id] = f"It {first}." if first else barred[work]
    return obstacles

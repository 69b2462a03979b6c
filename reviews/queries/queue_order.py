"""The queue's order: changes to published figures before new ones, and within each the oldest first.

Each priority is read by itself, along an index from a known place, so a page costs the same in any queue.
"""

from collections.abc import Sequence

from django.db.models import Case, Count, QuerySet, When

from records.infra.cached_queries import cached_query
from reviews.domain.workflow import State
from reviews.models import Item

KINDS_BY_PRIORITY = (
    (Item.Kind.CORRECTION, Item.Kind.RETRACTION),
    (Item.Kind.SUBMISSION, Item.Kind.PASS, Item.Kind.PROPOSAL),
)
_PRIORITY = {kind.value: priority for priority, kinds in enumerate(KINDS_BY_PRIORITY) for kind in kinds}
_OLDEST_FIRST = "pk"


def by_priority(items: QuerySet[Item]) -> list[QuerySet[Item]]:
    """One list after the other gives the queue's order."""
    return [items.filter(kind__in=kinds).order_by(_OLDEST_FIRST) for kinds in KINDS_BY_PRIORITY]


def queue() -> QuerySet[Item]:
    """All that waits for a moderator. This sorts every item, so a page should come from `following`."""
    priority = Case(*(When(kind=kind, then=number) for kind, number in _PRIORITY.items()))
    return Item.objects.filter(status=State.PENDING).order_by(priority, _OLDEST_FIRST)


def following(
    items: QuerySet[Item], after: Item | None, limit: int, *, backwards: bool = False
) -> list[Item]:
    """The next of these items after one, which need not be among them."""
    lists = [each.reverse() if backwards else each for each in by_priority(items)]
    if after is not None:
        start = _PRIORITY[after.kind]
        first, *rest = lists[start::-1] if backwards else lists[start:]
        lists = [first.filter(pk__lt=after.pk) if backwards else first.filter(pk__gt=after.pk), *rest]
    found: list[Item] = []
    for each in lists:
        found += each[: limit - len(found)]
    return found


@cached_query
def _waiting_by_kind() -> QuerySet[Item, tuple[str, int]]:
    return Item.objects.filter(status=State.PENDING).values_list("kind").annotate(count=Count("*"))


@cached_query
def _waiting_before(item_id: int, *, priority: int) -> QuerySet[Item, tuple[str, int]]:
    waiting = by_priority(Item.objects.filter(status=State.PENDING, pk__lt=item_id))[priority]
    return waiting.order_by().values_list("kind").annotate(count=Count("*"))


@cached_query
def _waiting_between(first: int, last: int, *, priority: int) -> QuerySet[Item, int]:
    waiting = by_priority(Item.objects.filter(status=State.PENDING, pk__range=(first, last)))[priority]
    return waiting.values_list("pk", flat=True)


def places(items: Sequence[Item]) -> tuple[dict[int, int], int]:
    """The place of each waiting one of these, by id and counted from 1, and how many wait in all."""
    pending = [item for item in items if item.status == State.PENDING]
    if not pending:
        return {}, 0
    found: dict[int, int] = {}
    ahead, by_kind = 0, dict(_waiting_by_kind())
    for priority, kinds in enumerate(KINDS_BY_PRIORITY):
        if ids := [item.pk for item in pending if _PRIORITY[item.kind] == priority]:
            first = ahead + sum(count for _, count in _waiting_before(min(ids), priority=priority)) + 1
            between = _waiting_between(min(ids), max(ids), priority=priority)
            found |= {item_id: place for place, item_id in enumerate(between, first)}
        ahead += sum(by_kind.get(kind, 0) for kind in kinds)
    return found, ahead

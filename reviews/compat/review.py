"""What an earlier release offered and we no longer use. Only the table of old names leads here.

Each of these refuses an actor who may not act, and otherwise returns whether it is their own work.
"""

from records.domain.records import Record
from records.infra.actors import User
from reviews.models import Decision, Item
from reviews.queries import self_review


def may_decide(actor: User, item: Item) -> bool:
    self_review.require_can_decide(actor, item)
    return self_review.is_own_work(actor, item)


def may_judge(actor: User, record: Record) -> bool:
    self_review.require_can_moderate(actor, record)
    return self_review.is_own_work(actor, record)


def may_reverse(actor: User, decision: Decision) -> bool:
    self_review.require_can_reverse(actor, decision)
    return self_review.is_own_work(actor, decision)

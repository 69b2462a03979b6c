"""Fetching the facts for the self-review rule in `reviews.domain.self_review`, and asking it."""

from collections.abc import Sequence
from itertools import product

from django.conf import settings
from django.contrib.auth.backends import ModelBackend
from django.db.models import Case, Q, Value, When
from django.db.models.functions import Concat
from django.db.models.lookups import In

from records import queries as records
from records.domain.errors import Forbidden
from records.domain.records import Record
from records.infra.actors import User, actor_id, require
from reviews.domain import self_review
from reviews.domain.permissions import DECIDE
from reviews.domain.self_review import Work
from reviews.models import Decision, Item

_PEOPLE_COLUMNS = ("submitter", "filed_by", "appealed_against")  # as `work_of_item` takes them
_ANYONE_ELSE = "anyone else"


def _colleagues(actor: User) -> list[str]:
    others = ModelBackend().with_perm(DECIDE).exclude(pk=actor.pk)
    return [str(pk) for pk in others.values_list("pk", flat=True)]


def _refusal(work: Work, actor: User, colleagues: Sequence[str]) -> Forbidden | None:
    return self_review.refusal(
        work, actor_id(actor), colleagues=colleagues, allow_self_review=settings.ALLOW_SELF_REVIEW
    )


def _work_in(subject: Item | Record | Decision) -> set[Work]:
    if isinstance(subject, Item):
        people = (subject.submitter_id, subject.filed_by_id, subject.appealed_against_id)
        return {self_review.work_of_item(*(str(pk) if pk else None for pk in people))}
    if isinstance(subject, Record):
        return {self_review.work_of_record(subject)}
    if subject.item:
        return _work_in(subject.item)
    record_ids = [subject.record_id, *subject.outcomes.values_list("record_id", flat=True)]
    return set(map(self_review.work_of_record, records.records_by_id(filter(None, record_ids)).values()))


def _require_can_review(actor: User, subject: Item | Record | Decision) -> None:
    require(actor, DECIDE)
    for work in _work_in(subject):
        if work.concerns(actor_id(actor)) and (refusal := _refusal(work, actor, _colleagues(actor))):
            raise refusal


def require_can_decide(actor: User, item: Item) -> None:
    _require_can_review(actor, item)


def require_can_moderate(actor: User, record: Record) -> None:
    """For labelling, retracting, restoring or merging it."""
    _require_can_review(actor, record)


def require_can_reverse(actor: User, decision: Decision) -> None:
    """A moderator may reverse their own decision, but not one about their own work."""
    _require_can_review(actor, decision)


def is_own_work(actor: User, subject: Item | Record | Decision) -> bool:
    """If so, what they decide about it is marked self-checked. Of a decision, this asks what it was about."""
    return any(work.is_by(actor_id(actor)) for work in _work_in(subject))


def barred_items(actor: User) -> Q:
    """The items that `require_can_decide` would refuse this moderator, as a condition for a list.

    The rule is asked about each way to fill an item's three people, and the database matches the refused ways.
    """
    # An item has two owners at most, so a third colleague is independent, and a fourth changes nothing.
    colleagues = _colleagues(actor)[:3]
    known = [None, actor_id(actor), *colleagues]
    digits = {person: str(place) for place, person in enumerate([*known, _ANYONE_ELSE])}
    refused = [
        "".join(digits[person] for person in people)
        for people in product(digits, repeat=len(_PEOPLE_COLUMNS))
        if _refusal(self_review.work_of_item(*people), actor, colleagues)
    ]
    columns_as_digits = (
        Case(
            *(When(Q((column, person)), then=Value(digits[person])) for person in known),
            default=Value(digits[_ANYONE_ELSE]),
        )
        for column in _PEOPLE_COLUMNS
    )
    # Only an item that names the moderator can be refused, and indexes find those.
    concerns_actor = Q(*((column, actor) for column in _PEOPLE_COLUMNS), _connector=Q.OR)
    return concerns_actor & Q(In(Concat(*columns_as_digits), refused))

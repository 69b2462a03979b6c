"""Nobody decides or labels their own work, unless the site has nobody else."""

from collections.abc import Collection

from django.conf import settings
from django.contrib.auth.backends import ModelBackend
from django.db.models import Q

from records.domain.errors import Forbidden
from records.domain.records import Record
from records.infra.actors import User, actor_id, require
from reviews.models import Item

DECIDE = "reviews.decide"


def _moderator_besides(people: Collection[str]) -> bool:
    return ModelBackend().with_perm(DECIDE).exclude(pk__in=people).exists()


def _own_work(actor: User, authors: Collection[str], involved: Collection[str] = ()) -> bool:
    """`involved` people had a hand in it. They may act only when every moderator has had one."""
    require(actor, DECIDE)
    me = actor_id(actor)
    if me not in authors and me not in involved:
        return False
    if not settings.ALLOW_SELF_REVIEW and _moderator_besides(
        [me] if me in authors else [*authors, *involved]
    ):
        raise Forbidden("This is your own work, so another moderator must review it.", code="own_work")
    return True


def may_decide(actor: User, item: Item) -> bool:
    """Refuses an actor who may not. Returns whether the decision would be self-checked."""
    # The one who filed it for another moderator may decide it, if those two are all there are.
    own = _own_work(actor, item.owner_ids[:1], item.owner_ids)
    if item.appealed_against_id == actor.pk and _moderator_besides([actor_id(actor), *item.owner_ids]):
        raise Forbidden(
            "This is an appeal against your decision, so another moderator must hear it.", code="own_work"
        )
    return own


def barred_items(actor: User) -> Q:
    """The items that `may_decide` would refuse this moderator, as a condition for a list."""
    # An item has two owners at most, so a third colleague is always free to take it.
    others = list(ModelBackend().with_perm(DECIDE).exclude(pk=actor.pk).values_list("pk", flat=True)[:3])
    if not others:
        return Q(pk__in=[])
    someone_is_free = ~Q(*(Q(submitter=other) | Q(filed_by=other) for other in others))
    appeals = Q(appealed_against=actor) & someone_is_free
    if settings.ALLOW_SELF_REVIEW:
        return appeals
    return appeals | Q(submitter=actor) | (Q(filed_by=actor) & someone_is_free)


def may_judge(actor: User, record: Record) -> bool:
    """The same, for labelling, retracting, restoring or merging a record."""
    submitters = record.standing.submitters
    return _own_work(actor, submitters[:1], [*submitters, *record.standing.correctors])

"""Who acts. This app and those above it know a user only as Django's, and the log only by an opaque id."""

from collections.abc import Iterable
from typing import TYPE_CHECKING
from uuid import UUID

from django.contrib.auth import get_user_model
from django.db.models import QuerySet

from records.domain.errors import Forbidden
from records.domain.ids import OPERATOR
from records.infra.cached_queries import cached_query

if TYPE_CHECKING:
    from django.contrib.auth.models import _User as User
else:
    from django.contrib.auth.models import AbstractUser as User

__all__ = ["User", "actor_id", "credits_for", "require"]


def actor_id(user: User | None) -> str:
    """None is the operator: the command line and the schedule."""
    return OPERATOR if user is None else str(user.pk)


def require(user: User, permission: str) -> None:
    if not user.has_perm(permission):
        raise Forbidden("Your account does not have the role that this needs.")


@cached_query
def _credits(user_ids: list[UUID]) -> QuerySet[User, tuple[UUID, str]]:
    return get_user_model().objects.filter(pk__in=user_ids).exclude(credit="").values_list("pk", "credit")


def credits_for(actor_ids: Iterable[str]) -> dict[str, str]:
    """The public names of those who want credit. Look them up on display, and store them nowhere."""
    return {str(pk): credit for pk, credit in _credits(list(map(UUID, set(actor_ids) - {OPERATOR})))}

import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from django.contrib.auth.models import AbstractUser, Permission
from django.db import models
from django.utils import timezone

from records.compat.deprecation import deprecated
from records.infra.cached_queries import cached_query
from records.models.columns import history

_PERSONAL = ["username", "password", "email", "first_name", "last_name", "last_login", "credit"]


class User(AbstractUser):
    # Random, because this is the opaque id by which the public log names a person.
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    credit = models.CharField(
        "public credit", max_length=100, blank=True, help_text="Leave empty to go unnamed."
    )
    signed_up = models.BooleanField(
        default=False, editable=False, help_text="Made by its owner, who must verify an address to sign in."
    )
    erased_at = models.DateTimeField(null=True, editable=False)

    # The history of roles. It keeps nothing personal, so erasing an account need not touch it.
    history = history(m2m_fields=["groups"], excluded_fields=_PERSONAL)

    def has_perm(self, perm: str, obj: Any = None) -> bool:
        # Django's own cache of a user's permissions, which it would fill with two slower queries.
        if not (self.is_superuser or hasattr(self, "_perm_cache")):
            self._perm_cache = {f"{app}.{name}" for app, name in _permissions(self.pk)}
        return super().has_perm(perm, obj)

    @contextmanager
    def without_history(self) -> Iterator[None]:
        """Changes made meanwhile add no history row."""
        vars(self)["skip_history_when_saving"] = True
        try:
            yield
        finally:
            del vars(self)["skip_history_when_saving"]

    def off_the_record(self) -> AbstractContextManager[None]:
        deprecated("User.off_the_record", "without_history")
        return self.without_history()

    def save(self, *args: Any, **kwargs: Any) -> None:
        # Or the history of roles would become a list of sign-ins.
        only_personal = set(kwargs.get("update_fields") or ["id"]) <= set(_PERSONAL)
        with self.without_history() if only_personal else nullcontext():
            super().save(*args, **kwargs)


@cached_query
def _permissions(user_id: uuid.UUID) -> models.QuerySet[Permission, tuple[str, str]]:
    names = Permission.objects.order_by().values_list("content_type__app_label", "codename")
    return names.filter(user=user_id).union(names.filter(group__user=user_id), all=True)


class ApiToken(models.Model):
    """Only the hash is kept, so a token is shown once."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    sha256 = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()


class Reply(models.Model):
    """The answer to a request that took effect, kept for a day so that a repeat gets it and does nothing."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    key = models.CharField(max_length=64)
    fingerprint = models.CharField(max_length=64)
    status = models.PositiveSmallIntegerField(default=0)
    headers = models.JSONField(default=dict)
    body = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["user", "key"], name="one_reply_per_key")]

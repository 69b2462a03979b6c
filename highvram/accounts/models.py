import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone

from records.compat.deprecation import deprecated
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

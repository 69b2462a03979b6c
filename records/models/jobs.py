from django.db import models
from django.utils import timezone


class Job(models.Model):
    """Background work that is still to be done. The row is deleted when the work is done."""

    name = models.TextField()
    arguments = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)
    # While a worker has the job, this is the end of its lease, which the worker keeps extending.
    due_at = models.DateTimeField(default=timezone.now, db_index=True)
    lease = models.UUIDField(null=True)
    attempts = models.IntegerField(default=0)
    failed_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)

    class Meta:
        default_permissions = ("view", "change")

    def __str__(self) -> str:
        return self.name


class Allowance(models.Model):
    """How much of a rate limit one client has used, in the window that ends at `expires_at`."""

    key = models.TextField(primary_key=True)
    used = models.IntegerField(default=0)
    expires_at = models.DateTimeField(db_index=True)

    class Meta:
        default_permissions = ()

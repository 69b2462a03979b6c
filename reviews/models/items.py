import json
from functools import cached_property
from typing import cast

import orjson
from django.conf import settings
from django.db import models
from django.utils import timezone

from records.infra.cached_queries import cached_query
from records.models.columns import history
from reviews.domain.content import (
    CorrectionContent,
    ItemContent,
    PassContent,
    ProposalContent,
    RequestContent,
    StoredFinding,
    SubmissionContent,
)
from reviews.domain.permissions import DECIDE
from reviews.domain.workflow import OPEN, State, Turn, turn
from reviews.models.texts import Text

_LARGE = 1 << 20


class Item(models.Model):
    """A submission, a request about a record, a pass over a collection, or the proposal of one. They share a queue."""

    class Kind(models.TextChoices):
        SUBMISSION = "submission"
        CORRECTION = "correction"
        RETRACTION = "retraction"
        PASS = "pass"
        PROPOSAL = "proposal"

    kind = models.TextField(choices=Kind)
    status = models.TextField(
        choices=[(state.value, state.replace("_", " ").capitalize()) for state in State],
        default=State.PENDING.value,
    )
    version = models.PositiveIntegerField(default=1)
    submitter = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    filed_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    file_hash = models.TextField(
        null=True, unique=True, help_text="So that a loaded source is queued only once."
    )
    keeps_ids = models.BooleanField(default=False, help_text="The operator's files keep their keys and ids.")
    record_id = models.TextField(null=True, db_index=True, help_text="The record that a request is about.")
    title = models.TextField(blank=True)
    findings: "models.JSONField[list[StoredFinding], list[StoredFinding]]" = models.JSONField(default=list)
    created_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True)
    claimant = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    claim_expires = models.DateTimeField(null=True)
    appealed_against = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    appealed_rows = models.JSONField(default=list)
    unanswered_since = models.DateTimeField(
        null=True, help_text="When its owner wrote a message that no moderator has dealt with."
    )

    history = history(excluded_fields=["title", "findings"])  # these quote text that may have to be erased

    class Meta:
        default_permissions = ("view",)
        permissions = [
            ("submit", "Can submit figures and propose corrections"),
            ("decide", "Can decide items, and label, retract and merge records"),
            ("redact", "Can erase text from published records"),
        ]
        indexes = [
            models.Index(fields=["status", "kind", "id"], name="item_queue"),
            models.Index(
                fields=["id"], condition=models.Q(unanswered_since__isnull=False), name="item_unanswered"
            ),
        ]
        constraints = [
            models.CheckConstraint(
                condition=models.Q(status__in=[s.value for s in State]), name="item_status_known"
            ),
            models.CheckConstraint(
                condition=models.Q(claimant=None) | models.Q(status=State.PENDING.value),
                name="only_pending_is_claimed",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.kind.capitalize()} {self.pk}"

    @property
    def is_open(self) -> bool:
        return self.status in OPEN

    @property
    def owner_ids(self) -> list[str]:
        """The opaque ids of those whose work this is."""
        return list(dict.fromkeys(str(owner) for owner in (self.submitter_id, self.filed_by_id) if owner))

    @property
    def is_claimed(self) -> bool:
        """A claim counts only while its holder is a moderator."""
        unexpired = self.claim_expires is not None and self.claim_expires > timezone.now()
        return unexpired and self.claimant is not None and self.claimant.has_perm(DECIDE)

    @property
    def can_be_answered(self) -> bool:
        """False for what the operator loaded for nobody, and once its owner's account is closed."""
        return any(owner and owner.is_active for owner in (self.submitter, self.filed_by))

    @property
    def turn(self) -> Turn | None:
        return turn(
            self.status, can_be_answered=self.status != State.CHANGES_REQUESTED or self.can_be_answered
        )

    def latest(self) -> "ItemVersion":
        for version in _latest_version(self.pk):
            version.item = self
            return version
        raise ItemVersion.DoesNotExist


class ItemVersion(models.Model):
    """What an item said when it was filed or amended. `number` is the item's version at that moment."""

    item = models.ForeignKey(Item, models.PROTECT, related_name="versions")
    number = models.PositiveIntegerField()
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    text = models.OneToOneField(Text, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["item", "number"], name="one_content_per_version")]

    @cached_property
    def content(self) -> ItemContent:
        """A caller that knows the item's kind reads this through one of the properties below."""
        # orjson is quicker, but needs as much memory again while it reads.
        written = self.text.content
        content: ItemContent = json.loads(written) if len(written) > _LARGE else orjson.loads(written)
        # Django links the two both ways, and that cycle would keep megabytes until a rare full collection.
        ItemVersion.text.field.delete_cached_value(self)
        return content

    @property
    def submission(self) -> SubmissionContent:
        return cast(SubmissionContent, self.content)

    @property
    def correction(self) -> CorrectionContent:
        return cast(CorrectionContent, self.content)

    @property
    def request(self) -> RequestContent:
        return cast(RequestContent, self.content)

    @property
    def collection_pass(self) -> PassContent:
        return cast(PassContent, self.content)

    @property
    def proposal(self) -> ProposalContent:
        return cast(ProposalContent, self.content)


@cached_query
def _latest_version(item_id: int) -> models.QuerySet[ItemVersion]:
    return ItemVersion.objects.filter(item=item_id).select_related("text").order_by("-number")[:1]


class Message(models.Model):
    """Something said on an item, other than a decision. Its owner and the moderators see it."""

    class Kind(models.TextChoices):
        MESSAGE = "message"
        APPEAL = "appeal"
        WITHDRAWAL = "withdrawal"

    item = models.ForeignKey(Item, models.PROTECT, related_name="messages")
    kind = models.TextField(choices=Kind, default=Kind.MESSAGE)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    item_version = models.PositiveIntegerField()
    text = models.OneToOneField(Text, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()

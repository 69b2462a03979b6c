"""Taking a redaction's text out of the digest's issues."""

from collections.abc import Callable, Collection
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from digest.models import Issue, Mention
from records.domain import free_text
from records.domain.fields import Json
from records.domain.free_text import Place, Replace

_EDITORS_TEXT = ("headline", "introduction", "workshop_url", "picks", "amendments")


def scrub(replace: Replace, *, near: Replace | None = None, related: Collection[str] = ()) -> None:
    """Pass every stored text through a redaction's replacement: issues, drafts and their history.

    `near` is used instead in what is said of the `related` source keys and record ids, for a word that is too
    common to erase everywhere.
    """

    def replaced(text: str, place: Place) -> str:
        if near and any(_subject(parent) in related for parent in place.parents):
            return text and near(text)
        return text and replace(text)

    def scrubbed(value: object) -> object:
        return free_text.rewrite(value, replaced)

    with transaction.atomic():
        _rewrite(Issue.objects.all(), (*_EDITORS_TEXT, "content"), scrubbed, updated_at=timezone.now())
        _rewrite(Issue.history.all(), (*_EDITORS_TEXT, "history_change_reason"), scrubbed)
        _rewrite(Mention.objects.all(), ("value",), scrubbed)


def _subject(part: Json) -> str | None:
    """The source key or record id that this part of an issue is about."""
    return part.get("source", {}).get("key") or part.get("id") or part.get("record")


def _rewrite(
    rows: QuerySet[Any], fields: tuple[str, ...], clean: Callable[[object], object], **also: object
) -> None:
    for row in rows.values("pk", *fields).iterator(chunk_size=100):
        cleaned = {name: clean(row[name]) for name in fields}
        if any(cleaned[name] != row[name] for name in fields):
            rows.filter(pk=row["pk"]).update(**cleaned, **also)  # `save()` would add a history row

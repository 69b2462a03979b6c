"""Taking a redaction's text out of the digest's issues."""

from collections.abc import Callable, Collection
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from digest.models import Issue, Mention

Replace = Callable[[str], str]
_EDITORS_TEXT = ("headline", "introduction", "workshop_url", "picks", "amendments")
# Permanent ids and our own vocabulary. Nobody wrote these, and pages are built from them.
_NOT_TEXT = frozenset({"id", "key", "record", "into", "label", "status", "section", "thanks", "at"})


def scrub(replace: Replace, *, near: Replace | None = None, related: Collection[str] = ()) -> None:
    """Pass every stored text through a redaction's replacement: issues, drafts and their history.

    `near` takes its place in what is said of the `related` source keys and record ids. That reaches a word
    which is too common to erase everywhere.
    """

    def scrubbed(value: Any, using: Replace = replace) -> Any:
        if isinstance(value, dict):
            subject = value.get("source", {}).get("key") or value.get("id") or value.get("record")
            using = near if near and subject in related else using
            return {key: part if key in _NOT_TEXT else scrubbed(part, using) for key, part in value.items()}
        if isinstance(value, list):
            return [scrubbed(part, using) for part in value]
        return using(value) if isinstance(value, str) and value else value

    with transaction.atomic():
        _rewrite(Issue.objects.all(), (*_EDITORS_TEXT, "content"), scrubbed, updated_at=timezone.now())
        _rewrite(Issue.history.all(), (*_EDITORS_TEXT, "history_change_reason"), scrubbed)
        _rewrite(Mention.objects.all(), ("value",), scrubbed)


def _rewrite(rows: QuerySet[Any], fields: tuple[str, ...], clean: Callable[[Any], Any], **also: Any) -> None:
    for row in rows.values("pk", *fields).iterator(chunk_size=100):
        cleaned = {name: clean(row[name]) for name in fields}
        if any(cleaned[name] != row[name] for name in fields):
            rows.filter(pk=row["pk"]).update(**cleaned, **also)  # `save()` would add a history row

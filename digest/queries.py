"""Reading issues."""

from collections.abc import Iterable

from django.db.models import Exists, Max, OuterRef, Q, Subquery

from digest.content import changes
from digest.content.schema import Content
from digest.models import Issue, Mention
from records.infra import batching
from records.log import store
from records.models import Revision


def issues_showing(record_ids: Iterable[str]) -> list[Issue]:
    """The published issues that reported or featured any of these records, oldest first.

    A crowded issue counts some records without printing them. It has reported those too.
    """
    found: set[Issue] = set()
    for batch in batching.batches(list(record_ids)):
        printed = Mention.objects.filter(issue=OuterRef("pk"), record_id__in=batch)
        counted = Revision.objects.active().filter(
            Q(until=None) | Q(until__gte=OuterRef("end")),
            record_id__in=batch,
            since__gte=OuterRef("start"),
            since__lt=OuterRef("end"),
        )
        found.update(Issue.objects.published().filter(Exists(printed) | Exists(counted)).defer("content"))
    return sorted(found, key=lambda issue: issue.number or 0)


def draft() -> Issue | None:
    return Issue.objects.drafts().first()


def latest() -> Issue | None:
    return Issue.objects.published().defer("content").first()


def next_start() -> int:
    """The first log entry that no published issue covers."""
    return Issue.objects.published().aggregate(end=Max("end"))["end"] or 0


def changed_since(issue: Issue) -> Content:
    """What has happened to the figures that an issue shows. It is empty while they all stand."""
    return changes.to_shown(Mention.objects.filter(issue=issue), issue.as_of, store.size())


def last_revised(issues: Iterable[Issue]) -> dict[int, int]:
    """By issue id, the log position of the latest event that came after a figure was shown."""
    later = Revision.objects.filter(record_id=OuterRef("record_id"), revision__gt=OuterRef("revision"))
    latest_change = Max(Subquery(later.order_by("-revision").values("since")[:1]))
    rows = Mention.objects.filter(issue__in=issues).values_list("issue").annotate(position=latest_change)
    return {issue_id: position for issue_id, position in rows if position is not None}

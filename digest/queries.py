"""Reading issues."""

from collections.abc import Iterable

from django.db.models import Exists, Max, OuterRef, Q, QuerySet, Subquery

from digest.content import changes, collected
from digest.content.schema import CollectionNews, Content
from digest.models import Issue, Mention
from records.infra import batching
from records.infra.cached_queries import cached_query
from records.log import store
from records.models import Revision
from records.queries import caveats


@cached_query
def _showing(record_ids: list[str]) -> QuerySet[Issue]:
    printed = Mention.objects.filter(issue=OuterRef("pk"), record_id__in=record_ids)
    counted = Revision.objects.active().filter(
        Q(until=None) | Q(until__gte=OuterRef("end")),
        record_id__in=record_ids,
        since__gte=OuterRef("start"),
        since__lt=OuterRef("end"),
    )
    return Issue.objects.published().filter(Exists(printed) | Exists(counted)).defer("content")


def issues_showing(record_ids: Iterable[str]) -> list[Issue]:
    """The published issues that reported or featured any of these records, oldest first.

    A crowded issue counts some records without printing them. It has reported those too.
    """
    found: set[Issue] = set()
    for batch in batching.batches(list(record_ids)):
        found.update(_showing(batch))
    return sorted(found, key=lambda issue: issue.number or 0)


def draft() -> Issue | None:
    return Issue.objects.drafts().first()


def latest() -> Issue | None:
    return Issue.objects.published().defer("content").first()


def next_number() -> int:
    return (Issue.objects.aggregate(number=Max("number"))["number"] or 0) + 1


def next_start() -> int:
    """The first log entry that no published issue covers."""
    return Issue.objects.published().aggregate(end=Max("end"))["end"] or 0


def changed_since(issue: Issue) -> Content:
    """What has happened to the figures that an issue shows. It is empty while they all stand."""
    return changes.to_shown(Mention.objects.filter(issue=issue), issue.as_of, store.size())


def _reversed_passes(issue: Issue) -> dict[str, int]:
    """By collection, where in the log a pass that the issue counted was last reversed."""
    if not issue.content.get("collections"):
        return {}
    found = collected.reversed_passes(issue.end, accepted_before=issue.end)
    return {key: position for key, accepted, position in sorted(found) if accepted >= issue.start}


def reversed_since(issue: Issue) -> list[CollectionNews]:
    keys = _reversed_passes(issue)
    return [news for news in issue.content.get("collections", []) if news["key"] in keys]


def last_reversal(issues: Iterable[Issue]) -> dict[int, int]:
    """By issue id, the log position at which a pass that it counted was last reversed."""
    return {issue.pk: max(found.values()) for issue in issues if (found := _reversed_passes(issue))}


def last_revised(issues: Iterable[Issue]) -> dict[int, int]:
    """`last_event`, for those issues of which some figure no longer stands as printed."""
    issues = list(issues)
    outdated = changes.outdated(issues, store.size())
    return last_event([issue for issue in issues if issue.pk in outdated])


def last_event(issues: Iterable[Issue]) -> dict[int, int]:
    """By issue id, the log position of the latest event that came after a figure was shown."""
    later = Revision.objects.filter(record_id=OuterRef("record_id"), revision__gt=OuterRef("revision"))
    latest_change = Max(Subquery(later.order_by("-revision").values("since")[:1]))
    rows = Mention.objects.filter(issue__in=issues).values_list("issue").annotate(position=latest_change)
    return {issue_id: position for issue_id, position in rows if position is not None}


def last_caveat(issues: Iterable[Issue]) -> dict[int, int]:
    """By issue, the log's last entry about a caveat on a figure that it prints."""
    last = caveats.revisions().filter(about=OuterRef("record_id")).order_by("-revision").values("since")
    mentions = Mention.objects.filter(issue__in=issues).values("issue")
    found = mentions.annotate(last=Max(Subquery(last[:1]))).values_list("issue", "last")
    return {issue: position for issue, position in found if position is not None}

"""The preview of accepting a request, with the digest issues that `reviews` cannot know of."""

from dataclasses import dataclass

from digest.models import Issue
from digest.queries import issues_showing
from reviews.domain.content import RequestContent
from reviews.models import Item
from reviews.queries import impact


@dataclass(frozen=True, kw_only=True)
class ImpactWithIssues(impact.Impact):
    issues: list[Issue]


def of_request(item: Item, content: RequestContent) -> ImpactWithIssues:
    found = impact.of_request(item, content)
    return ImpactWithIssues(
        **vars(found), issues=issues_showing(change.before.id for change in found.records)
    )

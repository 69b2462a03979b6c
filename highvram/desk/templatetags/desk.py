from collections.abc import Mapping
from datetime import datetime, timedelta

from django import template
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString

from records.domain import display
from records.domain.content import Observation
from records.domain.records import Record
from records.domain.values import counted
from reviews.domain.workflow import State
from reviews.models import Item

register = template.Library()
_UNITS = (("day", 86_400, 2), ("hour", 3600, 2), ("minute", 60, 1))  # name, seconds, the fewest to show
_DONE = {
    "accept": "accepted",
    "reject": "rejected",
    "request_changes": "asked for changes",
    "reverse": "reversed a decision",
    "message": "wrote",
    "appeal": "appealed",
    "withdrawal": "withdrew it",
    "label": "labelled",
    "disagreement": "linked a disagreement",
    "retract": "retracted",
    "restore": "restored",
    "merge": "merged",
    "redact": "redacted",
    "operator_publish": "published a file",
}


@register.filter
def age(span: timedelta | datetime) -> str:
    seconds = abs(timezone.now() - span if isinstance(span, datetime) else span).total_seconds()
    for name, length, fewest in _UNITS:
        if seconds >= length * fewest:
            return counted(round(seconds / length), name)
    return "under a minute"


@register.simple_tag
def printed(of: Record | Observation) -> SafeString:
    """A figure without thousands separators, so that it can be searched for in its source."""
    text = display.figure(of.content if isinstance(of, Record) else of).replace(",", "")
    return format_html('<span class="figure">{}</span>', text)


@register.filter
def words(name: str) -> str:
    """`memory_mismatch` or `record.published`, as a heading."""
    return name.removeprefix("record.").replace("_", " ").replace(".", " ").capitalize()


@register.filter
def done(kind: str) -> str:
    return _DONE.get(kind, kind)


@register.filter
def turn(item: Item) -> str:
    return {State.PENDING: "Moderators", State.CHANGES_REQUESTED: "Contributor"}.get(State(item.status), "")


@register.filter
def codes(item: Item) -> list[str]:
    return list(dict.fromkeys(finding["code"] for finding in item.findings))


@register.filter
def at(mapping: Mapping[str, object], key: str) -> object:
    return mapping.get(key, "")

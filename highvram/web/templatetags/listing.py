"""The rows of a list of records. A template's loop over them took half of the browse page's time."""

from collections.abc import Iterable
from html import escape

from django import template
from django.utils.safestring import SafeString

from highvram.web.public.display.listing import Entry
from highvram.web.templatetags.pages import caveat, upstream_mark
from records.domain import display
from records.domain.records import Record
from records.queries.cited_sources import title_of
from records.templatetags.figures import label

register = template.Library()


def _setup(entry: Entry) -> str:
    model, hardware, details = escape(entry.model), escape(entry.hardware), escape(entry.details)
    marks = "".join(f'<span class="mark">{escape(mark)}</span> ' for mark in entry.marks)
    return (
        f'<label><input type="checkbox" form="picked" name="ids" value="{escape(entry.record.id)}"><span>'
        f'<span class="lead" title="{model} on {hardware}"><b>{model}</b> <span>on {hardware}</span></span> '
        f'<small title="{details}">{marks}{details or "Test not reported"}</small></span></label>'
    )


def _figure(entry: Entry, *, is_past: bool) -> str:
    content, revision = entry.record.content, f"?revision={entry.record.revision}" if is_past else ""
    timing = f' title="{escape(content["timing_definition"])}"' if content["timing_definition"] else ""
    measure = escape(display.metric(content["metric"]))
    if content["scope"] == "aggregate":
        measure += ' <span class="mark">aggregate</span>'
    elif content["scope"]:
        measure += f", {escape(display.words(content['scope']))}"
    if content["statistic"]:
        measure += f", {escape(content['statistic'])}"
    return (
        f'<a href="/records/{escape(content["id"])}/{revision}"><span class="figure">{escape(entry.figure)}</span> '
        f'<span class="unit">{escape(content["unit"])}</span></a> <small{timing}>{measure}</small>'
    )


def _original(record: Record) -> str:
    url = record.source["url"]
    return f' <a class="out" href="{escape(url)}" rel="nofollow ugc noopener">Original</a>' if url else ""


def _source(record: Record, moment: str) -> str:
    title, author = escape(title_of(record.source)), escape(record.source["author"] or "")
    link = f'<a href="/sources/{escape(record.source["key"] + "/" + moment)}">{title}</a>'
    return f'<small title="{title}{author and ", by "}{author}">{link}{author and " · "}{author}</small>'


def _locator(record: Record) -> str:
    locator = escape(record.profile["locator"] or "")
    return f'<small title="{locator}">{locator}</small>'


def _row(context: template.Context, entry: Entry) -> str:
    record, moment = entry.record, context.get("moment") or ""
    place = _locator(record) if context.get("source") else _source(record, moment)
    return (
        f'\n<tr><th scope="row">{_setup(entry)}{caveat(context, record)}</th>'
        f'\n<td class="number">{_figure(entry, is_past=bool(moment))}</td>'
        f'\n<td class="cited">{label(record)}{upstream_mark(context, record)}{_original(record)} {place}</td></tr>'
    )


@register.simple_tag(takes_context=True)
def list_rows(context: template.Context, entries: Iterable[Entry]) -> SafeString:
    return SafeString("".join(_row(context, entry) for entry in entries))

"""`records.domain.display` for templates. The tags give HTML, and the filters give plain text."""

from functools import cache

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from records.domain import display
from records.domain.content import Content
from records.domain.fields import is_known
from records.domain.records import Label, Record

register = template.Library()


def _content(record: Record | Content) -> Content:
    return record.content if isinstance(record, Record) else record


@register.filter
def figure_text(record: Record | Content) -> str:
    return display.figure(_content(record))


@register.filter
def headline(record: Record | Content) -> str:
    return display.headline(_content(record))


register.filter("value_text", display.value)
register.filter("label_text", display.label)
register.filter("metric_title", display.metric)
register.filter("field_title", display.field)
register.filter("hardware_text", display.hardware)
register.filter("model_text", display.model)
register.filter("failure_text", display.failure)


@register.simple_tag
def figure(record: Record | Content, unit: bool = True) -> SafeString:
    return format_html('<span class="figure">{}</span>', display.figure(_content(record), unit=unit))


@register.simple_tag
def value(raw: object, path: str | None = None) -> SafeString:
    # A template gives an empty string for a key that is missing.
    if raw == "" or not is_known(raw):
        return format_html('<span class="unknown">{}</span>', display.NOT_REPORTED)
    return format_html("{}", display.value(raw, path))


@register.simple_tag
def label(of: Record | str, self_checked: bool | None = False) -> SafeString:
    """The badge of a record, or of a label's name."""
    name, self_checked = (of.label, of.self_checked) if isinstance(of, Record) else (of, self_checked)
    return _badge(name, self_checked)


@cache
def _badge(name: str, self_checked: bool | None) -> SafeString:
    meaning = display.LABEL_MEANINGS[Label(name)]
    text = display.label(name, self_checked)
    return format_html('<span class="badge {}" title="{}">{}</span>', name, meaning, text)

"""What the site's own templates share."""

from django import template
from django.conf import settings
from django.db.models import QuerySet
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from highvram.web.models import SiteText
from highvram.web.public.display import links, setups
from highvram.web.public.params import Params
from records.domain import display
from records.domain.collections import Upstream
from records.domain.records import Record
from records.domain.values import counted
from records.infra.cached_queries import cached_query
from records.queries.cited_sources import title_of

register = template.Library()
register.filter("hardware_url", links.hardware_url)
register.filter("model_url", links.model_url)
register.filter("runtime_text", setups.runtime_text)
register.filter("test_text", setups.test_text)
register.filter("words", display.words)
register.filter("counted", counted)
register.filter("source_title", title_of)


@register.simple_block_tag
def one_line(content: str) -> SafeString:
    """Rendered text, fit for an attribute too. It lets one block fill both the title and the link preview."""
    return mark_safe(" ".join(content.split()).replace('"', "&quot;"))


@register.simple_tag
def view_url(asked: Params, path: str) -> str:
    """The same filters at another address, such as `/table/`, `/records.csv` or `/feed.xml`."""
    return asked.but().url(path)


@register.simple_tag
def base_url() -> str:
    return settings.BASE_URL


@register.simple_tag(takes_context=True)
def current(context: template.Context, *sections: str) -> str:
    """Marks the link to the part of the site that the reader is in."""
    request = context.get("request")
    inside = request is not None and request.path.split("/")[1] in sections
    return mark_safe(' aria-current="true"') if inside else ""


@cached_query
def _site_texts() -> QuerySet[SiteText]:
    return SiteText.objects.exclude(text="", url="")


@register.inclusion_tag("public/_community.html")
def community() -> dict[str, object]:
    return {"texts": sorted(_site_texts(), key=lambda text: SiteText.Place.values.index(text.place))}


@register.simple_tag(takes_context=True)
def caveat(context: template.Context, record: Record) -> str:
    """A record's caveat, if it has one. The view reads them all at once, into `caveats`."""
    text = (context.get("caveats") or {}).get(record.id)
    return format_html('<span class="caveat"><b>Caveat:</b> {}</span>', text) if text else ""


@register.simple_tag(takes_context=True)
def upstream_mark(context: template.Context, record: Record) -> str:
    """Says that a record is superseded or removed. The view reads them all at once, into `upstream_marks`."""
    if not (mark := (context.get("upstream_marks") or {}).get(record.id)):
        return ""
    words = "Superseded" if mark.state is Upstream.SUPERSEDED else "Removed upstream"
    return format_html(' <span class="badge warning">{}</span>', words)

from typing import Any

from django import template
from django.template import RequestContext

from highvram.web.public.display import guides

register = template.Library()


@register.inclusion_tag("public/_guides.html", takes_context=True)
def gap_guides(context: RequestContext, *sides: str) -> dict[str, object]:
    """The guides to wanted hardware, or to a wanted pair. A page asks the database once."""
    page: Any = context.render_context.dicts[0]
    if "gap_guides" not in page:
        page["gap_guides"] = guides.by_gap()
    return {"guides": page["gap_guides"].get(guides.gap_key(sides), [])}

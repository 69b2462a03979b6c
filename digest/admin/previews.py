"""An issue as each kind of reader will get it."""

from django.http import HttpResponse
from django.template.loader import render_to_string

from digest import drafting, layout, publishing, rendering, views
from digest.admin.screen import Screen, editor
from digest.mail import messages
from records.domain.errors import Refusal
from records.log import store

FORMS = {"web": "Web", "feed": "Feed", "mail": "Mail", "text": "Mail as text"}
# Mail needs inline styles, so its frame may have those and nothing else: no script, no fetch, no origin.
_MAIL_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'self'; "
    "sandbox allow-popups allow-popups-to-escape-sandbox"
)
_PAGE_POLICY = "default-src 'self'; img-src 'self' data:; form-action 'none'; frame-ancestors 'self'"


def _form(screen: Screen) -> str:
    asked = screen.request.GET.get("as", "")
    return asked if asked in FORMS else "web"


def preview(screen: Screen, refusal: Refusal | None = None) -> HttpResponse:
    issue = screen.issue
    changed = {} if issue.is_published else publishing.changes_since_draft(issue)
    return screen.show(
        "preview",
        refusal,
        forms=FORMS,
        form=_form(screen),
        subject=messages.subject_of(issue),
        changed=list(layout.change_sections(changed)),
        quiet=drafting.is_quiet(issue),
        newer=store.size() - issue.end,
        address=screen.text("to") or editor(screen.request).email,
    )


def frame(screen: Screen) -> HttpResponse:
    form, issue = _form(screen), screen.issue
    if form == "web":
        response = views.issue_page(screen.request, issue)
    elif form == "feed":
        response = HttpResponse(
            render_to_string("digest/as_feed_item.html", {"reading": rendering.reading(issue)})
        )
    else:
        message = messages.RenderedIssue(issue).as_test("")
        plain = HttpResponse(message.body, content_type="text/plain; charset=utf-8")
        response = HttpResponse(message.html) if form == "mail" else plain
    if form != "text":
        # An editor tries the links, and most pages refuse to open in a frame.
        response.content = response.content.replace(b"</head>", b'<base target="_blank"></head>', 1)
    response["Content-Security-Policy"] = _PAGE_POLICY if form == "web" else _MAIL_POLICY
    response["X-Frame-Options"] = "SAMEORIGIN"
    return response

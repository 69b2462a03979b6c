"""What the editor's screens share."""

from dataclasses import dataclass
from typing import Any, cast

from django.contrib import messages
from django.contrib.admin import AdminSite
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from digest.models import Issue
from records.domain.errors import Forbidden, Invalid, Refusal, Throttled
from records.infra.actors import User

_STATUSES: dict[type[Refusal], int] = {Invalid: 400, Forbidden: 403, Throttled: 429}


def editor(request: HttpRequest) -> User:
    return cast(User, request.user)  # the admin site lets nobody else this far


@dataclass(frozen=True)
class Screen:
    request: HttpRequest
    issue: Issue
    site: AdminSite

    @property
    def posted(self) -> bool:
        return self.request.method == "POST"

    @property
    def about(self) -> dict[str, Any]:
        """The arguments that every service takes."""
        return {"actor": editor(self.request), "issue_id": self.issue.pk}

    def text(self, name: str) -> str:
        return self.request.POST.get(name, "")

    def number(self, name: str) -> int:
        text = self.text(name)
        return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else -1

    def show(self, tab: str, refusal: Refusal | None = None, **context: Any) -> HttpResponse:
        status = _STATUSES.get(type(refusal), 409) if refusal else 200
        context |= {"issue": self.issue, "title": self.issue.title, "tab": tab, "refusal": refusal}
        context |= self.site.each_context(self.request)
        return TemplateResponse(self.request, f"admin/digest/issue/{tab}.html", context, status=status)

    def go(self, tab: str, message: str = "", issue: Issue | None = None) -> HttpResponse:
        if message:
            messages.success(self.request, message)
        return redirect(f"admin:digest_issue_{tab}", (issue or self.issue).pk)

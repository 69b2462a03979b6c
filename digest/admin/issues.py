"""The list of issues, and the routes to the editor's screens."""

from collections.abc import Callable
from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST

from digest import layout, queries, schedule
from digest.admin import editing, history, previews, sending
from digest.admin.screen import Screen
from digest.mail import mailings
from digest.models import Issue
from records.admin.bases import HistoryAdmin, ReadOnlyAdmin

_SCREENS: dict[str, Callable[[Screen], HttpResponse]] = {
    "preview": previews.preview,
    "frame": previews.frame,
    "publish": editing.publish,
    "correct": editing.correct,
    "test": sending.test,
    "mail": sending.mail,
}


@admin.register(Issue)
class IssueAdmin(ReadOnlyAdmin, HistoryAdmin):
    """The stock forms write nothing. Every change goes through a service, from a screen of its own."""

    list_display = ("name", "state", "in_brief", "mail")
    fields = ("headline", "introduction", "workshop_url", "picks", "amendments")
    list_per_page = 30

    def get_queryset(self, request: HttpRequest) -> QuerySet[Issue]:
        issues: QuerySet[Issue] = super().get_queryset(request)
        return issues.select_related("mailing")

    @admin.display(description="Issue")
    def name(self, issue: Issue) -> str:
        return issue.title

    @admin.display(description="Published")
    def state(self, issue: Issue) -> str:
        return layout.dateline(issue) if issue.is_published else "Not yet"

    def in_brief(self, issue: Issue) -> str:
        return layout.in_brief(issue)

    def mail(self, issue: Issue) -> str:
        return issue.mailing.get_status_display() if hasattr(issue, "mailing") else "Not sent"

    def get_urls(self) -> list[URLPattern]:
        guarded = self.admin_site.admin_view
        screens = [
            path(f"<object_id>/{name}/", guarded(self._show), {"view": view}, name=f"digest_issue_{name}")
            for name, view in _SCREENS.items()
        ]
        drafting = path("draft/", guarded(require_POST(editing.draft)), name="digest_issue_draft")
        return [drafting, *screens, *super().get_urls()]

    def _show(
        self, request: HttpRequest, object_id: str, view: Callable[[Screen], HttpResponse]
    ) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        issue = self.get_object(request, object_id)
        if issue is None:
            raise Http404
        return view(Screen(request, issue, self.admin_site))

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        return self._show(request, object_id, editing.edit)

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        return self._show(request, object_id, history.history)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        context = {
            "title": "Weekly digest",
            "draft": queries.draft(),
            "next_draft": layout.hour(schedule.next_hour()),
            "readers": mailings.readers().count(),
            "policy": schedule.policy(),
        }
        return super().changelist_view(request, context)

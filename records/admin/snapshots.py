"""Sealing the next snapshot, and attaching an earlier system's ZIP."""

from typing import Any, cast

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import URLPattern, path
from django.utils.decorators import method_decorator
from django.views.decorators.http import require_POST

from records.admin.bases import ReadOnlyAdmin
from records.domain.errors import Invalid, NotAllowed, TooLarge
from records.infra.actors import User
from records.models.snapshots import EarlierFile, Snapshot
from records.snapshots import attachments, sealing


@admin.register(Snapshot)
class SnapshotAdmin(ReadOnlyAdmin):
    list_display = ("__str__", "status", "identifier", "records", "sources", "log_size", "sealed_at")
    exclude = ("progress",)
    change_list_template = "admin/records/snapshot_list.html"

    def get_urls(self) -> list[URLPattern]:
        seal = path("seal/", self.admin_site.admin_view(self.seal), name="records_snapshot_seal")
        return [seal, *super().get_urls()]

    def changelist_view(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        facts = {
            "title": "Snapshots",
            "next_number": sealing.last_number() + 1,
            "is_news": sealing.has_changed(),
        }
        return super().changelist_view(request, facts)

    @method_decorator(require_POST)
    def seal(self, request: HttpRequest) -> HttpResponse:
        # The number on the button: a second click, or a colleague's, must not seal one more.
        if request.POST.get("number", "") not in ("", str(sealing.last_number() + 1)):
            messages.warning(request, "That number has just been taken, so nothing more was sealed.")
            return redirect("admin:records_snapshot_changelist")
        return redirect(sealing.request_seal(actor=cast(User, request.user)))


class AttachmentForm(forms.Form):
    number = forms.IntegerField(label="Snapshot number")
    identifier = forms.CharField(help_text="The one that it was published under.")
    file = forms.FileField(label="ZIP file")


@admin.register(EarlierFile)
class EarlierFileAdmin(ReadOnlyAdmin):
    list_display = ("__str__", "identifier", "file_size", "attached_at", "withdrawn_at")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("records.add_earlierfile")

    def add_view(
        self, request: HttpRequest, form_url: str = "", extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        form = AttachmentForm(request.POST, request.FILES) if request.method == "POST" else AttachmentForm()
        if form.is_valid():
            try:
                return redirect(attachments.attach(actor=cast(User, request.user), **form.cleaned_data))
            except (Invalid, NotAllowed, TooLarge) as refusal:
                for pointer, message in refusal.problems or [("", refusal.message)]:
                    form.add_error(pointer.removeprefix("/") or None, message)
        context = self.admin_site.each_context(request) | {"title": "Attach an earlier ZIP", "form": form}
        return render(request, "admin/records/attach.html", context)

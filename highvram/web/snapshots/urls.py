from django.contrib import admin
from django.urls import path

from highvram.desk.views.redaction import redact
from highvram.web.snapshots import changes, pages

urlpatterns = [
    path("snapshots/", pages.index, name="snapshots"),
    path("snapshots/<int:number>/", pages.snapshot, name="snapshot"),
    path("snapshots/exports/", pages.request_export, name="request-export"),
    path("snapshots/exports/<uuid:export_id>/", pages.export, name="export"),
    path("changes/", changes.page, name="changes"),
    path("changes/feed.xml", changes.feed, name="changes-feed"),
    path("records/<str:record_id>/redact/", admin.site.admin_view(redact), name="redact-record"),
]

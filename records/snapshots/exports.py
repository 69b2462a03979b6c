"""Exports of a past moment, which anyone may ask for. A worker builds each, and it expires."""

import tempfile
from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.core.files.storage import default_storage
from django.utils import timezone

from records.domain.errors import Invalid, NotFound, Throttled
from records.infra import jobs
from records.infra.rate_limits import Limit
from records.log import store
from records.models.snapshots import Export
from records.queries.as_of import size_as_of
from records.snapshots import builder, storage


def _expiry() -> datetime:
    return timezone.now() + timedelta(hours=settings.EXPORT_HOURS)


def _size(as_of: str) -> int:
    try:
        size = size_as_of(as_of)
    except Invalid as error:
        raise Invalid.at("/as_of", error.message) from None
    if not size:
        begins = f" The log begins on {store.entry_at(0).time[:10]}." if store.size() else ""
        raise Invalid.at("/as_of", f"That is before the first event, so there is nothing to export.{begins}")
    return size


def request(*, as_of: str, full: bool, client: str) -> Export:
    """Only an export that has to be built counts against the client's limit."""
    size = _size(as_of)
    with store.writing():
        Export.objects.filter(expires_at__lte=timezone.now()).delete()
        if export := Export.objects.filter(log_size=size, full=full).first():
            return export
        if Export.objects.count() >= settings.EXPORTS_KEPT:
            wait = (
                int((Export.objects.earliest("expires_at").expires_at - timezone.now()).total_seconds()) + 1
            )
            message = f"The site holds as many exports as it can. Try again in {wait // 60 + 1} minutes."
            raise Throttled(message, retry_after=wait)
        Limit("exports", settings.EXPORTS_PER_HOUR).spend(client)
        export = Export.objects.create(log_size=size, full=full, expires_at=_expiry())
        jobs.enqueue("records.build_export", export_id=str(export.pk))
        return export


def find(export_id: UUID) -> Export:
    export = Export.objects.filter(pk=export_id, expires_at__gt=timezone.now()).first()
    if export is None:
        raise NotFound("This export has expired, or never was. Ask for it again.", code="expired")
    return export


def build(export_id: str) -> None:
    row = Export.objects.filter(pk=export_id)
    export = row.filter(sha256=None).first()
    if export is None:
        return
    with tempfile.TemporaryFile() as file:
        built = builder.export(
            file, export.log_size, full=export.full, progress=storage.showing_progress(row)
        )
        sha256, size = storage.measured(file)
        storage.save(export.file_name, file)
    facts = {"identifier": built.header["identifier"], "sha256": sha256, "file_size": size}
    if not row.update(**facts, expires_at=_expiry()):  # a redaction has deleted the request
        default_storage.delete(export.file_name)


def expire() -> None:
    Export.objects.filter(expires_at__lte=timezone.now()).delete()
    storage.delete_unused()

"""When a week's draft is due. The clock says which week it is; the database says whether it has been done."""

import logging
from datetime import UTC, date, datetime, time, timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from digest import drafting, publishing
from digest.mail import mailings
from digest.models import Issue, Week
from records.domain.errors import Invalid
from records.infra import jobs
from records.log import store

logger = logging.getLogger(__name__)


def _hour_on(day: date) -> datetime:
    # An hour that the clocks skip comes as they jump, and one that they repeat comes the first time.
    return datetime.combine(day, time(settings.DIGEST_HOUR), settings.DIGEST_TIME_ZONE).astimezone(UTC)


def _last_day(now: datetime) -> date:
    today = now.astimezone(settings.DIGEST_TIME_ZONE).date()
    day = today - timedelta(days=(today.weekday() - settings.DIGEST_WEEKDAY) % 7)
    return day if _hour_on(day) <= now else day - timedelta(weeks=1)


def next_hour() -> datetime:
    return _hour_on(_last_day(timezone.now()) + timedelta(weeks=1))


def policy() -> str:
    if not settings.DIGEST_AUTO_PUBLISH:
        return "waits for an editor"
    return "is published and mailed at once" if settings.DIGEST_AUTO_SEND else "is published at once"


def note_due_week() -> None:
    """After downtime only the latest week is noted: its draft covers the weeks that were missed."""
    name = f"{_last_day(timezone.now()):%G-W%V}"
    if Week.objects.filter(name__gte=name).exists():
        return
    with transaction.atomic():
        if Week.objects.get_or_create(name=name)[1]:
            jobs.enqueue("digest.draft_week", week=name)


def draft_week(name: str) -> None:
    undone = Week.objects.filter(name=name, done_at=None)
    if not undone.exists():
        return
    draft = drafting.refresh()
    # If a figure changes just now, publishing is refused, all of this rolls back, and the job runs again.
    with store.writing():
        ours = undone.update(done_at=timezone.now())
        if ours and draft and settings.DIGEST_AUTO_PUBLISH and not drafting.is_quiet(draft):
            _publish(draft)


def _publish(draft: Issue) -> None:
    try:
        issue = publishing.publish(actor=None, issue_id=draft.pk, seen=draft.version)
    except Invalid as refusal:
        logger.warning("This week's digest waits for the editor. %s", refusal)
        return
    if settings.DIGEST_AUTO_SEND and mailings.readers().exists():
        mailings.start(actor=None, issue_id=issue.pk)

from digest import schedule
from digest.mail import delivering, subscriptions
from records.infra import jobs


@jobs.every(5, "digest.note_due_week")
def note_due_week() -> None:
    schedule.note_due_week()


@jobs.every(3600, "digest.forget_unconfirmed")
def delete_unconfirmed() -> None:
    subscriptions.delete_unconfirmed()


@jobs.handler("digest.draft_week")
def draft_week(*, week: str) -> None:
    schedule.draft_week(week)


@jobs.handler("digest.send_confirmation")
def send_confirmation(*, subscriber_id: str) -> None:
    subscriptions.send_confirmation(subscriber_id)


@jobs.handler("digest.send_batch")
def send_batch(*, issue_id: int, run: int) -> None:
    delivering.send_batch(issue_id, run)

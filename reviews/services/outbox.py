"""Mail to contributors. It is written with the change that it reports, and sent after that commits."""

import logging
from smtplib import SMTPDataError, SMTPRecipientsRefused, SMTPResponseException
from urllib.parse import urlsplit

from django.conf import settings
from django.core.mail import EmailMessage
from django.utils import timezone

from records.infra import jobs
from records.infra.actors import User
from records.infra.smtp import Step, classify_refusal
from records.models import Job
from reviews.models import Decision, Item, Mail, Message
from reviews.models.mail import MailPreference

logger = logging.getLogger(__name__)
SEND = "reviews.send_mail"
MAX_ROWS_NAMED = 20
_HEADLINES: dict[str, str] = {
    Decision.Action.ACCEPT: "Your {item} was accepted",
    Decision.Action.REJECT: "Your {item} was not accepted",
    Decision.Action.REQUEST_CHANGES: "A moderator has a question about your {item}",
    Decision.Action.REVERSE: "The decision on your {item} was reversed",
}


def preference(user: User) -> MailPreference:
    return MailPreference.objects.filter(user=user).first() or MailPreference(user=user)


def report_decision(item: Item, decision: Decision) -> None:
    """Call this once the decision's outcomes are written."""
    headline, rows = _HEADLINES[decision.action], None
    if decision.action == Decision.Action.ACCEPT and (rows := _refused_rows(decision)):
        headline = "Your {item} was accepted in part"
    elif decision.action == Decision.Action.REJECT and item.appealed_against_id is not None:
        headline = "Your appeal on {item} was not accepted"
    topic = "questions" if decision.action == Decision.Action.REQUEST_CHANGES else "decisions"
    _write(item, decision.actor, topic, headline, decision.reason, rows)


def report_message(item: Item, message: Message) -> None:
    if str(message.author_id) not in item.owner_ids:
        _write(item, message.author, "questions", "A moderator wrote about your {item}", message.text)


def _refused_rows(decision: Decision) -> str | None:
    refused = list(decision.outcomes.filter(accepted=False).select_related("reason").order_by("pk"))
    if not refused:
        return None
    lines = [f"{decision.outcomes.count() - len(refused):,} accepted, {len(refused):,} refused:"]
    lines += (f"- {outcome.row}: {outcome.reason}" for outcome in refused[:MAX_ROWS_NAMED])
    if len(refused) > MAX_ROWS_NAMED:
        lines.append("- and more, on the receipt")
    return "\n".join(lines)


def _write(item: Item, actor: User | None, topic: str, headline: str, *said: object) -> None:
    # Whoever filed it for a person with no address gets the mail instead.
    owner = next((user for user in (item.submitter, item.filed_by) if user and user.email), None)
    if owner is None or owner == actor or not getattr(preference(owner), topic):
        return
    subject = headline.format(item=str(item).lower())
    receipt = f"Read it, and reply, at {settings.BASE_URL}/mine/{item.pk}/"
    footer = f"Choose what we mail you about at {settings.BASE_URL}/accounts/"
    body = "\n\n".join(str(part) for part in (f"{subject}.", item.title, *said, receipt, footer) if part)
    mail = Mail.objects.create(recipient=owner, subject=subject, body=body)
    jobs.enqueue(SEND, mail_id=str(mail.pk))


def send(mail_id: str) -> None:
    mail = Mail.objects.select_related("recipient").filter(pk=mail_id, sent_at=None).first()
    if mail is None:
        return
    headers = {
        # If a worker dies after the server took this, it goes again; the fixed id lets clients drop the copy.
        "Message-ID": f"<{mail.pk}@{urlsplit(settings.BASE_URL).hostname}>",
        "Auto-Submitted": "auto-generated",
    }
    try:
        EmailMessage(mail.subject, mail.body, to=[mail.recipient.email], headers=headers).send()
    except (SMTPRecipientsRefused, SMTPResponseException) as error:
        # Only the code goes on: the server's own words would put the address in the job's row and the log.
        step, code, text = _refusal_in(error)
        if (result := classify_refusal(step, code, text)).should_retry:
            raise OSError(f"The mail server answered with code {code} ({result.name.lower()}).") from None
        logger.warning("Mail %s was refused for good, with code %s", mail.pk, code)
        return
    Mail.objects.filter(pk=mail_id).update(sent_at=timezone.now())


def _refusal_in(error: SMTPRecipientsRefused | SMTPResponseException) -> tuple[Step, int, bytes | str]:
    if isinstance(error, SMTPRecipientsRefused):
        [(code, text)] = error.recipients.values()
        return Step.RECIPIENT, code, text
    step = Step.MESSAGE if isinstance(error, SMTPDataError) else Step.SESSION
    return step, error.smtp_code, error.smtp_error


def delete_mail_of(user: User) -> None:
    """Delete a person's mail, sent or still queued."""
    theirs = Mail.objects.filter(recipient=user)
    for queued in theirs.filter(sent_at=None):
        Job.objects.filter(name=SEND, arguments__mail_id=str(queued.pk)).delete()
    theirs.delete()
    MailPreference.objects.filter(user=user).delete()

"""Mail to contributors. It is written with the change that it reports, and sent after that commits."""

import logging
from datetime import timedelta
from email.utils import format_datetime
from urllib.parse import urlsplit
from uuid import UUID

from django.conf import settings
from django.contrib.auth import get_user_model
from django.core.mail import EmailMessage, get_connection
from django.db.models import QuerySet
from django.utils import timezone

from records.domain.values import counted
from records.infra import jobs, smtp
from records.infra.actors import User
from records.infra.cached_queries import cached_query
from records.models import Job
from reviews import queries
from reviews.models import Decision, Item, Mail, Message
from reviews.models.mail import MailPreference

logger = logging.getLogger(__name__)
SEND = "reviews.send_mail"
MAX_ROWS_NAMED = 20
FULL_MAILBOX_WAIT = timedelta(days=5)  # RFC 5321, 4.5.4.1
_HEADLINES: dict[str, str] = {
    Decision.Action.ACCEPT: "Your {item} was accepted",
    Decision.Action.REJECT: "Your {item} was not accepted",
    Decision.Action.REQUEST_CHANGES: "A moderator has a question about your {item}",
    Decision.Action.REVERSE: "The decision on your {item} was reversed",
}


@cached_query
def _preferences(user_id: UUID) -> QuerySet[MailPreference]:
    return MailPreference.objects.filter(user=user_id)


def preference(user: User) -> MailPreference:
    return next(iter(_preferences(user.pk)), None) or MailPreference(user=user)


def report_decision(item: Item, decision: Decision) -> None:
    """Call this once the decision's outcomes are written."""
    topic = "questions" if decision.action == Decision.Action.REQUEST_CHANGES else "decisions"
    if not (recipient := _recipient(item, decision.actor, topic)):
        return
    headline, is_appeal = _HEADLINES[decision.action], _answers_appeal(item, decision)
    refused_rows = _refused_rows(decision)
    if decision.action == Decision.Action.ACCEPT and refused_rows:
        headline = "Your {item} was accepted in part"
    if is_appeal:
        headline = headline.replace("{item}", "appeal on {item}")
    earlier = _accepted_earlier(item, decision) if is_appeal else None
    _write(item, recipient, headline, decision.reason, refused_rows, earlier)


def report_message(item: Item, message: Message) -> None:
    if str(message.author_id) not in item.owner_ids and (to := _recipient(item, message.author, "questions")):
        _write(item, to, "A moderator wrote about your {item}", message.text)


def _answers_appeal(item: Item, decision: Decision) -> bool:
    """An appeal is open until it is withdrawn, or a decision on it stands."""
    if decision.item_version == 1:  # nothing was decided before
        return False
    last = item.messages.exclude(kind=Message.Kind.MESSAGE).order_by("pk").last()
    if last is None or last.kind != Message.Kind.APPEAL:
        return False
    final = item.decisions.filter(action__in=(Decision.Action.ACCEPT, Decision.Action.REJECT), reversal=None)
    before = final.exclude(pk=decision.pk).order_by("pk").last()
    return before is not None and (before.item_version or 0) < last.item_version


def _accepted_earlier(item: Item, decision: Decision) -> str | None:
    outcomes = queries.row_outcomes(item).values()
    count = sum(outcome.accepted and outcome.decision_id != decision.pk for outcome in outcomes)
    return f"This changes nothing for the {counted(count, 'row')} accepted earlier." if count else None


def _refused_rows(decision: Decision) -> str | None:
    outcomes = decision.outcomes.exclude(row=None)
    refused = list(outcomes.filter(accepted=False).select_related("reason").order_by("pk"))
    if not refused:
        return None
    if decision.action == Decision.Action.ACCEPT:
        heading = f"{outcomes.count() - len(refused):,} accepted, {len(refused):,} refused:"
    else:
        # The decision's own reason has been given once already.
        refused = [outcome for outcome in refused if outcome.reason_id not in (None, decision.reason_id)]
        heading = f"About {counted(len(refused), 'row')}:"
    if not refused:
        return None
    lines = [heading, *(f"- {outcome.row}: {outcome.reason}" for outcome in refused[:MAX_ROWS_NAMED])]
    if len(refused) > MAX_ROWS_NAMED:
        lines.append(f"- and {len(refused) - MAX_ROWS_NAMED:,} more, on the receipt")
    return "\n".join(lines)


@cached_query
def _with_an_address(user_ids: list[UUID | None]) -> QuerySet[User]:
    return get_user_model().objects.filter(pk__in=user_ids).exclude(email="")


def _recipient(item: Item, actor: User | None, topic: str) -> User | None:
    """Whoever filed it for a person with no address gets the mail instead."""
    owners: dict[UUID | None, User] = {
        user.pk: user for user in _with_an_address([item.submitter_id, item.filed_by_id])
    }
    owner = owners.get(item.submitter_id) or owners.get(item.filed_by_id)
    return owner if owner and owner != actor and getattr(preference(owner), topic) else None


def _write(item: Item, owner: User, headline: str, *said: object) -> None:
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
        "Date": format_datetime(mail.created_at),  # mail that has waited may leave in any order
        "Auto-Submitted": "auto-generated",
    }
    message = EmailMessage(mail.subject, mail.body, to=[mail.recipient.email], headers=headers)
    try:
        with get_connection() as server:
            server.send_messages([message])
    except (OSError, ValueError) as error:
        failure = smtp.read_error(error)
    else:
        Mail.objects.filter(pk=mail_id).update(sent_at=timezone.now())
        return
    _wait_or_give_up(mail, failure)


def _wait_or_give_up(mail: Mail, failure: smtp.Failure) -> None:
    """Only a reply about the recipient ends a mail."""
    detail = smtp.quotable(failure.detail, mail.recipient.email)
    why = f"the server answered with code {detail}" if detail[:3].isdigit() else detail
    if not failure.is_about_recipient:
        raise jobs.Blocked(f"A contributor's mail was not taken: {why}")
    if failure.result.should_retry and timezone.now() - mail.created_at < FULL_MAILBOX_WAIT:
        raise jobs.Postponed(f"A contributor's mailbox takes no mail now: {why}")
    logger.warning("Mail %s was refused for good: %s", mail.pk, why)


def delete_mail_of(user: User) -> None:
    """Delete a person's mail, sent or still queued."""
    theirs = Mail.objects.filter(recipient=user)
    for queued in theirs.filter(sent_at=None):
        Job.objects.filter(name=SEND, arguments__mail_id=str(queued.pk)).delete()
    theirs.delete()
    MailPreference.objects.filter(user=user).delete()

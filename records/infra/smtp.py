"""What a mail server's refusal means, by its reply code (RFC 5321) and enhanced status code (RFC 3463)."""

import re
from enum import Enum, auto

_CLOSING, _AUTHENTICATION_REQUIRED, _STORAGE_EXCEEDED = 421, 530, 552
_MAILBOX_UNAVAILABLE = (550, 551, 553)
_ENHANCED = re.compile(r"[45]\.([0-9]+\.[0-9]+)")
_NO_SUCH_MAILBOX = ("1.0", "1.1", "1.2", "1.3", "1.6", "1.10", "2.1")
_BAD_SENDER, _MAILBOX_FULL = ("1.7", "1.8"), "2.2"


class Step(Enum):
    """What the server was answering."""

    SESSION = auto()  # the greeting, EHLO, STARTTLS, AUTH or MAIL FROM, which are the same for every message
    RECIPIENT = auto()  # RCPT TO
    MESSAGE = auto()  # DATA, or the message itself


class DeliveryResult(Enum):
    SENT = auto()
    LATER = auto()  # this recipient cannot take it now
    REFUSED = auto()  # this message will not be taken, though the address may be good
    NO_MAILBOX = auto()
    UNCERTAIN = auto()  # the server had all of it, and did not answer
    OUTAGE = auto()  # the server is unavailable, and has nothing
    MISCONFIGURED = auto()  # the server will take nothing from us
    CALLED_OFF = auto()

    @property
    def should_retry(self) -> bool:
        """Nothing was delivered, and the cause is temporary or ours to fix."""
        return self in (DeliveryResult.LATER, DeliveryResult.OUTAGE, DeliveryResult.MISCONFIGURED)


def classify_refusal(step: Step, code: int, text: bytes | str) -> DeliveryResult:
    """For any reply but the one that lets this step go on."""
    if code < 500:
        is_about_this_mail = step is not Step.SESSION and code >= 400 and code != _CLOSING
        return DeliveryResult.LATER if is_about_this_mail else DeliveryResult.OUTAGE
    if step is Step.RECIPIENT:
        return _refused_recipient(code, text.decode(errors="replace") if isinstance(text, bytes) else text)
    return DeliveryResult.MISCONFIGURED if step is Step.SESSION else DeliveryResult.REFUSED


def _refused_recipient(code: int, text: str) -> DeliveryResult:
    """Only a mailbox that does not exist is the address's fault."""
    enhanced = found[1] if (found := _ENHANCED.match(text)) else None
    if enhanced in _NO_SUCH_MAILBOX:
        return DeliveryResult.NO_MAILBOX
    if code == _AUTHENTICATION_REQUIRED or enhanced in _BAD_SENDER or "relay" in text.lower():
        return DeliveryResult.MISCONFIGURED
    if enhanced == _MAILBOX_FULL or code == _STORAGE_EXCEEDED:
        return DeliveryResult.LATER
    if enhanced is None and code in _MAILBOX_UNAVAILABLE:
        return DeliveryResult.NO_MAILBOX
    return DeliveryResult.REFUSED

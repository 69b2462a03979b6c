"""Handing one letter to the mail server, and knowing exactly how far it got.

Django's `send()` raises the same error whether or not the server had the whole message. Retrying then
repeats some readers, and not retrying skips others. So with an SMTP server, this speaks the steps itself.
"""

import re
import selectors
import smtplib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from email.utils import parseaddr
from enum import Enum, auto
from typing import NamedTuple

from django.core.mail import get_connection
from django.core.mail.backends.base import BaseEmailBackend
from django.core.mail.message import sanitize_address

from digest import markup
from digest.mail.messages import Message

_CLOSING, _GO_AHEAD = 421, 354
_ENHANCED = re.compile(r"[45]\.([0-9]+\.[0-9]+)")  # RFC 3463
_NO_SUCH_MAILBOX = ("1.0", "1.1", "1.2", "1.3", "1.6", "1.10", "2.1")
_BAD_SENDER, _MAILBOX_FULL = ("1.7", "1.8"), "2.2"


class DeliveryResult(Enum):
    SENT = auto()
    LATER = auto()  # this reader cannot take it now
    REFUSED = auto()  # this message will not be taken, though the address may be good
    NO_MAILBOX = auto()
    UNCERTAIN = auto()  # the server had all of it, and did not answer
    OUTAGE = auto()  # the server is out of reach, and has nothing
    MISCONFIGURED = auto()  # the server will take nothing from us
    CALLED_OFF = auto()


class Outcome(NamedTuple):
    fate: DeliveryResult
    detail: str = ""


def _said(code: int, text: bytes | str) -> str:
    return markup.one_line(f"{code} {text.decode(errors='replace') if isinstance(text, bytes) else text}")[
        :500
    ]


def _error(error: Exception) -> str:
    return markup.one_line(str(error) or type(error).__name__)[:500]


def _refusal(
    code: int, text: bytes, *, permanent: DeliveryResult, temporary: DeliveryResult = DeliveryResult.LATER
) -> Outcome:
    fate = (
        permanent if code >= 500 else temporary if code >= 400 and code != _CLOSING else DeliveryResult.OUTAGE
    )
    return Outcome(fate, _said(code, text))


def _permanent_result(code: int, text: bytes) -> DeliveryResult:
    """What a refused recipient means. Only a mailbox that does not exist is the address's fault."""
    words = text.decode(errors="replace").lower()
    enhanced = found[1] if (found := _ENHANCED.match(words)) else None
    if enhanced in _NO_SUCH_MAILBOX:
        return DeliveryResult.NO_MAILBOX
    if code == 530 or enhanced in _BAD_SENDER or "relay" in words:
        return DeliveryResult.MISCONFIGURED
    if enhanced == _MAILBOX_FULL or code == 552:
        return DeliveryResult.LATER
    return (
        DeliveryResult.NO_MAILBOX if enhanced is None and code in (550, 551, 553) else DeliveryResult.REFUSED
    )


class Transport:
    """One connection, opened when it is first needed."""

    def __init__(self, backend: BaseEmailBackend) -> None:
        self.backend = backend

    def send(self, letter: Message, about_to_hand_over: Callable[[], bool] = lambda: True) -> Outcome:
        """The callback comes at the last moment at which nothing has been sent, and may call it off."""
        try:
            self.backend.open()
            connection = getattr(self.backend, "connection", None)
            if not isinstance(connection, smtplib.SMTP):
                return self._send_whole(letter, about_to_hand_over)
            return _converse(connection, letter, about_to_hand_over)
        except smtplib.SMTPResponseException as error:
            fate = DeliveryResult.MISCONFIGURED if error.smtp_code >= 500 else DeliveryResult.OUTAGE
            return Outcome(fate, _said(error.smtp_code, error.smtp_error))
        except smtplib.SMTPNotSupportedError as error:
            return Outcome(DeliveryResult.MISCONFIGURED, _error(error))
        except OSError as error:
            return Outcome(DeliveryResult.OUTAGE, _error(error))

    def _send_whole(self, letter: Message, about_to_hand_over: Callable[[], bool]) -> Outcome:
        if not about_to_hand_over():
            return Outcome(DeliveryResult.CALLED_OFF)
        self.backend.send_messages([letter])
        return Outcome(DeliveryResult.SENT)


def _converse(server: smtplib.SMTP, letter: Message, about_to_hand_over: Callable[[], bool]) -> Outcome:
    data = re.sub(rb"(?m)^\.", b"..", letter.wire_bytes().removesuffix(b"\r\n")) + b"\r\n.\r\n"
    if refusal := _envelope(server, letter):
        with suppress(OSError):
            server.rset()
        return refusal
    going_ahead = False
    try:
        going_ahead = about_to_hand_over()
    finally:
        if not going_ahead:
            server.close()  # without the closing dot, the server keeps nothing
    if not going_ahead:
        return Outcome(DeliveryResult.CALLED_OFF)
    if _has_hung_up(server):
        server.close()
        return Outcome(DeliveryResult.OUTAGE, "The server closed the connection.")
    server.send(data)  # if this fails, the closing dot has not gone
    try:
        code, text = server.getreply()
    except OSError as error:
        return Outcome(DeliveryResult.UNCERTAIN, _error(error))
    if code < 200:
        return Outcome(DeliveryResult.UNCERTAIN, _said(code, text))
    return (
        Outcome(DeliveryResult.SENT) if code < 300 else _refusal(code, text, permanent=DeliveryResult.REFUSED)
    )


def _has_hung_up(server: smtplib.SMTP) -> bool:
    """A server that awaits the message says nothing. Writing to a closed socket would seem to succeed."""
    if server.sock is None:
        return True
    with selectors.DefaultSelector() as selector:
        selector.register(server.sock, selectors.EVENT_READ)
        return bool(selector.select(0))


def _envelope(server: smtplib.SMTP, letter: Message) -> Outcome | None:
    server.ehlo_or_helo_if_needed()
    code, text = server.mail(parseaddr(sanitize_address(letter.from_email, "utf-8"))[1])
    if code != 250:
        return _refusal(code, text, permanent=DeliveryResult.MISCONFIGURED, temporary=DeliveryResult.OUTAGE)
    code, text = server.rcpt(letter.to[0])
    if code not in (250, 251):
        return _refusal(code, text, permanent=_permanent_result(code, text))
    code, text = server.docmd("DATA")
    return None if code == _GO_AHEAD else _refusal(code, text, permanent=DeliveryResult.REFUSED)


@contextmanager
def connected() -> Iterator[Transport]:
    backend = get_connection()
    try:
        yield Transport(backend)
    finally:
        with suppress(OSError):
            backend.close()

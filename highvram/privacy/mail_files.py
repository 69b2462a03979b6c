"""Taking a redaction's text out of the mail that an embedded site keeps as files."""

import re
from email import message_from_bytes, policy
from pathlib import Path

from django.conf import settings

from records.infra.files import whole_file
from records.services.redaction import Plan

_BETWEEN_MESSAGES = b"\n" + b"-" * 79 + b"\n"
_RECEIPT = re.compile(r"/mine/([0-9]{1,18})/")


def scrub(plan: Plan, items: set[int]) -> None:
    folder = Path(settings.EMAIL_FILE_PATH or settings.HOME / "mail")
    for path in sorted(folder.glob("[!.]*")) if plan.search.near.phrases else ():
        if path.is_file():
            stored = path.read_bytes()
            cleaned = _BETWEEN_MESSAGES.join(
                _cleaned(one, plan, items) for one in stored.split(_BETWEEN_MESSAGES)
            )
            if cleaned != stored:
                with whole_file(path, mode=0o600) as file:
                    file.write(cleaned)


def _cleaned(stored: bytes, plan: Plan, items: set[int]) -> bytes:
    """Parsed, because folding and transfer encodings hide text from a search of the bytes."""
    message = message_from_bytes(stored, policy=policy.default)
    parts = [part for part in message.walk() if part.get_content_maintype() == "text"]
    texts = [str(message.get("Subject", "")), *(part.get_content() for part in parts)]
    whole = " ".join(texts)
    near = plan.is_about_it(whole) or not items.isdisjoint(map(int, _RECEIPT.findall(whole)))
    cleaned = list(map((plan.search.near if near else plan.search.anywhere).text, texts))
    if cleaned == texts:
        return stored
    if "Subject" in message:
        message.replace_header("Subject", cleaned[0])
    for part, text in zip(parts, cleaned[1:], strict=True):
        part.set_content(text, subtype=part.get_content_subtype(), cte="8bit")
    return message.as_bytes()

"""The text and the bytes of a kept copy. A contributor's output is a row; any other is a file and a row."""

import hashlib
from collections.abc import Iterable
from functools import lru_cache

from django.core.files.storage import default_storage
from django.db.models import Max, QuerySet

from records.domain.copies import Copy, Via, new_fact
from records.domain.errors import Corrupt, NotFound
from records.infra.cached_queries import cached_query
from records.infra.progress import Progress, silent
from records.log import store
from records.models import Revision
from records.queries import copies
from records.queries.cache import cache_until_catalogue_changes
from reviews.copies.text import Text
from reviews.models import KeptFile, RawOutput
from reviews.models.copies import file_name


def digest(data: bytes | str) -> str:
    return hashlib.sha256(data.encode() if isinstance(data, str) else data).hexdigest()


@cache_until_catalogue_changes()
def _any_unlogged() -> bool:
    """Only an upgrade brings any. Where there is none, records' pages do not depend on this table."""
    return RawOutput.objects.filter(is_logged=None).exists()


@cached_query
def _unlogged(key: str) -> QuerySet[RawOutput]:
    return RawOutput.objects.filter(source_key=key, is_logged=None).order_by("pk")


def unlogged_outputs(key: str) -> list[Copy]:
    """Release 0.1.0 kept output without a date. It had it by the time of the source's last record."""
    if not (rows := _any_unlogged() and _unlogged(key)):
        return []
    held = Revision.objects.at().filter(source_key=key).values("record_id")
    position = (
        Revision.objects.filter(record_id__in=held, revision=1).aggregate(last=Max("since"))["last"] or 0
    )
    captured = store.entry_at(position).moment
    facts = (
        new_fact(key, row.sha256, Via.OUTPUT, size=len(row.content.encode()), captured=captured)
        for row in rows
    )
    return [Copy(fact["content_hash"], position, fact, is_logged=False) for fact in facts]


def _stored_text(sha256: str, output_of: str | None) -> str:
    found: Iterable[str]
    if output_of:
        found = RawOutput.objects.filter(source_key=output_of, sha256=sha256).values_list(
            "content", flat=True
        )
    else:
        found = KeptFile.objects.filter(sha256=sha256).values_list("text", flat=True)
    for content in found:
        return content
    raise NotFound("This copy is no longer kept.")


@lru_cache(maxsize=8)  # by hash, so nothing in it can go out of date
def _text(sha256: str, output_of: str | None) -> Text:
    return Text(_stored_text(sha256, output_of).replace("\r\n", "\n"))


def names_of(copy: Copy) -> tuple[str, str | None]:
    return copy.sha256, copy.fact["source_key"] if copy.via is Via.OUTPUT else None


def text_of(copy: Copy) -> Text:
    return _text(*names_of(copy))


def stored_bytes(sha256: str) -> bytes:
    try:
        with default_storage.open(file_name(sha256)) as file:
            data: bytes = file.read()
            return data
    except FileNotFoundError:
        raise NotFound("This file is missing from the site's storage. Please tell its operator.") from None


def bytes_of(copy: Copy) -> bytes:
    return _stored_text(*names_of(copy)).encode() if copy.via is Via.OUTPUT else stored_bytes(copy.sha256)


def _fault(copy: Copy) -> str | None:
    try:
        data, text = bytes_of(copy), _stored_text(*names_of(copy))
    except NotFound:
        return "is missing"
    if digest(data) != copy.sha256:
        return "is not the one that was logged"
    is_intact = KeptFile.objects.filter(sha256=copy.sha256, text_hash=digest(text))
    return None if copy.via is Via.OUTPUT or is_intact.exists() else "has had its text altered"


def verify(progress: Progress = silent) -> int:
    """Every copy against its logged hash. Says how many there are."""
    logged = list(copies.every())
    for done, copy in enumerate(logged, 1):
        # A redaction or a reversal may have replaced it while this ran.
        if (fault := _fault(copy)) and copies.by_id([copy.id])[copy.id] == copy:
            where = "the database" if copy.via is Via.OUTPUT else file_name(copy.sha256)
            raise Corrupt(
                f"The copy {copy.id} of {copy.fact['source_key']} {fault}: {where}. Restore it from a backup."
            )
        progress("Checking copies", done, len(logged))
    return len(logged)

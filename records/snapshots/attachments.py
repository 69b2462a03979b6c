"""ZIPs that an earlier system published. They are served as they came, and we vouch for nothing in them."""

import re
from typing import IO

from records.domain.errors import Corrupt, Invalid, NotAllowed, NotFound
from records.infra.actors import User, actor_id, require
from records.log import store
from records.models.snapshots import EarlierFile, Snapshot
from records.snapshots import storage
from records.snapshots.format.archive import Archive

_IDENTIFIER = re.compile(r"[A-Za-z0-9][A-Za-z0-9._:/-]{0,199}")


def attach(*, actor: User | None, number: int, identifier: str, file: IO[bytes]) -> EarlierFile:
    if actor is not None:
        require(actor, "records.add_earlierfile")
    if not 1 <= number <= 10**6:
        raise Invalid.at("/number", "A snapshot number is from 1 to 1,000,000.")
    if not _IDENTIFIER.fullmatch(identifier):
        raise Invalid.at("/identifier", "An identifier is up to 200 letters, digits and . _ : / - signs.")
    _must_be_readable(file)
    sha256, size = storage.measured(file)
    row = EarlierFile(number, identifier, sha256, size, attached_by=actor_id(actor))
    with store.writing():
        if before := EarlierFile.objects.filter(number=number).first():
            if (before.sha256, before.identifier, before.withdrawn_at) == (sha256, identifier, None):
                return before
            raise NotAllowed(f"Snapshot {number} already has an earlier file, and it is never replaced.")
        if Snapshot.objects.filter(number=number, status=Snapshot.Status.WITHDRAWN).exists():
            raise NotAllowed(f"Snapshot {number} was withdrawn, so its earlier file cannot be offered.")
        storage.save(row.file_name, file)
        row.save()
    return row


def _must_be_readable(file: IO[bytes]) -> None:
    """A redaction must be able to search it."""
    try:
        archive = Archive(file)
        for name in archive.members:
            for _ in archive.chunks(name):
                pass
    except Corrupt as error:
        raise Invalid.at("/file", error.message) from None


def ready(number: int) -> EarlierFile:
    row = EarlierFile.objects.filter(number=number).first()
    if row is None:
        raise NotFound(f"Snapshot {number} has no earlier file.")
    if row.withdrawn_at:
        raise NotAllowed(f"{row} was withdrawn: it held text that has been erased.", code="withdrawn")
    return row

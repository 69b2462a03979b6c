"""The site's signing key, and the checkpoints that it signs."""

import secrets
from urllib.parse import urlsplit

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from records.domain.errors import Corrupt, NotFound
from records.infra.files import write_secret
from records.log import store
from records.proofs.signed_notes import Checkpoint, Signer

_WHAT_TO_DO = "Restore the newest backup; if the entries are lost for good, run `highvram neworigin`."


def new_signer() -> Signer:
    # The random part keeps apart two sites, or two lives of one site, at the same address.
    origin = f"{urlsplit(settings.BASE_URL).hostname}/highvram/{secrets.token_hex(4)}"
    return Signer(origin, secrets.token_bytes(32))


def create_key() -> None:
    if not settings.SIGNING_KEY_FILE.exists():
        if store.size():
            raise Corrupt(
                f"This site has a log, but its signing key {settings.SIGNING_KEY_FILE} is missing. "
                "Put it back; if it is lost for good, run `highvram neworigin`."
            )
        write_secret(settings.SIGNING_KEY_FILE, new_signer().secret())


def signer() -> Signer:
    try:
        return Signer.parse(settings.SIGNING_KEY_FILE.read_text())
    except FileNotFoundError:
        raise NotFound(
            f"There is no signing key at {settings.SIGNING_KEY_FILE}. Run `highvram init`."
        ) from None


def checkpoint_file(key: Signer) -> str:
    return f"checkpoints/{key.verifier.key_id.hex()}"


def last_note(key: Signer) -> str | None:
    """The newest checkpoint that was signed. It is kept outside the database, so that a rollback is noticed."""
    if not default_storage.exists(checkpoint_file(key)):
        return None
    with default_storage.open(checkpoint_file(key)) as file:
        return str(file.read().decode(errors="replace"))


def last_checkpoint(key: Signer) -> Checkpoint | None:
    note = last_note(key)
    try:
        return None if note is None else Checkpoint.parse(key.verifier.open(note))
    except Corrupt as error:
        raise Corrupt(f"The stored checkpoint, {checkpoint_file(key)}, is damaged. {error.message}") from None


def must_extend(last: Checkpoint | None) -> int:
    """The log's size, if the log still holds all that was signed."""
    size = store.size()
    if last and size < last.size:
        raise Corrupt(
            f"The log is truncated: it has {size} entries, but a checkpoint of {last.size} was signed. {_WHAT_TO_DO}"
        )
    if last and store.root_at(last.size) != last.root:
        raise Corrupt(
            f"The log is rewritten: its first {last.size} entries differ from the signed checkpoint. "
            f"{_WHAT_TO_DO}"
        )
    return size


def checkpoint(size: int | None = None) -> Checkpoint:
    """A checkpoint that is safe to sign; by default, of the whole log.

    Never call this inside `writing()`: it would vouch for entries that may yet be rolled back.
    """
    key = signer()
    last = last_checkpoint(key)
    whole = must_extend(last)
    newest = Checkpoint(key.name, whole, store.root_at(whole))
    if newest != last:
        # Of two racing signers the older may write last. That is still a true checkpoint of this log.
        default_storage.save(checkpoint_file(key), ContentFile(key.sign(newest.text()).encode()))
    return newest if size is None or size == whole else Checkpoint(key.name, size, store.root_at(size))


def signed_checkpoint(size: int | None = None) -> str:
    return signer().sign(checkpoint(size).text())

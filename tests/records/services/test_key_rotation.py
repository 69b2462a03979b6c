import shutil

import pytest
from django.core.files.storage import default_storage

from records.domain.errors import Corrupt, NotAllowed
from records.log import integrity, signing
from records.services import key_rotation
from records.snapshots import sealing
from tests.support import tampering
from tests.support.archives import stored, verified
from tests.support.builders import publish


@pytest.fixture
def first(db, settings, tmp_path):
    settings.SIGNING_KEY_FILE = shutil.copy(settings.SIGNING_KEY_FILE, tmp_path / "signing.key")
    publish("kept")
    return sealing.seal_now()


def test_after_a_loss_the_site_goes_on_and_old_snapshots_verify_with_the_old_key(first, api, client):
    old_key = signing.signer().verifier
    publish("lost")
    second, last_note = stored(sealing.seal_now()), signing.signed_checkpoint()
    tampering.rewrite(2)

    renewal = key_rotation.rotate(reason="The disk failed.")

    publish("new")
    third = sealing.seal_now()
    integrity.verify()
    assert (third.number, renewal.adopted) == (3, [2])
    assert verified(stored(third)).header["origin"] == renewal.key.name != old_key.name
    assert verified(stored(first), old_key).header["number"] == 1
    with pytest.raises(Corrupt, match="no signature by this key"):
        verified(stored(first))
    assert b"".join(api().get("snapshots/2/earlier/").streaming_content) == second
    [retired] = api().get("log/origins/").json()["results"]
    assert (retired["key"], retired["checkpoint"], retired["kept_entries"]) == (str(old_key), last_note, 2)
    assert str(old_key) in client.get("/snapshots/1/").text
    assert "The disk failed." in client.get("/snapshots/").text


def test_a_sound_log_keeps_its_origin_unless_forced(first):
    key = signing.signer().verifier
    with pytest.raises(NotAllowed, match="nothing that was signed is lost"):
        key_rotation.rotate(reason="No reason.")
    assert signing.signer().verifier == key

    assert key_rotation.rotate(reason="The key leaked.", force=True).key == signing.signer().verifier != key


def test_a_lost_key_and_lost_files_are_owned_up_to(first, settings):
    key = signing.signer().verifier
    settings.SIGNING_KEY_FILE.unlink()
    default_storage.delete(first.file_name)

    renewal = key_rotation.rotate(reason="Only the database was saved.", last_snapshot=7)

    integrity.verify()
    assert (renewal.retired.key, renewal.lost) == (str(key), [1])
    assert sealing.seal_now().number == 8


def test_a_new_origin_does_not_launder_an_altered_log(first):
    tampering.replace_in("log_body", 0, b"100.0", b"900.0")

    with pytest.raises(Corrupt, match="entry 0"):
        key_rotation.rotate(reason="Nothing to see.", force=True)

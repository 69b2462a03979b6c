"""What is done to the log behind the site's back is caught and named, from inside and from outside."""

import io
import json

import pytest
from django.core.management import CommandError, call_command

from highvram.privacy import redaction
from records.domain.errors import Corrupt
from records.infra.db import sql
from records.log import integrity, signing
from records.models import Snapshot
from records.proofs.signed_notes import Signer
from records.snapshots import sealing
from tests.support import tampering
from tests.support.archives import exported, members
from tests.support.builders import a_user, publish
from tests.support.environment import free_port


@pytest.fixture
def log(db):
    for number in range(5):
        publish(f"row-{number}", value="25.46")
    signing.checkpoint()


def as_somebody_else(entry):
    return entry | {"actor": "somebody"} if entry["index"] == 2 else entry


def test_verify_names_an_altered_body(log):
    tampering.replace_in("log_body", 2, b"25.46", b"95.46")

    with pytest.raises(Corrupt, match=r"body of entry 2 \(row-2\) does not match"):
        integrity.verify()


def test_verify_names_an_altered_entry(log):
    tampering.replace_in("log_entry", 3, b"operator", b"somebody")

    with pytest.raises(Corrupt, match=r"Entry 3 \(row-3\) was altered"):
        integrity.verify()


def test_verify_names_a_body_deleted_without_a_redaction(log):
    sql.execute("DELETE FROM log_body WHERE position = 1")

    with pytest.raises(Corrupt, match=r"entry 1 \(row-1\) is missing, and no redaction"):
        integrity.verify()


def test_verify_names_a_log_cut_short(log):
    with tampering.without_triggers():
        sql.execute("DELETE FROM log_entry WHERE position >= 3")

    with pytest.raises(Corrupt, match="truncated: entry 3 of 5 is missing"):
        integrity.verify()


@pytest.mark.parametrize(
    ("forgery", "cause"),
    [((3,), "truncated: it has 3 entries, but a checkpoint of 5"), ((5, as_somebody_else), "rewritten")],
)
def test_nothing_is_signed_for_a_log_that_does_not_extend_its_checkpoint(log, api, forgery, cause):
    tampering.rewrite(*forgery)

    for refusing in (integrity.verify, signing.checkpoint, sealing.seal_now, exported):
        with pytest.raises(Corrupt, match=cause):
            refusing()
    assert api().get("log/checkpoint").json()["code"] == "corrupt"
    assert not Snapshot.objects.exists()


@pytest.fixture
def audit(live_server, log, tmp_path):
    def run(*options, key=None, url=live_server.url):
        said = io.StringIO()
        key = str(key or signing.signer().verifier)
        call_command("audit", url, "--key", key, "--state", tmp_path / "state", *options, stdout=said)
        return said.getvalue()

    return run


def test_an_audit_follows_a_growing_log_and_keeps_a_copy(audit, tmp_path):
    copy = tmp_path / "copy.jsonl"
    assert "first audit" in audit("--copy", copy)
    publish("later")

    assert "6 entries" in audit("--quick")
    assert "extends the 6 seen before, and every entry matches" in audit("--copy", copy)
    assert copy.read_bytes() == members(exported(full=True))["events.jsonl"]
    assert (tmp_path / "state").read_text() == signing.signed_checkpoint()
    with pytest.raises(CommandError, match="no signature by this key"):
        audit(key=Signer(signing.signer().name, bytes(32)).verifier)
    with pytest.raises(CommandError, match="is unreachable"):
        audit(url=f"http://127.0.0.1:{free_port()}")
    with pytest.raises(CommandError, match="http or https"):
        audit(url="example.org")


def test_an_audit_names_an_altered_event_and_keeps_its_good_copy(audit, tmp_path):
    copy = tmp_path / "copy.jsonl"
    audit("--copy", copy)

    tampering.replace_in("log_entry", 3, b"operator", b"somebody")
    with pytest.raises(CommandError, match=r"Entry 3 \('row-3'\) was altered"):
        audit("--copy", copy)
    tampering.replace_in("log_body", 2, b"25.46", b"95.46")
    with pytest.raises(CommandError, match=r"body of entry 2 \(row-2\) does not match"):
        audit("--copy", copy)
    assert [json.loads(line)["body"]["record"]["value"] for line in copy.read_text().splitlines()] == [
        "25.46"
    ] * 5


def test_an_audit_names_a_truncated_log_and_then_its_fork(audit, tmp_path):
    copy = tmp_path / "copy.jsonl"
    audit("--copy", copy)
    remembered = (tmp_path / "state").read_text()

    tampering.rewrite(3)
    with pytest.raises(CommandError, match="site itself finds its log damaged: The log is truncated"):
        audit()
    tampering.forget_checkpoint()
    with pytest.raises(CommandError, match="truncated or forked: it had 5 entries, and now has 3"):
        audit()
    publish("other-3")
    for name in ("other-4", "other-5"):  # at the same size, then beyond it
        publish(name)
        with pytest.raises(CommandError, match=r"forked or rewritten.*differs from your copy at entry 3"):
            audit("--copy", copy)

    integrity.verify()  # from inside, the fork is a sound log
    assert (tmp_path / "state").read_text() == remembered
    assert (tmp_path / "state.conflict").read_text() == signing.signed_checkpoint()


def test_a_following_audit_accepts_a_redaction_and_stops_at_a_forgery(audit, tmp_path, monkeypatch):
    def redact():
        changes = {"source.author": None}
        redaction.redact(actor=a_user("admin"), record_id="row-1", seen=1, reason="Asked.", changes=changes)

    copy = tmp_path / "copy.jsonl"
    between_rounds = iter([redact, lambda: sql.execute("DELETE FROM log_body WHERE position = 4")])
    monkeypatch.setattr("highvram.management.commands.audit.sleep", lambda seconds: next(between_rounds)())

    with pytest.raises(CommandError, match=r"entry 4 \(row-4\) is missing, and no redaction"):
        audit("--copy", copy, "--follow", 60)

    assert ("author-row-1" in copy.read_text(), "author-row-4" in copy.read_text()) == (False, True)

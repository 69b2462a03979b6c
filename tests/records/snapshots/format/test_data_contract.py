"""docs/data-contract.md is enough to read and check a snapshot."""

import io
import re
import sys
from dataclasses import fields

import pytest
from cryptography.exceptions import InvalidSignature

from highvram.privacy import redaction
from records.domain import events
from records.domain.fields import FIELDS
from records.log import signing
from records.proofs.signed_notes import Signer
from records.snapshots import sealing
from tests.support.archives import exported, json_of, members, signed_again
from tests.support.builders import a_user
from tests.support.environment import ROOT

pytestmark = pytest.mark.sqlite

CONTRACT = (ROOT / "docs" / "data-contract.md").read_text()


def test_the_contracts_own_verifier_agrees_with_ours(history, monkeypatch, capsys):
    def check(data, key=None):
        monkeypatch.setattr(
            sys, "argv", ["check.py", io.BytesIO(data), str(key or signing.signer().verifier)]
        )
        exec(re.search(r"```python\n(.*?)\n```\n", CONTRACT, re.DOTALL)[1], {})
        return capsys.readouterr().out

    sealing.seal_now()
    history()
    redaction.redact(
        actor=a_user("admin"), record_id="added", seen=1, reason="Asked.", changes={"source.author": None}
    )

    for data in (exported(), exported(0, full=True), exported(6, full=True), exported(full=True)):
        assert check(data) == f"Verified {json_of(data)['snapshot']['identifier']}\n"
    with pytest.raises(InvalidSignature):
        check(data, Signer("example.org", bytes(32)).verifier)
    files = members(data)
    with pytest.raises(AssertionError):
        check(signed_again(files | {"events.jsonl": files["events.jsonl"].replace(b"25.35", b"25.36")}))


def test_the_contract_names_every_key(db):
    keys = {key for field in FIELDS.values() for key in field.keys} | json_of(exported())["snapshot"].keys()
    keys |= {*events.KINDS, *(field.name for kind in events.KINDS.values() for field in fields(kind))}

    assert [key for key in sorted(keys) if f"`{key}`" not in CONTRACT] == []

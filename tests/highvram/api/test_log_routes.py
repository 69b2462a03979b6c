from hashlib import sha256

import pytest
import rfc8785

from records.proofs import merkle
from records.proofs.signed_notes import Checkpoint, Verifier
from tests.support.builders import publish


@pytest.fixture
def stranger(api):
    for _ in range(7):
        publish(title="Ünïcödé \u2028 “title”")
    return api()


def opened(stranger, note):
    return Checkpoint.parse(Verifier.parse(stranger.get("log/key").text).open(note))


def test_the_paged_log_hashes_to_the_signed_checkpoint_by_another_librarys_canonical_json(stranger):
    lines, following = [], "/api/v1/log/?limit=3"
    while following:
        answer = stranger.client.get(following).json()
        lines, following = lines + answer["results"], answer["next"]

    tree = merkle.Frontier()
    for index, line in enumerate(lines):
        body_hash = sha256(bytes.fromhex(line["salt"]) + rfc8785.dumps(line["body"])).hexdigest()
        assert (line["entry"]["index"], line["entry"]["body_hash"]) == (index, body_hash)
        tree.add(rfc8785.dumps(line["entry"]))
    answer = stranger.get("log/checkpoint")
    checkpoint = opened(stranger, answer.text)
    assert (checkpoint.size, checkpoint.root) == (7, tree.root())
    assert answer["Content-Type"] == "text/plain; charset=utf-8"
    assert stranger.get("log/", start=7).json() == {"results": [], "next": None}


def test_each_entry_is_proved_in_the_signed_tree_now_and_at_an_earlier_size(stranger):
    for index, query in [*((index, {}) for index in range(7)), (2, {"size": 5})]:
        answer = stranger.get(f"log/{index}/proof", **query).json()
        signed, proof = opened(stranger, answer["checkpoint"]), list(map(bytes.fromhex, answer["proof"]))
        leaf = merkle.leaf_hash(rfc8785.dumps(answer["entry"]))
        assert signed.size == query.get("size", 7)
        assert merkle.verify_inclusion(leaf, index, signed.size, proof, signed.root)


def test_the_log_is_proved_to_extend_each_earlier_checkpoint(stranger):
    for old in range(1, 8):
        before = opened(stranger, stranger.get("log/checkpoint", size=old).text)
        answer = stranger.get("log/consistency/", old=old).json()
        now, proof = opened(stranger, answer["checkpoint"]), list(map(bytes.fromhex, answer["proof"]))
        assert merkle.verify_consistency(old, 7, before.root, now.root, proof)
    assert stranger.get("log/consistency/", old=0).json()["proof"] == []


def test_a_size_that_the_log_never_had_is_refused(stranger):
    asked = {
        "log/7/proof": 404,
        f"log/{10**30}/proof": 404,
        "log/5/proof?size=5": 400,
        "log/5/proof?size=8": 400,
        "log/consistency/": 400,
        "log/consistency/?old=8": 400,
        "log/consistency/?old=-1": 400,
        "log/checkpoint?size=x": 400,
        f"log/?start={10**30}": 400,
    }
    assert {path: stranger.get(path).status_code for path in asked} == asked

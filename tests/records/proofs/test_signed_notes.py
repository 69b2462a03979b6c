import json
import struct

import pytest

from records.domain.errors import Corrupt, Invalid
from records.proofs import canonical
from records.proofs.signed_notes import Checkpoint, Signer, Verifier
from tests.support.environment import shared

OURS, THEIRS = Signer("example.org/log", bytes(32)), Signer("example.org/log", bytes([1]) * 32)
NOTE = OURS.sign("one\n\ntwo\n")


def test_the_public_notes_open_and_are_signed_byte_for_byte():
    cases = json.loads(shared("vectors", "note.json").read_text())["cases"]
    for case in cases:
        key = Verifier.parse(case["vkey"])
        assert (key.open(case["note"]), str(key)) == (case["text"], case["vkey"])
    [seeded] = [case for case in cases if "example_seed_hex" in case]
    signer = Signer(seeded["vkey"].partition("+")[0], bytes.fromhex(seeded["example_seed_hex"]))
    assert (signer.sign(seeded["text"]), str(signer.verifier)) == (seeded["note"], seeded["vkey"])


def test_canonical_json_matches_the_public_cases_or_refuses_them():
    vectors, refused = json.loads(shared("vectors", "jcs.json").read_text()), set()
    for case in vectors["cases"]:
        try:
            assert canonical.checked_dumps(json.loads(case["input"])).hex() == case["output_hex"]
        except ValueError:
            refused.add(case["name"])
    assert refused == {"french", "structures", "values", "weird"}  # each has a float or a non-ASCII key
    for number in vectors["numbers"]:
        with pytest.raises(ValueError, match="float"):
            canonical.checked_dumps(struct.unpack(">d", bytes.fromhex(number["ieee754_hex"]))[0])


def test_another_signers_line_is_ignored():
    assert OURS.verifier.open(NOTE + THEIRS.sign("one\n\ntwo\n").splitlines()[-1] + "\n") == "one\n\ntwo\n"


@pytest.mark.parametrize(
    ("note", "cause"),
    [
        (NOTE.replace("one", "One"), "does not match"),
        (THEIRS.sign("one\n"), "no signature by this key"),
        (NOTE.rstrip(), "not a well-formed"),
        (NOTE + "a line after the signature\n", "not a well-formed"),
        (NOTE.replace("\n", "\r\n"), "not a well-formed"),
        ("one\n", "not a well-formed"),
        ("", "not a well-formed"),
    ],
)
def test_a_bad_note_is_refused_with_its_cause(note, cause):
    with pytest.raises(Corrupt, match=cause):
        OURS.verifier.open(note)


@pytest.mark.parametrize(
    "key",
    ["", "name", "a+b+c", "é+é+é", str(OURS.verifier)[:-4], "other" + str(OURS.verifier), OURS.secret()],
)
def test_a_bad_key_is_refused(key):
    with pytest.raises(Invalid):
        Verifier.parse(key)


def test_a_key_whose_base64_holds_a_plus_sign_reads_back():
    signers = (Signer("example.org/log", bytes([seed]) * 32) for seed in range(50))
    signer = next(signer for signer in signers if str(signer.verifier).count("+") > 2)

    assert Verifier.parse(str(signer.verifier)) == Signer.parse(signer.secret()).verifier == signer.verifier


def test_a_checkpoint_is_origin_size_and_root():
    checkpoint = Checkpoint("example.org/log", 7, bytes(32))

    assert checkpoint.text() == f"example.org/log\n7\n{'A' * 43}=\n"
    assert Checkpoint.parse(checkpoint.text() + "an extension line\n") == checkpoint
    with pytest.raises(Corrupt):
        Checkpoint.parse(checkpoint.text().replace("7", "07"))

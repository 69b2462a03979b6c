"""The tree against public vectors, and against RFC 9162's definitions written out slowly."""

import json
from functools import cache
from hashlib import sha256

import pytest

from records.proofs import merkle
from tests.support.environment import shared

LEAVES = tuple(f"leaf {number}".encode() for number in range(100))


def split(count):
    return max(1 << power for power in range(count) if 1 << power < count)


@cache
def slow_root(leaves):
    if len(leaves) < 2:
        return sha256(b"\x00" + leaves[0] if leaves else b"").digest()
    k = split(len(leaves))
    return sha256(b"\x01" + slow_root(leaves[:k]) + slow_root(leaves[k:])).digest()


def slow_path(m, leaves):
    if len(leaves) == 1:
        return []
    k = split(len(leaves))
    if m < k:
        return [*slow_path(m, leaves[:k]), slow_root(leaves[k:])]
    return [*slow_path(m - k, leaves[k:]), slow_root(leaves[:k])]


def slow_subproof(m, leaves, complete=True):
    if m == len(leaves):
        return [] if complete else [slow_root(leaves)]
    k = split(len(leaves))
    if m <= k:
        return [*slow_subproof(m, leaves[:k], complete), slow_root(leaves[k:])]
    return [*slow_subproof(m - k, leaves[k:], False), slow_root(leaves[:k])]


def lookup_of(leaves):
    tree = merkle.Frontier()
    stored = [merkle.split_hashes(tree.add(leaf)) for leaf in leaves]
    return lambda nodes: [stored[last][height] for last, height in nodes]


def flipped(digest):
    return bytes([digest[0] ^ 1]) + digest[1:]


def damaged(proof):
    for place, digest in enumerate(proof):
        yield [*proof[:place], flipped(digest), *proof[place + 1 :]]
    yield [*proof, merkle.EMPTY_ROOT]
    if proof:
        yield from (proof[1:], proof[:-1])


def test_every_root_up_to_100_leaves_is_the_references():
    tree, lookup = merkle.Frontier(), lookup_of(LEAVES)
    for size in range(101):
        assert tree.root() == merkle.root(size, lookup) == slow_root(LEAVES[:size])
        tree.add(LEAVES[size % 100])


def test_every_inclusion_proof_is_the_references_and_fails_with_any_hash_damaged():
    lookup = lookup_of(LEAVES)
    for size in range(1, 101):
        root = slow_root(LEAVES[:size])
        for index in range(size):
            leaf, proof = merkle.leaf_hash(LEAVES[index]), merkle.inclusion_proof(index, size, lookup)
            assert proof == slow_path(index, LEAVES[:size])
            assert merkle.verify_inclusion(leaf, index, size, proof, root)
            assert not any(merkle.verify_inclusion(leaf, index, size, bad, root) for bad in damaged(proof))
            assert not merkle.verify_inclusion(flipped(leaf), index, size, proof, root)
            assert not merkle.verify_inclusion(leaf, index, size, proof, flipped(root))
            assert not merkle.verify_inclusion(leaf, index + 1, size, proof, root)


def test_every_consistency_proof_is_the_references_and_fails_with_any_hash_damaged():
    lookup = lookup_of(LEAVES)
    for size in range(1, 101):
        root = slow_root(LEAVES[:size])
        for old in range(1, size + 1):
            before, proof = slow_root(LEAVES[:old]), merkle.consistency_proof(old, size, lookup)
            assert proof == slow_subproof(old, LEAVES[:size])
            assert merkle.verify_consistency(old, size, before, root, proof)
            assert not any(merkle.verify_consistency(old, size, before, root, bad) for bad in damaged(proof))
            assert not merkle.verify_consistency(old, size, flipped(before), root, proof)
            assert not merkle.verify_consistency(old, size, before, flipped(root), proof)


@pytest.fixture
def vectors():
    return json.loads(shared("vectors", "merkle.json").read_text())


def unhexed(parts):
    return [bytes.fromhex(part) for part in parts or ()]


def test_the_public_roots(vectors):
    leaves = unhexed(vectors["leaves"])

    assert list(map(merkle.leaf_hash, leaves)) == unhexed(vectors["leaf_hashes"])
    assert [merkle.root(size, lookup_of(leaves)) for size in range(9)] == unhexed(vectors["roots"])


def test_the_public_inclusion_proofs(vectors):
    def passes(case):
        leaf, root = unhexed([case["leaf_hash"], case["root"]])
        return merkle.verify_inclusion(leaf, case["index"], case["size"], unhexed(case["proof"]), root)

    assert {case["valid"] for case in vectors["inclusion"]} == {True, False}
    assert [case["name"] for case in vectors["inclusion"] if passes(case) != case["valid"]] == []


def test_the_public_consistency_proofs(vectors):
    def passes(case):
        roots = unhexed([case["root1"], case["root2"]])
        return merkle.verify_consistency(case["size1"], case["size2"], *roots, unhexed(case["proof"]))

    assert {case["valid"] for case in vectors["consistency"]} == {True, False}
    assert [case["name"] for case in vectors["consistency"] if passes(case) != case["valid"]] == []

"""RFC 9162 Merkle trees: growing one, making proofs from stored hashes, and checking proofs without them."""

from collections.abc import Callable, Iterable, Sequence
from hashlib import sha256
from typing import TypeAlias

HASH_BYTES = 32
EMPTY_ROOT = sha256().digest()

# A perfect subtree, as (its last leaf, its height). It is complete, and never changes, once that leaf is in.
Node: TypeAlias = tuple[int, int]
Lookup: TypeAlias = Callable[[Sequence[Node]], list[bytes]]


def leaf_hash(data: bytes) -> bytes:
    return sha256(b"\x00" + data).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


def split_hashes(joined: bytes) -> list[bytes]:
    return [joined[start : start + HASH_BYTES] for start in range(0, len(joined), HASH_BYTES)]


def _fold(hashes: Sequence[bytes]) -> bytes:
    if not hashes:
        return EMPTY_ROOT
    root = hashes[-1]
    for left in reversed(hashes[:-1]):
        root = node_hash(left, root)
    return root


class Frontier:
    """The roots of a tree's perfect subtrees, largest first: all that is needed to extend it."""

    def __init__(self, size: int = 0, hashes: Iterable[bytes] = ()) -> None:
        self.size = size
        self.hashes = list(hashes)

    def add(self, data: bytes) -> bytes:
        """Add a leaf. Returns its hash, followed by that of each subtree which it completes."""
        completed = top = sha256(b"\x00" + data).digest()
        carry = self.size
        while carry & 1:
            top = sha256(b"\x01" + self.hashes.pop() + top).digest()
            completed += top
            carry >>= 1
        self.hashes.append(top)
        self.size += 1
        return completed

    def root(self) -> bytes:
        return _fold(self.hashes)


def _nodes(start: int, end: int) -> list[Node]:
    nodes = []
    while start < end:
        height = (end - start).bit_length() - 1
        start += 1 << height
        nodes.append((start - 1, height))
    return nodes


def _hashes_of(spans: Sequence[tuple[int, int]], lookup: Lookup) -> list[bytes]:
    covers = [_nodes(*span) for span in spans]
    found = iter(lookup([node for cover in covers for node in cover]))
    return [_fold([next(found) for _ in cover]) for cover in covers]


def _middle(start: int, end: int) -> int:
    return start + (1 << ((end - start - 1).bit_length() - 1))


def _inclusion_spans(index: int, size: int) -> list[tuple[int, int]]:
    spans, start, end = [], 0, size
    while end - start > 1:
        middle = _middle(start, end)
        spans.append((middle, end) if index < middle else (start, middle))
        start, end = (start, middle) if index < middle else (middle, end)
    return spans[::-1]


def _consistency_spans(old: int, size: int) -> list[tuple[int, int]]:
    spans, start, end = [], 0, size
    while end != old:
        middle = _middle(start, end)
        spans.append((middle, end) if old <= middle else (start, middle))
        start, end = (start, middle) if old <= middle else (middle, end)
    if start:  # otherwise this subtree is the old root, which the verifier has
        spans.append((start, end))
    return spans[::-1]


def root(size: int, lookup: Lookup) -> bytes:
    return _hashes_of([(0, size)], lookup)[0]


def inclusion_proof(index: int, size: int, lookup: Lookup) -> list[bytes]:
    if not 0 <= index < size:
        raise ValueError(f"A tree of {size} leaves has no leaf {index}.")
    return _hashes_of(_inclusion_spans(index, size), lookup)


def consistency_proof(old: int, size: int, lookup: Lookup) -> list[bytes]:
    if not 0 < old <= size:
        raise ValueError(f"The old size must be from 1 to {size}.")
    return _hashes_of(_consistency_spans(old, size), lookup)


def verify_inclusion(leaf: bytes, index: int, size: int, proof: Sequence[bytes], root: bytes) -> bool:
    """`leaf` is the leaf's hash."""
    if not 0 <= index < size or any(len(part) != HASH_BYTES for part in (leaf, *proof)):
        return False
    spans = _inclusion_spans(index, size)
    if len(spans) != len(proof):
        return False
    for (start, _), sibling in zip(spans, proof, strict=True):
        leaf = node_hash(leaf, sibling) if start > index else node_hash(sibling, leaf)
    return leaf == root


def verify_consistency(old: int, size: int, old_root: bytes, root: bytes, proof: Sequence[bytes]) -> bool:
    if not 0 < old <= size or any(len(part) != HASH_BYTES for part in proof):
        return False
    spans = _consistency_spans(old, size)
    if len(spans) != len(proof):
        return False
    steps = list(zip(spans, proof, strict=True))
    before = after = steps.pop(0)[1] if spans and spans[0][1] == old else old_root
    for (start, _), sibling in steps:
        if start >= old:
            after = node_hash(after, sibling)
        else:
            before, after = node_hash(sibling, before), node_hash(sibling, after)
    return (before, after) == (old_root, root)

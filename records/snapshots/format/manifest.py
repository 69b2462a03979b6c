"""What a snapshot's signature vouches for: a checkpoint, the other files, and the entries that are erased."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from records.domain.errors import Corrupt
from records.proofs.signed_notes import Checkpoint
from records.snapshots.format.contract import CSV_FILE, JSON_FILE, README_FILE, SQLITE_FILE

EVENTS_FILE, CHECKPOINT_FILE, PACKAGE_FILE = "events.jsonl", "checkpoint", "datapackage.json"
DATA_FILES = (JSON_FILE, CSV_FILE, SQLITE_FILE)
FULL_FILES = (*DATA_FILES, EVENTS_FILE, CHECKPOINT_FILE, PACKAGE_FILE)

_START, _END = "```highvram-manifest\n", "```\n"
_NUMBER = "(?:0|[1-9][0-9]{0,18})"
_FILE = re.compile(rf"sha256 ([0-9a-f]{{64}}) ({_NUMBER}) (\S+)")
_ERASED = re.compile(rf"erased( {_NUMBER})++")


class Member(NamedTuple):
    sha256: str
    size: int


@dataclass(frozen=True)
class Manifest:
    checkpoint: Checkpoint
    members: Mapping[str, Member]
    erased: Sequence[int] = ()

    @property
    def is_full(self) -> bool:
        return EVENTS_FILE in self.members

    def text(self) -> str:
        lines = [f"sha256 {member.sha256} {member.size} {name}\n" for name, member in self.members.items()]
        if self.erased:
            lines.append(f"erased {' '.join(map(str, self.erased))}\n")
        return f"{_START}{self.checkpoint.text()}{''.join(lines)}{_END}"

    @classmethod
    def parse(cls, readme: str) -> "Manifest":
        """From the README's signed text. Only the last block counts, so no text before it can pose as one."""
        _, start, block = readme.rpartition(_START)
        if not start or not block.endswith(_END):
            raise Corrupt(f"{README_FILE} does not end with a manifest.")
        lines = block.removesuffix(_END).split("\n")[3:-1]
        erased = lines.pop().split()[1:] if lines and _ERASED.fullmatch(lines[-1]) else []
        files = [found for line in lines if (found := _FILE.fullmatch(line))]
        if len(files) != len(lines) or tuple(found[3] for found in files) not in (DATA_FILES, FULL_FILES):
            raise Corrupt(f"The manifest in {README_FILE} does not list the files of a snapshot.")
        members = {found[3]: Member(found[1], int(found[2])) for found in files}
        return cls(Checkpoint.parse(block), members, list(map(int, erased)))

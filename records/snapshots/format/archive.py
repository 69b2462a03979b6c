"""Reading a ZIP that nobody has vouched for yet. Nothing is unpacked by name, and every read is bounded."""

import io
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from records.domain.errors import Corrupt, TooLarge
from records.domain.values import shown

MAX_BYTES = 16 * 2**30  # unpacked; a full export of a million records takes well under half of this
MAX_LINE_BYTES = 64 * 2**20
_CHUNK = 2**20
_LOCAL_HEADER = struct.Struct("<26xHH")
_MAX_DESCRIPTOR_BYTES = 24
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, NotImplementedError, ValueError, OSError)


class _BoundedReader(io.BufferedReader):
    """zipfile reads a table of contents whole, at whatever size the file claims for it."""

    def read(self, size: int | None = -1) -> bytes:
        if size is not None and size > 2 * _CHUNK:
            raise TooLarge("The archive's table of contents is far too large for a snapshot.")
        return super().read(size)


class Archive:
    def __init__(self, file: IO[bytes], most_bytes: int = MAX_BYTES) -> None:
        self._file = file
        try:
            self._zip = zipfile.ZipFile(file)
        except _DAMAGE:
            raise Corrupt("This is not a ZIP file, or it is cut short.") from None
        self.members: dict[str, zipfile.ZipInfo] = {}
        for info in self._zip.infolist():
            name = info.orig_filename
            if self.members.setdefault(name, info) is not info:
                raise Corrupt(f"The member {shown(name)} is repeated.")
            # The other methods unpack a whole block at once, however large it turns out.
            if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or info.flag_bits & 1:
                raise Corrupt(f"The member {shown(name)} is encrypted, or packed in a way that we never use.")
        if (size := sum(info.file_size for info in self.members.values())) > most_bytes:
            raise TooLarge(
                f"The archive is too large: it would unpack to {size:,} bytes, and the limit is {most_bytes:,}."
            )

    def must_hide_nothing(self) -> None:
        """A tool that reads a ZIP from its start would find members that the table of contents leaves out."""
        end, slack = 0, 0
        for info in sorted(self.members.values(), key=lambda info: info.header_offset):
            if not 0 <= info.header_offset - end <= slack:
                raise Corrupt(f"There is extra data before the member {shown(info.orig_filename)}.")
            with self._reading(info.orig_filename):
                self._file.seek(info.header_offset)
                lengths = _LOCAL_HEADER.unpack(self._file.read(_LOCAL_HEADER.size))
            end = info.header_offset + _LOCAL_HEADER.size + sum(lengths) + info.compress_size
            slack = _MAX_DESCRIPTOR_BYTES if info.flag_bits & 8 else 0
        if not 0 <= self._zip.start_dir - end <= slack:
            raise Corrupt("There is extra data after the last member.")

    def size_of(self, name: str) -> int:
        if name not in self.members:
            raise Corrupt(f"The member {name} is missing.")
        return self.members[name].file_size

    @contextmanager
    def _reading(self, name: str) -> Iterator[None]:
        try:
            yield
        except _DAMAGE as error:
            raise Corrupt(f"The member {shown(name)} is damaged: {ascii(str(error))[1:-1]}") from None

    def chunks(self, name: str) -> Iterator[bytes]:
        """Never more than the size that the member declares: zipfile stops there, and checks the CRC."""
        self.size_of(name)
        with self._reading(name), self._zip.open(self.members[name]) as member:
            while chunk := member.read(_CHUNK):
                yield chunk

    def lines(self, name: str) -> Iterator[bytes]:
        """Each with its line feed, if it has one."""
        rest = b""
        for chunk in self.chunks(name):
            *whole, rest = (rest + chunk).split(b"\n")
            if len(rest) > MAX_LINE_BYTES:
                raise TooLarge(f"A line of {name} is longer than {MAX_LINE_BYTES // 2**20} MB.")
            yield from (line + b"\n" for line in whole)
        if rest:
            yield rest

    def text(self, name: str) -> str:
        """One of the small members."""
        if self.size_of(name) > 16 * _CHUNK:
            raise TooLarge(f"The member {name} is far too large for what it should hold.")
        with self._reading(name):
            return b"".join(self.chunks(name)).decode()


@contextmanager
def opened(path: Path, most_bytes: int = MAX_BYTES) -> Iterator[Archive]:
    with _BoundedReader(io.FileIO(path)) as file:
        yield Archive(file, most_bytes)

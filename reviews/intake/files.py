"""Any file that we read, told by its content, a source at a time."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO
from zipfile import ZipFile

from records.domain.errors import Invalid, Problem, TooLarge
from records.snapshots.format.contract import JSON_FILE
from reviews.domain.content import SubmittedSource
from reviews.intake import decoding, document, identities, jsonfiles
from reviews.intake.grouping import sources_of
from reviews.intake.limits import MAX_LINES, Budget
from reviews.intake.sheets import delimited, rows, workbook
from reviews.intake.skipped import SkippedRows
from reviews.intake.tools import output, parts

_TOOL_NAMES = ", ".join(dict.fromkeys(tool.name for tool in output.TOOLS))
_SHEET_NEEDS = "A sheet needs a header row with the columns metric, value and unit."
_UNKNOWN = f"This is not a submission document, or output that we read ({_TOOL_NAMES}). {_SHEET_NEEDS}"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


class _Reader:
    def __init__(self, file: IO[bytes], name: str, skipped: SkippedRows, *, bounded: bool) -> None:
        self.file, self.name, self.skipped, self.bounded = file, name, skipped, bounded
        self.problems: list[Problem] = []
        self.nothing_found = "The file holds no sources."

    def sources(self) -> Iterator[tuple[SubmittedSource, str]]:
        self.file.seek(0)
        if (magic := self.file.read(4)) == _OLD_EXCEL:
            raise Invalid(
                "This is an old or encrypted Excel file. Save it as xlsx or CSV.", code="unreadable"
            )
        if magic == b"PK\x03\x04":
            return self._from_zip()
        head = decoding.head_of(self.file)
        if jsonfiles.is_ours(head):
            return self._from_json(self.file)
        if self.bounded:
            self.file.seek(0)
            if max(map(self.file.read().count, (b"\n", b"\r"))) > MAX_LINES:
                raise TooLarge(
                    f"This has more than {MAX_LINES:,} lines. Send only the results, or send it in parts."
                )
        if not head.lstrip().startswith("{") and (header := delimited.header_in(head)):
            self.nothing_found = "The sheet has no observations under its header."
            return sources_of(rows.contents(delimited.rows_of(self.file, header), self._reports()))
        return self._from_tools(head)

    def _reports(self) -> rows.Reports:
        return rows.Reports(self.problems, self.skipped)

    def _from_json(self, file: IO[bytes]) -> Iterator[tuple[SubmittedSource, str]]:
        return jsonfiles.read(file, self.name, self.problems, Budget(bounded=self.bounded))

    def _from_zip(self) -> Iterator[tuple[SubmittedSource, str]]:
        with workbook.damage_refused():
            archive = ZipFile(self.file)
            if self.bounded:
                workbook.check_unpacked_size(archive)
            if JSON_FILE in archive.namelist():
                with archive.open(JSON_FILE) as member:
                    yield from self._from_json(member)
                return
        self.nothing_found = f"No sheet of this workbook has observations. {_SHEET_NEEDS}"
        sheets = workbook.sheets_of(self.file, bounded=self.bounded)
        yield from sources_of(
            row for title, sheet in sheets for row in rows.contents(sheet, self._reports(), title)
        )

    def _from_tools(self, head: str) -> Iterator[tuple[SubmittedSource, str]]:
        recognised = False
        with decoding.decoded(self.file) as text:
            for lines_before, part in parts.parts_of(text):
                source, skipped = output.read_output(part, bounded=self.bounded)
                for line, reason in skipped:
                    self.skipped.add(lines_before + line, reason)
                recognised = recognised or bool(source or skipped)
                if source:
                    yield source, f"line {lines_before + 1} "
        if recognised:
            self.nothing_found = "No measurement could be read from this output."
        elif not head.strip("\ufeff \t\r\n"):
            self.nothing_found = "The file is empty."
        elif jsonfiles.looks_like_json(head):
            yield from self._from_json(self.file)  # which says what is wrong with it
        else:
            self.nothing_found = _UNKNOWN


def valid_sources(
    file: IO[bytes], name: str, skipped: SkippedRows, *, bounded: bool, with_ids: bool
) -> Iterator[SubmittedSource]:
    """Sources with every key present. The refusal, which lists the problems, may follow some of them."""
    reader, budget, found = _Reader(file, name, skipped, bounded=bounded), Budget(bounded=bounded), False
    problems = reader.problems
    for source, pointer in reader.sources():
        if bounded:
            budget.spend(sum(len(profile["observations"]) for profile in source["profiles"]))
        if with_ids and not problems:
            identities.fill_ids(source, pointer, problems)
        if not problems:
            found = True
            yield source
        elif len(problems) >= document.MAX_PROBLEMS:
            break
    document.refuse_if(problems)
    if not found:
        named = [
            Problem(f"line {line}", reason) for line, reason in skipped.listed()[: document.MAX_PROBLEMS]
        ]
        raise Invalid(reader.nothing_found, code="unreadable", problems=named)


@contextmanager
def _seekable(file: IO[bytes]) -> Iterator[IO[bytes]]:
    if file.seekable():
        yield file
        return
    with tempfile.TemporaryFile() as spool:
        shutil.copyfileobj(file, spool)
        yield spool


def read_sources(file: IO[bytes], name: str, skipped: SkippedRows | None = None) -> Iterator[SubmittedSource]:
    """The operator's file, of any size: valid sources with all their ids."""
    with _seekable(file) as seekable:
        yield from valid_sources(seekable, name, skipped or SkippedRows(), bounded=False, with_ids=True)

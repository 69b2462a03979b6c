import json
import sys
from argparse import ArgumentParser
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import IO, Any

import orjson

from highvram.management.base import SiteCommand
from records.domain.values import counted
from reviews.intake import reading
from reviews.intake.limits import MAX_BYTES


def opened(name: str) -> AbstractContextManager[IO[bytes]]:
    return nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb")


class Command(SiteCommand):
    help = "Print the submission document for tool output, CSV, xlsx or JSON. Needs no site."

    def needs_site(self, options: Mapping[str, object]) -> bool:
        return False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", help="a file, or - for standard input")

    def handle(self, **options: Any) -> None:
        with opened(options["file"]) as file:
            found = reading.read(file.read(MAX_BYTES + 1), options["file"])
        for row in found.skipped:
            self.stderr.write(f"Skipped {row}")
        if bare := sum(source.keys().isdisjoint(("url", "output")) for source in found.document["sources"]):
            self.stderr.write(
                f"No url for {counted(bare, 'source')}: `load` takes that, but a submission needs one."
            )
        # In ASCII, so that no terminal's code page can spoil it on the way to a file.
        document = json.dumps(found.document, indent=2)
        self.stdout.write(document if len(document) < MAX_BYTES else orjson.dumps(found.document).decode())

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from highvram.management.base import SiteCommand
from records.snapshots import attachments


class Command(SiteCommand):
    help = "Attach a ZIP that an earlier system published to its snapshot number. It is served unchanged."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument("--snapshot", type=int, required=True, metavar="N")
        parser.add_argument("--identifier", required=True, help="the one that it was published under")

    def handle(self, **options: Any) -> None:
        with options["file"].open("rb") as file:
            row = attachments.attach(
                actor=None, number=options["snapshot"], identifier=options["identifier"], file=file
            )
        self.stdout.write(f"Attached {row.identifier} to Snapshot {row.number}; SHA-256 {row.sha256}.")

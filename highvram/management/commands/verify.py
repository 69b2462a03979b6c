from argparse import ArgumentParser
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from highvram.management.base import SiteCommand
from records.domain.errors import Invalid
from records.domain.values import counted
from records.log import integrity
from records.proofs.signed_notes import Verifier
from records.snapshots.format import archive, readme
from records.snapshots.format.verify import verify


def add_size_limit(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--max-mb",
        type=int,
        default=archive.MAX_BYTES // 2**20,
        metavar="MB",
        help="refuse a ZIP that would unpack to more (default: %(default)s)",
    )


class Command(SiteCommand):
    help = "Check a snapshot ZIP offline; or, with no file, this site's log, tree and projections."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, nargs="?", metavar="FILE")
        parser.add_argument("--key", help="the verifier key of the site that made FILE")
        add_size_limit(parser)

    def needs_site(self, options: Mapping[str, object]) -> bool:
        return options["file"] is None and options["key"] is None

    def handle(self, **options: Any) -> None:
        if self.needs_site(options):
            self.verify_site()
        elif options["file"] is None or options["key"] is None:
            raise Invalid("Give both FILE and --key. A site shows its key on its Snapshots page.")
        else:
            self.verify_file(options["file"], Verifier.parse(options["key"]), options["max_mb"] * 2**20)

    def verify_site(self) -> None:
        with self.progress() as progress:
            tree = integrity.verify(progress)
        self.stdout.write(
            f"The log and its projections are sound: {tree.size:,} entries, root {tree.root().hex()}."
        )

    def verify_file(self, path: Path, key: Verifier, most_bytes: int) -> None:
        with archive.opened(path, most_bytes) as opened, self.progress() as progress:
            verified = verify(opened, key, progress)
        header, manifest = verified.header, verified.manifest
        lines = [
            f"Verified: {readme.title(header)}, {header['identifier']}, signed by {key.name}.",
            f"{counted(header['observations'], 'observation')} from the first {header['log_size']:,} log entries; "
            "JSON, CSV and SQLite agree cell by cell.",
            "Replaying its events gives exactly these records, and the signed root."
            if manifest.is_full
            else "It holds no events; a full export also proves that the records follow from the log.",
        ]
        if manifest.erased:
            lines.append(
                f"The signed note names {counted(len(manifest.erased), 'event')} as erased by redaction."
            )
        self.stdout.write("\n".join(lines))

from argparse import ArgumentParser
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from highvram.management.base import SiteCommand
from highvram.operations import backups


class Command(SiteCommand):
    help = "Write the database, keys and files to one ZIP. Safe while the site is in use."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE")

    def needs_site(self, options: Mapping[str, object]) -> bool:
        return False  # it also takes a database that is yet to be upgraded

    def handle(self, **options: Any) -> None:
        with self.progress() as progress:
            manifest = backups.write(options["output"], progress)
        self.stdout.write(
            f"Wrote {options['output']}: {manifest['log_size']:,} entries, root {manifest['log_root']}.\n"
            "It holds the site's keys and accounts, so keep it private."
        )

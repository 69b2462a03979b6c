from argparse import ArgumentParser
from collections.abc import Mapping
from typing import Any

from django.conf import settings

from highvram import installation, starter
from highvram.management.base import SiteCommand


class Command(SiteCommand):
    help = "Create or upgrade the database and keys. Safe to repeat."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--starter", action="store_true", help="on an empty site, add the starter data")

    def needs_site(self, options: Mapping[str, object]) -> bool:
        return False

    def handle(self, **options: Any) -> None:
        installation.initialise()
        self.stdout.write(f"The site in {settings.HOME} is ready.")
        if options["starter"] and starter.install():
            self.stdout.write("Sealed the cited data as Snapshots 2 and 3, and queued the community reports.")
        elif options["starter"]:
            self.stdout.write("It already has data, so no starter data was added.")

from argparse import ArgumentParser
from typing import Any

from highvram.management.base import SiteCommand, user_named
from highvram.management.commands.parse import opened
from records.domain.values import counted
from records.log import signing
from reviews.intake.files import read_sources
from reviews.intake.skipped import SkippedRows
from reviews.services import loading


class Command(SiteCommand):
    help = "Queue, or publish, the sources in a file. All or nothing; loading a file again adds nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", help="whatever `parse` reads, or JSONL; - for standard input")
        parser.add_argument(
            "--publish", action="store_true", help="publish without review; the log records that"
        )
        parser.add_argument("--as", dest="name", help="the account whose work this is")

    def handle(self, **options: Any) -> None:
        submitter = user_named(options["name"]) if options["name"] else None
        load, name = loading.publish if options["publish"] else loading.queue, options["file"]
        signing.checkpoint()  # refuses a log that has been cut or rewritten
        skipped = SkippedRows()
        with opened(name) as file, self.progress() as bar:
            loaded = load(read_sources(file, name, skipped), submitter=submitter, progress=bar)
        signing.checkpoint()
        for row in skipped.listed():
            self.stderr.write(f"Skipped {row}")
        done = "Published {}" if options["publish"] else "Queued {}"
        added = counted(loaded.added, "new record" if options["publish"] else "new submission")
        read = f"{counted(loaded.observations, 'observation')} in {counted(loaded.sources, 'source')}"
        self.stdout.write(f"{done.format(added)}, from {read}.")

from highvram.management.base import SiteCommand
from records.log import integrity


class Command(SiteCommand):
    help = "Rebuild the projections, the tables that pages read, from the log."

    def handle(self, **options: object) -> None:
        with self.progress() as progress:
            size = integrity.rebuild(progress)
        self.stdout.write(f"Rebuilt the projections from {size:,} entries.")

from highvram.management.base import SiteCommand
from records.snapshots import sealing


class Command(SiteCommand):
    help = "Seal the next numbered snapshot."

    def handle(self, **options: object) -> None:
        with self.progress() as progress:
            snapshot = sealing.seal_now(progress=progress)
        self.stdout.write(
            f"Sealed {snapshot}, {snapshot.identifier}, from the first {snapshot.log_size} log entries."
        )

from highvram.management.base import SiteCommand
from records.log import signing


class Command(SiteCommand):
    help = "Print the key that verifies this site's snapshots and checkpoints."

    def handle(self, **options: object) -> None:
        self.stdout.write(str(signing.signer().verifier))

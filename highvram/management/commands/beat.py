from highvram.celery import app
from highvram.management.base import SiteCommand
from highvram.operations import background


class Command(SiteCommand):
    help = "Run the schedule. Needs REDIS_URL; one is enough, and a second does no harm."

    def handle(self, **options: object) -> None:
        background.must_have_broker()
        app.start(["--quiet", "beat"])

from highvram.celery import app
from highvram.management.base import SiteCommand
from highvram.operations import background


class Command(SiteCommand):
    help = "Run background jobs. Needs REDIS_URL; any number may run."

    def handle(self, **options: object) -> None:
        background.must_have_broker()
        app.start(["--quiet", "worker", "--without-mingle", "--without-gossip", "--without-heartbeat"])

import secrets
from collections.abc import Mapping
from typing import Any

import orjson
from django.conf import settings
from django.core.management import call_command
from django.db import transaction

from digest import publishing, queries
from highvram import server
from highvram.accounts import roles
from highvram.accounts.models import User
from highvram.management.commands import serve
from records.infra.files import write_secret


def _logins() -> dict[str, str]:
    """One account per role. The passwords are kept beside the keys, so that the next run can print them."""
    kept = settings.HOME / "keys" / "demo-logins.json"
    logins: dict[str, str] = orjson.loads(kept.read_bytes()) if kept.exists() else {}
    with transaction.atomic():
        for role in roles.PERMISSIONS:
            if not User.objects.filter(username__iexact=role).exists():
                logins[role] = secrets.token_urlsafe(12)
                roles.create_user(role, [role], password=logins[role], email=f"{role}@example.org")
        write_secret(kept, orjson.dumps(logins).decode())
    return logins


class Command(serve.Command):
    help = "Set up a site with the starter data, one account per role and a first digest, then serve it."

    def needs_site(self, options: Mapping[str, object]) -> bool:
        return False

    def handle(self, **options: Any) -> None:
        listener = server.listen(options["host"], options["port"])
        call_command("init", starter=True, stdout=self.stdout)
        if queries.latest() is None and (issue := publishing.publish_now()):
            self.stdout.write(f"Published {issue}.")
        logins = "\n".join(f"  {name:<12} {password}" for name, password in _logins().items())
        address = server.address(listener)
        self.stdout.write(
            f"\nHighVRAM is at {address}/ and its admin at {address}/admin/\n\nLogins:\n{logins}\n"
        )
        self.stdout.flush()
        server.serve(listener, workers=options["workers"])

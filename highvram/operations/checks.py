"""What `check --deploy` adds to Django's own checks."""

from django.conf import settings
from django.core import checks


@checks.register(checks.Tags.security, deploy=True)
def keys_are_private(**kwargs: object) -> list[checks.CheckMessage]:
    keys = (settings.SECRET_KEY_FILE, settings.SIGNING_KEY_FILE)
    return [
        checks.Warning(f"Other users can read {key}.", hint="Give it mode 600.", id="highvram.W001")
        for key in keys
        if key.exists() and key.stat().st_mode & 0o077
    ]

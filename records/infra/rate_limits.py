"""Rate limits. They are counted in the database, so they hold across processes and hosts."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from ipaddress import IPv6Address, ip_address

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac

from records.domain.errors import Throttled
from records.infra.cached_queries import cached_query
from records.models import Allowance


def client_address(request: HttpRequest) -> str:
    """Each trusted proxy adds the address that it saw; whatever comes before those, the client wrote."""
    forwarded = [
        part.strip() for part in request.headers.get("X-Forwarded-For", "").split(",") if part.strip()
    ]
    candidates = [str(request.META.get("REMOTE_ADDR", ""))]
    if 0 < settings.TRUSTED_PROXIES <= len(forwarded):
        candidates.insert(0, forwarded[-settings.TRUSTED_PROXIES])
    return next(filter(None, map(_subscriber, candidates)), candidates[-1])


def _subscriber(text: str) -> str | None:
    """The address without a port. An IPv6 subscriber has a whole /64, so that is what counts."""
    try:
        address = ip_address(re.sub(r"^\[(.*)\](?::\d+)?$|^([\d.]+):\d+$", r"\1\2", text))
    except ValueError:
        return None
    if isinstance(address, IPv6Address) and not address.is_loopback:
        return str(address.ipv4_mapped or IPv6Address(int(address) >> 64 << 64))
    return str(address)


@cached_query
def _allowances(key: str) -> QuerySet[Allowance]:
    return Allowance.objects.filter(key=key)


@dataclass(frozen=True)
class Limit:
    """`what` completes the sentence "Too many …"."""

    what: str
    most: int
    per: timedelta = timedelta(hours=1)

    def _key(self, client: str) -> str:
        return salted_hmac(self.what, client, algorithm="sha256").hexdigest()

    def _refuse_if_spent(self, allowance: Allowance, now: datetime) -> None:
        if allowance.expires_at > now and allowance.used >= self.most:
            wait = int((allowance.expires_at - now).total_seconds()) + 1
            when = "a minute" if wait <= 60 else f"{-(-wait // 60)} minutes"
            raise Throttled(f"Too many {self.what}. Try again in {when}.", retry_after=wait)

    def must_not_be_spent(self, client: str) -> None:
        """Refuse before costly work, without taking a lock. Only `spend` counts."""
        for allowance in _allowances(self._key(client)):
            self._refuse_if_spent(allowance, timezone.now())

    def spend(self, client: str) -> None:
        """Count one use by an account id or an address, or refuse it. Only a keyed hash of that is stored."""
        key, now = self._key(client), timezone.now()
        if Allowance.objects.filter(key=key, expires_at__gt=now, used__lt=self.most).update(
            used=F("used") + 1
        ):
            return
        with transaction.atomic():
            allowance, _ = Allowance.objects.select_for_update().get_or_create(
                key=key, defaults={"expires_at": now}
            )
            if allowance.expires_at <= now:
                allowance.used, allowance.expires_at = 0, now + self.per
            self._refuse_if_spent(allowance, now)
            allowance.used += 1
            allowance.save()


def delete_expired() -> None:
    Allowance.objects.filter(expires_at__lt=timezone.now()).delete()

"""Slowing down guessing and flooding. django-axes calls most of this, as the settings tell it to."""

from collections.abc import Mapping
from datetime import timedelta

from axes.backends import AxesStandaloneBackend
from axes.models import AccessAttempt
from django.conf import settings
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.crypto import salted_hmac

from highvram.accounts.models import User
from records.domain.errors import Throttled
from records.infra.rate_limits import Limit, client_address

CODES = Limit("codes tried", 10, timedelta(minutes=15))
ACCOUNT_MAILS = Limit("mails to this address", 20)
DOWNLOADS = Limit("downloads of your data", 30)


def count_signup(request: HttpRequest) -> None:
    Limit("sign-ups from your address", settings.SIGNUPS_PER_HOUR).spend(address(request))


def address(request: HttpRequest) -> str:
    """Never empty, as it is over a Unix socket: the libraries and PostgreSQL want an IP address."""
    return client_address(request) or "0.0.0.0"


def account_tried(request: HttpRequest, credentials: Mapping[str, object] | None) -> str:
    """The opaque id of the account. So its name and address, in any case, share a count and are not stored."""
    given = credentials or {}
    login = str(given.get("username") or given.get("email") or "")
    for match in (Q(username__iexact=login), Q(email__iexact=login) & ~Q(email="")):
        if found := User.objects.filter(match).values_list("pk", flat=True).first():
            return str(found)
    # Counted one by one, as accounts are, or the lock would tell which names exist.
    return salted_hmac("login", login.lower(), algorithm="sha256").hexdigest()


def clear_failures(user: User) -> None:
    AccessAttempt.objects.filter(username=str(user.pk)).delete()


def locked_out(request: HttpRequest, response: HttpResponse | None, credentials: object) -> HttpResponse:
    wait = int(settings.AXES_COOLOFF_TIME.total_seconds())
    refusal = Throttled(f"Too many failed sign-ins. Try again in {wait // 60} minutes.", retry_after=wait)
    locked = render(request, "refusal.html", {"refusal": refusal}, status=429)
    locked["Retry-After"] = str(wait)
    return locked


class LockoutBackend(AxesStandaloneBackend):
    def authenticate(self, request: HttpRequest | None, **credentials: object) -> None:
        # Code that checks a password with no request has no address to count.
        if request is not None:
            super().authenticate(request, **credentials)

"""Doing what a request asks once, however often it arrives: a double click, a reload, a script's retry."""

from collections.abc import Callable, Iterable
from datetime import timedelta
from hashlib import sha256
from http import HTTPStatus

import orjson
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils import timezone

from highvram.accounts.current_user import signed_in
from highvram.accounts.models import Reply, User
from records.domain.errors import Refusal
from records.infra.transactions import atomic_or_busy

KEPT_FOR = timedelta(days=1)
_KEPT_HEADERS = ("Content-Type", "Location")


class KeyReused(Refusal):
    code = "idempotency_key_reused"


def digest(parts: Iterable[bytes]) -> str:
    return sha256(b"".join(sha256(part).digest() for part in parts)).hexdigest()


def run(user: User, key: str, fingerprint: str, respond: Callable[[], HttpResponse]) -> HttpResponse:
    """The work and its reply commit together. A refusal is not kept, so the request can be tried again."""
    with atomic_or_busy():
        # A repeat that arrives meanwhile waits here, on the unique index, until the first has committed.
        reply, first = Reply.objects.get_or_create(user=user, key=key, defaults={"fingerprint": fingerprint})
        if not first:
            return _repeat(reply, fingerprint)
        response = respond()
        if response.status_code >= HTTPStatus.INTERNAL_SERVER_ERROR:
            transaction.set_rollback(True)
        elif _took_effect(response):
            reply.status, reply.body = response.status_code, response.content.decode()
            reply.headers = {name: response[name] for name in _KEPT_HEADERS if name in response}
            reply.save()
        else:
            reply.delete()
        return response


def _took_effect(response: HttpResponse) -> bool:
    # A page that answers a form with 200 is showing it again, with errors or a preview.
    is_page = response.get("Content-Type", "").startswith("text/html")
    return response.status_code < HTTPStatus.BAD_REQUEST and ("Location" in response or not is_page)


def _repeat(reply: Reply, fingerprint: str) -> HttpResponse:
    if reply.fingerprint != fingerprint:
        raise KeyReused("This Idempotency-Key has been used for another request. Send a new key.")
    headers = reply.headers | {"Idempotent-Replayed": "true"}
    if reply.status == HTTPStatus.FOUND:
        return HttpResponseRedirect(headers["Location"], headers=headers)
    return HttpResponse(reply.body, status=reply.status, headers=headers)


def form(request: HttpRequest, respond: Callable[[], HttpResponse]) -> HttpResponse:
    """Handle a signed-in user's form once. The same values from the same copy of it get the same redirect.

    Django masks the CSRF token afresh for each page, so it tells copies apart. A form that must stay one copy
    across reloads sends a field named `once` instead.
    """
    fields = dict(request.POST.lists())
    if fields.get("once"):
        fields.pop("csrfmiddlewaretoken", None)
    parts = [request.get_full_path().encode(), orjson.dumps(fields, option=orjson.OPT_SORT_KEYS)]
    for _, uploads in request.FILES.lists():
        for upload in uploads:
            parts += upload.chunks()
            upload.seek(0)
    key = digest(parts)
    return run(signed_in(request), key, key, respond)


def delete_expired() -> None:
    Reply.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()

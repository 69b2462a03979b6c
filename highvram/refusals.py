"""The middleware that turns refusals into responses. Settings name it by this path, so it stays here."""

import sys

from django.conf import settings
from django.contrib.sessions import middleware as sessions
from django.contrib.sessions.exceptions import SessionInterrupted
from django.core.exceptions import TooManyFieldsSent
from django.core.signals import got_request_exception
from django.db import OperationalError
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.deprecation import MiddlewareMixin

from highvram.http.errors import as_refusal, refusal_response, too_large
from highvram.operations.logs import REFUSAL
from records.domain.errors import Invalid


class RefusalMiddleware(MiddlewareMixin):
    """Shows a page for any refusal that a view, or a later middleware, lets through."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        # PostgreSQL cannot even be asked about text that holds NUL.
        if "\x00" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            return refusal_response(request, Invalid("An address cannot hold NUL."))
        length = str(request.META.get("CONTENT_LENGTH", ""))
        if length.isdecimal() and int(length) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            return refusal_response(request, too_large())
        if request.content_type == "application/x-www-form-urlencoded":
            try:
                request.POST  # noqa: B018  (or the CSRF check reads it, and Django answers a bare 400)
            except TooManyFieldsSent as error:
                return self.process_exception(request, error)
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        refusal = as_refusal(error)
        return refusal_response(request, refusal) if refusal else None

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        refusal = request.META.get(REFUSAL)
        return refusal_response(request, refusal) if refusal else response


@receiver(got_request_exception)
def _note_refusal(*, request: HttpRequest | None, **kwargs: object) -> None:
    """Django makes a 500 of whatever a middleware raises, and tells other middleware only through this."""
    if request is not None and (refusal := as_refusal(sys.exception())):
        request.META[REFUSAL] = refusal


class SessionMiddleware(sessions.SessionMiddleware):
    """Django takes any failure to save a session for a logout elsewhere, and answers 400."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        try:
            return super().process_response(request, response)
        except (SessionInterrupted, OperationalError) as error:
            update_error = error.__context__ if isinstance(error, SessionInterrupted) else None
            if refusal := as_refusal(update_error.__context__ if update_error else error):
                return refusal_response(request, refusal)
            raise

"""What happens to every request: it is given an id, counted and logged."""

import logging
import re
import secrets
import time
from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase

from highvram.operations import request_metrics
from highvram.operations.logs import REQUEST_ID, current_request

logger = logging.getLogger("highvram.requests")
LOOPBACK = ("127.0.0.1", "::1")
_GIVEN_ID = re.compile(r"[\w.-]{8,64}", re.ASCII)


class RequestLogMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        started, meta = time.perf_counter(), request.META
        given = meta.get("HTTP_X_REQUEST_ID", "")
        meta[REQUEST_ID] = given if _GIVEN_ID.fullmatch(given) else secrets.token_hex(8)
        if settings.SECURE_PROXY_SSL_HEADER and meta.get("REMOTE_ADDR") in LOOPBACK:
            # A local proxy that does not name the scheme would otherwise be redirected for ever.
            meta.setdefault(*settings.SECURE_PROXY_SSL_HEADER)
        token = current_request.set(request)
        try:
            response = self.get_response(request)
            _report(request, response.status_code, time.perf_counter() - started)
        finally:
            current_request.reset(token)
        response["X-Request-ID"] = meta[REQUEST_ID]
        return response


def _report(request: HttpRequest, status: int, seconds: float) -> None:
    request_metrics.observe(request.path, status, seconds)
    level = logging.INFO if status < 500 else logging.WARNING
    if logger.isEnabledFor(level):
        route = f"/{request.resolver_match.route}" if request.resolver_match else None
        fields = {"method": request.method, "route": route, "status": status, "ms": round(seconds * 1000, 1)}
        logger.log(level, "request", extra={"fields": fields})

"""How a refusal, or a database that is busy, becomes an HTTP response."""

import errno
import logging
import sqlite3
from http import HTTPStatus

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from records.domain.errors import Busy, Corrupt, Forbidden, Invalid, NotFound, Refusal, Throttled, TooLarge

logger = logging.getLogger("highvram.refusals")  # operators filter their logs by this name
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_STATUSES: dict[type[Refusal], int] = {
    Invalid: 400,
    Forbidden: 403,
    NotFound: 404,
    TooLarge: 413,
    Throttled: 429,
    Corrupt: 500,
    Busy: 503,
}


def status_of(refusal: Refusal) -> int:
    return next((status for kind, status in _STATUSES.items() if isinstance(refusal, kind)), 409)


def is_storage_error(error: BaseException) -> bool:
    # Django wraps its own database's errors, so a bare SQLite one is from a snapshot that is being written.
    disk_full = isinstance(error, OSError) and error.errno in _DISK_FULL
    from_bucket = type(error).__module__.startswith(("boto", "s3transfer"))  # by name: an optional extra
    return disk_full or from_bucket or isinstance(error, sqlite3.OperationalError)


def as_refusal(error: BaseException | None) -> Refusal | None:
    if isinstance(error, OperationalError | InterfaceError):
        logger.warning("The database failed: %s", error)
        return Busy("The database is busy or unavailable. Try again shortly.")
    if error and is_storage_error(error):
        logger.warning("File storage failed: %s", error)
        return Busy("File storage is full or unavailable. Try again shortly.")
    if isinstance(error, RequestDataTooBig):
        return too_large()
    if isinstance(error, TooManyFieldsSent | TooManyFilesSent):
        return TooLarge("The request has too many fields.")
    return error if isinstance(error, Refusal) else None


def too_large() -> TooLarge:
    return TooLarge(
        f"The request is too large: the most is {settings.DATA_UPLOAD_MAX_MEMORY_SIZE / 2**20:g} MB."
    )


def refusal_response(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    if request.path.startswith("/api/"):
        return problem_response(refusal)
    # Without the request, the page asks nothing of a database that has just failed.
    page = render_to_string(
        "refusal.html", {"refusal": refusal}, None if isinstance(refusal, Busy) else request
    )
    headers = {"Retry-After": str(refusal.retry_after)} if refusal.retry_after else {}
    return HttpResponse(page, status=status_of(refusal), headers=headers)


def problem_response(refusal: Refusal, status: int | None = None) -> HttpResponse:
    """An RFC 9457 document."""
    status = status or status_of(refusal)
    problem = {
        "type": "about:blank",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "code": refusal.code,
        "detail": refusal.message,
        "errors": [{"pointer": pointer, "detail": message} for pointer, message in refusal.problems],
    }
    headers = {"Retry-After": str(refusal.retry_after)} if refusal.retry_after else {}
    return JsonResponse(problem, status=status, content_type="application/problem+json", headers=headers)

"""`Idempotency-Key`, for every POST of the API that changes something."""

from collections.abc import Callable
from http import HTTPStatus

from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from drf_spectacular.utils import OpenApiParameter
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from highvram.accounts.models import User
from highvram.api.authentication import TokenAuthentication
from highvram.http import idempotency
from highvram.http.errors import as_refusal, problem_response
from records.domain.errors import Invalid, TooLarge

HEADER, MAX_KEY_LENGTH = "Idempotency-Key", 255
PARAMETER = OpenApiParameter(
    HEADER,
    str,
    OpenApiParameter.HEADER,
    description="Any text of your own. For a day, a repeat of the request gets the first result.",
)


def _client(request: HttpRequest) -> User | None:
    try:
        by_token = TokenAuthentication().authenticate(Request(request))
    except AuthenticationFailed:
        return None
    user = by_token[0] if by_token else request.user
    return user if isinstance(user, User) else None


def _has_key(request: HttpRequest) -> bool:
    return (
        request.method == "POST"
        and HEADER in request.headers
        and request.path.startswith("/api/")
        and request.path != reverse("api:parse")  # it writes nothing, and is too slow to hold a lock for
    )


class IdempotencyMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if not _has_key(request):
            return self.get_response(request)
        try:
            return self._respond_once(request)
        except idempotency.KeyReused as refusal:
            return problem_response(refusal, HTTPStatus.UNPROCESSABLE_ENTITY)
        except RequestDataTooBig:
            return problem_response(TooLarge("The request is too large."))
        except Exception as error:
            if refused := as_refusal(error):
                return problem_response(refused)
            raise

    def _respond_once(self, request: HttpRequest) -> HttpResponse:
        user = _client(request)
        if user is None:
            return self.get_response(request)  # the view says why that will not do
        key = request.headers[HEADER].strip().strip('"')  # the draft standard quotes it; most clients do not
        if not 0 < len(key) <= MAX_KEY_LENGTH:
            raise Invalid(f"An {HEADER} has 1 to {MAX_KEY_LENGTH} characters.")
        # The body is read before the transaction begins, so that a slow upload holds no lock.
        fingerprint = idempotency.digest([request.get_full_path().encode(), request.body])
        return idempotency.run(
            user, idempotency.digest([key.encode()]), fingerprint, lambda: self.get_response(request)
        )

"""Every API error is an RFC 9457 document."""

from collections.abc import Iterator

from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework.exceptions import APIException, ValidationError
from rest_framework.settings import api_settings

from highvram.http.errors import as_refusal, problem_response
from records.domain.errors import Invalid, NotFound, Problem, Refusal, TooLarge, pointer_to


def _problems(detail: object, pointer: str = "") -> Iterator[Problem]:
    if isinstance(detail, dict):
        for key, inner in detail.items():
            yield from _problems(
                inner, pointer if key == api_settings.NON_FIELD_ERRORS_KEY else pointer_to(pointer, key)
            )
    elif isinstance(detail, list):
        for place, inner in enumerate(detail):
            yield from _problems(inner, pointer if isinstance(inner, str) else pointer_to(pointer, place))
    else:
        yield Problem(pointer, str(detail))


def handle(error: Exception, context: dict[str, object]) -> HttpResponse | None:
    if isinstance(error, ValidationError):
        return problem_response(Invalid("The input is not valid.", problems=list(_problems(error.detail))))
    if isinstance(error, RequestDataTooBig):
        return problem_response(TooLarge("The request is too large."))
    if isinstance(error, APIException):
        response = problem_response(Refusal(str(error.detail), code=error.default_code), error.status_code)
        if header := getattr(error, "auth_header", None):
            response["WWW-Authenticate"] = header
        if wait := getattr(error, "wait", None):
            response["Retry-After"] = str(int(wait))
        return response
    refusal = as_refusal(error)
    return problem_response(refusal) if refusal else None


@csrf_exempt
def no_such_route(request: HttpRequest) -> HttpResponse:
    return problem_response(NotFound("The API has no such route. They are listed at /api/v1/schema/."))

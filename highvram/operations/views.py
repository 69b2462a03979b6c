from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from highvram.http.errors import problem_response
from highvram.operations import health
from highvram.operations.metrics import SiteMetrics
from highvram.operations.requests import LOOPBACK
from records.domain.errors import Forbidden, Invalid


@require_safe
@never_cache
def alive(request: HttpRequest) -> HttpResponse:
    """Asks nothing of the database: restarting this process would not fix that."""
    return JsonResponse({"status": "ok"})


@require_safe
@never_cache
def ready(request: HttpRequest) -> HttpResponse:
    asked = {name for names in request.GET.getlist("only") for name in names.split(",")}
    if asked - health.CHECKS.keys():
        return problem_response(Invalid(f"The checks are {', '.join(health.CHECKS)}."))
    checks = health.report(name for name in health.CHECKS if name in asked or not asked)
    passed = set(checks.values()) == {health.OK}
    return JsonResponse(
        {"status": "ok" if passed else "failing", "checks": checks}, status=200 if passed else 503
    )


def _may_scrape(request: HttpRequest) -> bool:
    if settings.METRICS_TOKEN:
        return constant_time_compare(
            request.headers.get("Authorization", ""), f"Bearer {settings.METRICS_TOKEN}"
        )
    return request.META.get("REMOTE_ADDR") in LOOPBACK and "X-Forwarded-For" not in request.headers


@require_safe
@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    if not _may_scrape(request):
        return problem_response(Forbidden("Metrics need the bearer token in HIGHVRAM_METRICS_TOKEN."))
    return HttpResponse(generate_latest(SiteMetrics()), content_type=CONTENT_TYPE_PLAIN_0_0_4)

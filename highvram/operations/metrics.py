"""Prometheus metrics. All but the request times are read from the database, so any host gives the same."""

from collections.abc import Iterator

from django.utils import timezone
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from highvram.operations import health, request_metrics
from highvram.operations.models import Routine
from records.infra import jobs
from records.log import store
from records.models import Job
from reviews.models import Item


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"highvram_{name}", meaning, value)


def _gauges(name: str, meaning: str, label: str, values: dict[str, int]) -> Metric:
    family = GaugeMetricFamily(f"highvram_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


def _from_database() -> Iterator[Metric]:
    yield _gauge("log_entries", "The size of the log.", store.size())
    yield _gauge(
        "items_pending", "Items that wait for a moderator.", Item.objects.filter(status="pending").count()
    )
    states = {
        "due": jobs.due().count(),
        "running": Job.objects.filter(lease__isnull=False, due_at__gt=timezone.now()).count(),
        "retrying": Job.objects.filter(lease=None, failed_at=None, attempts__gt=0).count(),
        "failed": Job.objects.exclude(failed_at=None).count(),
    }
    yield _gauges("jobs", "Background jobs.", "state", states)
    yield _gauge("oldest_job_wait_seconds", "How long the oldest due job has waited.", health.longest_wait())
    for routine in Routine.objects.all():
        if routine.finished_at:
            yield _gauge(
                f"{routine.name}_timestamp_seconds", "When it last ran.", routine.finished_at.timestamp()
            )
            if routine.name == Routine.Name.VERIFY:
                yield _gauge("verify_sound", "1 if the last verify found nothing wrong.", routine.sound)


class SiteMetrics(Collector):
    def collect(self) -> Iterator[Metric]:
        passed = {name: int(result == health.OK) for name, result in health.report().items()}
        yield _gauges("ready", "1 if a readiness check passes.", "check", passed)
        yield from request_metrics.collect()
        if passed["database"]:
            yield from _from_database()

"""The processes that do background work: Celery's worker and beat, apart or inside the web server."""

import logging
import threading
import time
from typing import Any

from celery import current_app, signals
from celery.beat import EmbeddedService
from django.conf import settings
from django.db import DatabaseError, connection

from highvram.installation import must_be_ready
from records.domain.errors import NotAllowed, Refusal
from records.infra import jobs

logger = logging.getLogger(__name__)
SWEEP_SECONDS = 5
GRACE_SECONDS = 20


def must_have_broker() -> None:
    if not settings.REDIS_URL:
        raise NotAllowed(
            "REDIS_URL is not set. Without it, `highvram serve` runs the worker and the schedule."
        )


def prepare(worker: Any) -> None:
    """What a worker process needs, whichever command started it."""
    try:
        must_have_broker()
        must_be_ready()
    except (Refusal, DatabaseError) as error:
        raise SystemExit(str(error)) from None  # Celery would log any other exception, and go on
    connection.close()
    signals.worker_shutting_down.connect(_stop_taking_jobs)
    signals.worker_shutdown.connect(_wait_for_jobs)
    if "prefork" not in worker.pool_cls.__module__:  # a thread's connection must not cross a fork
        threading.Thread(target=_sweep, daemon=True).start()


def _stop_taking_jobs(**kwargs: object) -> None:
    jobs.stop()


def _wait_for_jobs(**kwargs: object) -> None:
    jobs.stop(GRACE_SECONDS)


def _sweep() -> None:
    """Jobs are rows, so they need not wait for Redis or beat to come back."""
    while True:
        try:
            with jobs.skipping_when_busy("The sweep"):
                jobs.run_due()
        except Exception:
            logger.exception("The sweep failed")
        connection.close()
        time.sleep(SWEEP_SECONDS)


def start_embedded() -> list[Any]:
    """The worker and beat as threads of this process, on Celery's in-memory broker."""
    worker = current_app.WorkController(pool_cls=settings.CELERY_WORKER_POOL)
    threads: list[Any] = [
        threading.Thread(target=worker.start, daemon=True),
        EmbeddedService(current_app, thread=True, scheduler_cls=settings.CELERY_BEAT_SCHEDULER),
    ]
    for thread in threads:
        thread.start()
    return threads

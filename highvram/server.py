"""The web server: gunicorn, with one more supervised process for background work when there is no Redis."""

import os
import socket
import sys
import threading
import time
from wsgiref.types import WSGIApplication

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connections
from django.db.backends.signals import connection_created
from django.urls import get_resolver
from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter
from gunicorn.config import Config
from gunicorn.glogging import Logger

from highvram.http.request_bodies import with_whole_bodies
from highvram.http.worker import THREADS, WebWorker
from highvram.operations import background, logs, request_metrics
from records.domain.errors import Invalid
from records.infra import jobs
from records.infra.db import sql

MAX_WORKERS = 64
# Each thread has a connection, and SQLite empties a connection's cache whenever another has written.
_PAGE_CACHE_MEGABYTES = 4


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise Invalid(f"Cannot listen on {host}:{port}: {error}. Choose another with --port.") from None
    if not os.environ.get("HIGHVRAM_BASE_URL"):
        settings.BASE_URL = address(listener)
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return (
        f"http://{'127.0.0.1' if host in ('0.0.0.0', '::') else f'[{host}]' if ':' in host else host}:{port}"
    )


class Worker(WebWorker):
    """Answers requests, unless it is the one process that runs Celery's worker and beat."""

    background = False

    def run(self) -> None:
        if not self.background:
            # A writer gives up the GIL at each query. Waiting Python's usual 5 ms a thread to get it back,
            # it would hold the log for seconds on a busy server.
            sys.setswitchinterval(0.0005)
            connection_created.connect(lambda **_: sql.set_page_cache(_PAGE_CACHE_MEGABYTES), weak=False)
            super().run()
            return
        for listener in self.sockets:
            listener.close()
        threads = background.start_embedded()
        try:
            while self.alive and self.ppid == os.getppid() and all(thread.is_alive() for thread in threads):
                self.notify()
                time.sleep(0.2)
            jobs.stop(background.GRACE_SECONDS - 1)
        finally:
            # Work is a row with a lease, so whatever is cut short here is taken up again.
            os._exit(0)


def _assign_role(arbiter: Arbiter, worker: Worker) -> None:
    # After SIGHUP the workers of the earlier configuration are still here, but about to go.
    staying = [other for other in arbiter.WORKERS.values() if other.cfg is worker.cfg]
    worker.background = not settings.REDIS_URL and not any(other.background for other in staying)


class _Logger(Logger):  # type: ignore[misc]
    def setup(self, cfg: Config) -> None:
        super().setup(cfg)
        for handler in self.error_log.handlers:
            handler.setFormatter(logs.JsonFormatter())


class _Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, options: dict[str, object]) -> None:
        self.options = options
        super().__init__()

    def load_config(self) -> None:
        for key, value in self.options.items():
            self.cfg.set(key, value)

    def load(self) -> WSGIApplication:
        application = with_whole_bodies(get_wsgi_application())
        get_resolver().reverse_dict  # noqa: B018  (import every view once, before the fork)
        return application


def serve(listener: socket.socket, *, workers: int) -> None:
    # Neither a connection nor a thread at work may cross a fork.
    connections.close_all()
    for thread in threading.enumerate():
        if not thread.daemon and thread is not threading.current_thread():
            thread.join()
    options = {
        "bind": f"fd://{listener.detach()}",
        "workers": min(max(workers, 1), MAX_WORKERS) + (0 if settings.REDIS_URL else 1),
        "worker_class": "highvram.server.Worker",
        "threads": THREADS,
        "preload_app": True,
        "on_starting": lambda arbiter: request_metrics.start_sharing(),
        "on_exit": lambda arbiter: request_metrics.stop_sharing(),
        "pre_fork": _assign_role,
        "child_exit": lambda arbiter, worker: worker.forget(),
        "graceful_timeout": background.GRACE_SECONDS,
        "logger_class": _Logger,
        "forwarded_allow_ips": "",  # Django's settings decide what a proxy is believed about
        "limit_request_line": 8190,
        "loglevel": "warning",
        "control_socket_disable": True,
    }
    _Server(options).run()

"""The Celery application, for `highvram worker` and `highvram beat` and for `celery -A highvram` alike."""

import os
import sys
from typing import Any

from celery import Celery, signals

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "highvram.settings")

_path = list(sys.path)
app = Celery("highvram")
# Celery puts the working directory first, where a stray `digest.py` would replace part of the product.
sys.path.sort(key=lambda folder: folder not in _path)
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()


@signals.setup_logging.connect
def _keep_our_logging(**kwargs: object) -> None:
    """Celery leaves logging alone if this signal has a receiver."""


@signals.celeryd_after_setup.connect
def _prepare_worker(*, instance: Any, **kwargs: object) -> None:
    from highvram.operations import background

    background.prepare(instance)

import gc

import records  # noqa: F401  (installs the hook for old import paths)
from highvram.celery import app as celery_app

# Bulk work holds thousands of small dicts, and by default a tenth of its time goes on searching them for cycles.
gc.set_threshold(50_000)

__all__ = ["celery_app"]

from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate


def _guard_tables(*, using: str, **kwargs: Any) -> None:
    from records.log import triggers
    from reviews.models import APPEND_ONLY

    triggers.install({model._meta.db_table: triggers.APPEND_ONLY for model in APPEND_ONLY}, using=using)


class ReviewsConfig(AppConfig):
    name = "reviews"

    def ready(self) -> None:
        post_migrate.connect(_guard_tables, sender=self)

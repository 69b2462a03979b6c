from django.apps import AppConfig
from django.db import connections
from django.db.backends.signals import connection_created
from django.db.models.signals import post_delete, post_migrate, post_save
from django.utils.module_loading import autodiscover_modules

from records.infra.db import write_queue


def _prepare_log(*, using: str, **kwargs: object) -> None:
    from records.infra.db import sql
    from records.log import triggers
    from records.models import LogHead

    triggers.install(triggers.LOG_TABLES, using=using)
    sql.keep_documents_inline()
    if LogHead._meta.db_table in connections[using].introspection.table_names():
        LogHead.objects.using(using).get_or_create()


def _invalidate_caches(**kwargs: object) -> None:
    from records.log import store

    store.new_cache_epoch()


class RecordsConfig(AppConfig):
    name = "records"

    def ready(self) -> None:
        connection_created.connect(write_queue.install)
        post_migrate.connect(_prepare_log, sender=self)
        for model in ("records.Hardware", "records.KnownModel"):
            post_save.connect(_invalidate_caches, sender=model)
            post_delete.connect(_invalidate_caches, sender=model)
        autodiscover_modules("tasks")  # registers every app's job handlers

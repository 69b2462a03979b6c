"""The catalogue as moderators keep it in the database."""

from typing import Any

from django.conf import settings
from django.db import transaction
from simple_history.utils import bulk_create_with_history

from records.domain.catalogue.checklist import full_path, shipped
from records.domain.labels import Standard
from records.domain.names import Catalogue, Edition
from records.log import store
from records.models.catalogue import Hardware, KnownModel, WantedHardware, WantedPair


def catalogue() -> Catalogue:
    editions = (
        Edition(
            name=row.name,
            family=row.family,
            aliases=tuple(row.aliases),
            memory_gb=tuple(row.memory_gb),
            unified_memory=row.unified_memory,
            bandwidth_gb_s=row.bandwidth_gb_s,
        )
        for row in Hardware.objects.all()
    )
    return Catalogue(editions, dict(KnownModel.objects.values_list("name", "aliases")))


def standard() -> Standard:
    return Standard(catalogue(), settings.REPRODUCTION_BAND_PERCENT)


def seed() -> None:
    """Fill each list that has never had an entry, so that what moderators delete stays deleted."""
    wanted = shipped("evidence-wanted.json")
    lists: dict[Any, list[Any]] = {
        Hardware: [row | {"note": row["note"] or ""} for row in shipped("hardware.json")["hardware"]],
        KnownModel: [
            {"name": name, "aliases": aliases} for name, aliases in shipped("models.json")["models"].items()
        ],
        WantedHardware: [{"name": name} for name in wanted["hardware"]],
        WantedPair: [pair | {"requires": list(map(full_path, pair["requires"]))} for pair in wanted["pairs"]],
    }
    for model, rows in lists.items():
        with transaction.atomic():
            if not model.history.exists():
                bulk_create_with_history([model(**row) for row in rows], model)
                store.new_edition()

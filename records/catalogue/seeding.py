"""The catalogue and the wanted list that a new site starts with."""

from typing import Any

from django.db import transaction
from simple_history.utils import bulk_create_with_history

from records.domain.catalogue.checklist import full_path, shipped
from records.log import store
from records.models.catalogue import Hardware, KnownModel, WantedHardware, WantedPair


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
                store.new_cache_epoch()

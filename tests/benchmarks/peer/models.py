"""A plain model: one column for each column of a snapshot, indexed as HighVRAM's records are."""

from django.db import models
from simple_history.models import HistoricalRecords

from records.snapshots.format.contract import COLUMNS

FACETS = ("hardware_name", "model_name", "runtime_name", "metric", "label", "profile_tags")
_TYPES = {"integer": models.IntegerField, "boolean": models.BooleanField, "number": models.FloatField}
_INDEXES = [
    ["source_key"],
    ["source_url"],
    ["hardware_name", "id"],
    ["model_name", "id"],
    ["label", "id"],
    ["metric", "id"],
    ["runtime_name", "id"],
    ["profile_tags", "id"],
    ["hardware_name", "source_key"],
    ["model_name", "source_key"],
    ["value_number"],
    ["hardware_name", "model_name", "value_number"],
]


def _model(name, **members):
    members |= {column.name: _TYPES.get(column.type, models.TextField)(null=True) for column in COLUMNS}
    members |= {"id": models.TextField(primary_key=True), "__module__": __name__}
    members["Meta"] = type("Meta", (), {"indexes": [models.Index(fields=fields) for fields in _INDEXES]})
    return type(name, (models.Model,), members)


Observation = _model("Observation", history=HistoricalRecords())
Projected = _model("Projected")

"""The other tools' side of each comparison. They validate nothing and hash nothing."""

import os
import subprocess
import sys
import tempfile
import zipfile
from itertools import chain, islice
from pathlib import Path

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.benchmarks.peer.settings"
django.setup()

import orjson
import sqlite_utils
from django.core.management import call_command
from django.db import connection, transaction
from django.db.models import Count
from eventsourcing.application import Application
from eventsourcing.domain import Aggregate
from eventsourcing.system import NotificationLogReader
from simple_history.utils import bulk_create_with_history

from records.snapshots.format.contract import COLUMN_NAMES
from tests.benchmarks import measuring
from tests.benchmarks.peer.models import FACETS, Observation, Projected

BATCH = 1000
_KNOWN = set(COLUMN_NAMES)


def _cells(prefix, given):
    cells = {}
    for key, value in given.items():
        if prefix + key in _KNOWN:
            cells[prefix + key] = orjson.dumps(value).decode() if isinstance(value, list | dict) else value
        elif isinstance(value, dict):
            cells |= _cells(f"{prefix}{key}_" if "unit" in value else f"{key}_", value)
    return cells


def _rows(file):
    with Path(file).open("rb") as lines:
        for source in map(orjson.loads, lines):
            shared = _cells("source_", source) | {"revision": 1, "label": "unreviewed", "status": "active"}
            for profile in source["profiles"]:
                setup = shared | _cells("profile_", profile)
                for observation in profile["observations"]:
                    yield setup | observation | {"value_number": float(observation["value"])}


def _batches(things):
    while batch := list(islice(things, BATCH)):
        yield batch


def load(file):
    with transaction.atomic():
        for batch in _batches(_rows(file)):
            bulk_create_with_history([Observation(**row) for row in batch], Observation, batch_size=BATCH)


def append(count, skip):
    names = list(Observation.objects.order_by("id").values_list("id", flat=True)[int(skip) :][: int(count)])

    def timed():
        for name in names:
            with transaction.atomic():  # or the row and its history would be two commits
                observation = Observation.objects.get(pk=name)
                observation.label = "source-checked"
                observation.save()

    return timed


class Published(Aggregate):
    def __init__(self, row):
        self.row = row


class _Observations(Application):
    log_section_size = BATCH


def _application():
    database = connection.settings_dict
    if connection.vendor == "sqlite":
        events = Path(database["NAME"]).with_name("events.sqlite3")
        return _Observations({"PERSISTENCE_MODULE": "eventsourcing.sqlite", "SQLITE_DBNAME": str(events)})
    keys = {"DBNAME": "NAME", "HOST": "HOST", "PORT": "PORT", "USER": "USER"}
    options = {f"POSTGRES_{theirs}": str(database[ours]) for theirs, ours in keys.items()}
    return _Observations(
        {"PERSISTENCE_MODULE": "eventsourcing.postgres", "POSTGRES_PASSWORD": "unused", **options}
    )


def record_events(file):
    application = _application()
    for batch in _batches(_rows(file)):
        application.save(*map(Published, batch))


def rebuild():
    application = _application()
    sections = NotificationLogReader(application.notification_log, section_size=BATCH).select(start=1)
    with transaction.atomic():
        Projected.objects.all().delete()
        for batch in _batches(map(application.mapper.to_domain_event, chain.from_iterable(sections))):
            Projected.objects.bulk_create([Projected(**event.row) for event in batch])
    application.close()


def past_counts(size):
    then = Observation.history.as_of(Observation.history.get(history_id=size).history_date).order_by()
    return lambda: [list(then.values_list(facet).annotate(count=Count("*"))) for facet in FACETS]


def export(file):
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        copy = Path(folder, "observations.sqlite")
        database = sqlite_utils.Database(copy)
        if connection.vendor == "sqlite":
            database.attach("site", connection.settings_dict["NAME"])
            database.execute("CREATE TABLE observations AS SELECT * FROM site.peer_observation ORDER BY id")
        else:
            database["observations"].insert_all(
                Observation.objects.order_by("id").values().iterator(), pk="id"
            )
        database.close()
        for name, options in (("observations.json", []), ("observations.csv", ["--csv"])):
            with Path(folder, name).open("wb") as output:
                command = [sys.executable, "-m", "sqlite_utils", "rows", copy, "observations", *options]
                subprocess.run(command, stdout=output, check=True)
        for path in Path(folder).iterdir():
            archive.write(path, path.name)


def init():
    call_command("migrate", run_syncdb=True, verbosity=0)


def analyze():
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")


if __name__ == "__main__":
    works = (init, load, analyze, append, record_events, rebuild, past_counts, export)
    measuring.main({work.__name__: work for work in works})

"""Loads and rebuilds that span many batches, with the database writing behind."""

import pytest
from django.db import IntegrityError, connection, transaction

from records import queries
from records.domain.errors import Corrupt, NotAllowed
from records.infra import batching
from records.infra.db import backlog, inserts, sql
from records.log import integrity, store
from records.models import FacetValue, LogEntry, Revision
from records.projections import rows
from reviews.services import loading
from tests.support.builders import a_source, correct, publish, read


@pytest.fixture(autouse=True)
def _small_batches(db, monkeypatch):
    monkeypatch.setattr(batching, "BATCH", 25)
    monkeypatch.setattr(batching, "READ_BATCH", 50)
    monkeypatch.setattr(inserts, "_AT_ONCE", 10)
    monkeypatch.setattr(rows, "_MAX_HELD", 60)


def many(count=160):
    return [
        a_source(f"row{number}", changes={"profile.tags": [f"tag{number % 3}"]}) for number in range(count)
    ]


def indexes():
    with connection.cursor() as cursor:
        return connection.introspection.get_constraints(cursor, "record_revision")


def test_a_large_load_and_its_rebuild_leave_sound_projections_and_every_index(contributor, moderator):
    before = indexes()
    publish("earlier")

    assert loading.publish(read(*many())).added == 160
    correct(contributor, moderator, "earlier", {"value": "99"})
    integrity.verify()
    rows = list(Revision.objects.order_by("since").values())
    assert integrity.rebuild() == store.size()

    integrity.verify()
    assert list(Revision.objects.order_by("since").values()) == rows
    assert queries.totals(queries.Filters(tag="tag1")) == (53, 53)
    assert indexes() == before


@pytest.mark.parametrize("reused", ["row3", "row159"])
def test_an_id_reused_many_batches_later_undoes_the_whole_load(reused):
    before = indexes()

    with pytest.raises(NotAllowed, match=reused):
        loading.publish(read(*many(), a_source(reused, value="1")))

    assert (store.size(), LogEntry.objects.count(), Revision.objects.count()) == (0, 0, 0)
    assert indexes() == before


def test_a_read_sees_the_writes_before_it():
    with store.writing(), backlog.writing_behind():
        inserts.insert(
            inserts.Table("record_value", {"facet": "text", "value": "text", "records": "int8"}),
            [("a", "b", 1)],
        )
        assert FacetValue.objects.count() == 1
        sql.execute("UPDATE record_value SET records = 2")
        assert sql.select("SELECT records FROM record_value") == [(2,)]


def test_nothing_runs_after_a_write_that_failed():
    ran = []

    def fail_then_write():
        with transaction.atomic(), backlog.writing_behind():
            sql.execute("INSERT INTO record_value (facet) VALUES ('incomplete')")
            backlog.current.get().add(lambda: ran.append("the next statement"))

    with pytest.raises(IntegrityError):
        fail_then_write()

    assert ran == []


def test_a_rebuild_names_a_missing_body_that_a_later_batch_builds_on(contributor, moderator):
    loading.publish(read(*many(60)))
    correct(contributor, moderator, "row2", {"value": "99"})
    sql.execute("DELETE FROM log_body WHERE position = 2")

    with pytest.raises(Corrupt, match=r"body of entry 2 \(row2\) is missing"):
        integrity.rebuild()

    assert queries.record("row2").get("value") == "99"

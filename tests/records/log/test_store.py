"""The stored log: what the database refuses, what a moment means, and what a load does."""

from datetime import timedelta

import pytest
import time_machine
from django.db import DatabaseError, connection, transaction
from django.utils import timezone

from records import queries
from records.domain.errors import Corrupt, Invalid, NotAllowed
from records.domain.events import UPCASTS, Retracted, from_body
from records.log import integrity, store
from records.models import Combination, Revision, SourceWord
from records.queries.as_of import size_as_of
from reviews.models import Decision, Item, RawOutput
from reviews.services import loading
from tests.support.builders import a_source, correct, label, publish, read

pytestmark = pytest.mark.django_db


def test_the_database_itself_refuses_to_rewrite_entries_and_decisions():
    publish()
    on_sqlite = connection.vendor == "sqlite"
    with connection.cursor() as cursor:
        if not on_sqlite:
            cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")
        for table, column in (("log_entry", "kind"), ("reviews_decision", "action")):
            wholesale = (
                f"INSERT OR REPLACE INTO {table} SELECT * FROM {table}"
                if on_sqlite
                else f"TRUNCATE {table} CASCADE"
            )
            for statement in (f"UPDATE {table} SET {column} = 'x'", f"DELETE FROM {table}", wholesale):
                with pytest.raises(DatabaseError, match="append-only"), transaction.atomic():
                    cursor.execute(statement)


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        (lambda: Revision.objects.filter(revision=2).update(label="reproduced"), "one, revision 2"),
        (lambda: Revision.objects.filter(revision=1).update(until=None), "one, revision 1"),
        (lambda: Revision.objects.all().delete(), "one, revision 1"),
        (lambda: Combination.objects.update(records=5), "counts records"),
        (lambda: SourceWord.objects.filter(word="llama").delete(), "counts records"),
    ],
)
def test_a_projection_edited_by_hand_is_named_and_mended(moderator, damage, named):
    publish("one")
    record = label(moderator, "one")
    damage()

    with pytest.raises(Corrupt, match=named):
        integrity.verify()
    integrity.rebuild()

    integrity.verify()
    assert queries.record("one") == record


def test_a_body_missing_without_a_redaction_fails_verification_and_stops_a_rebuild():
    publish("one")
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM log_body")

    for check in (integrity.verify, integrity.rebuild):
        with pytest.raises(Corrupt, match=r"body of entry 0 \(one\) is missing"):
            check()
    assert queries.record("one").get("value") == "100.0"


def test_a_moment_keeps_its_log_size_even_when_the_clock_goes_back():
    start = timezone.now()
    with time_machine.travel(start, tick=False) as clock:
        publish()
        clock.move_to(start + timedelta(hours=1))
        asked = timezone.now()
        assert store.size_at(asked) == 1
        clock.move_to(start - timedelta(hours=1))
        publish()
        clock.move_to(start + timedelta(hours=2))

        assert [store.size_at(at) for at in (start - timedelta(seconds=1), start, asked, timezone.now())] == [
            0,
            1,
            1,
            2,
        ]


def test_a_bare_date_is_its_end_in_utc_and_the_future_is_refused():
    with time_machine.travel("2027-01-01T23:59:59Z", tick=False) as clock:
        publish()
        clock.shift(2)
        publish()

        asked = ("0001-01-01", "2026-12-31", "2027-01-01", "2027-01-02T00:59:59+01:00", "2027-01-02")
        assert [size_as_of(text) for text in asked] == [0, 0, 1, 1, 2]
        for text in ("2027-01-03", "2027-01-02T00:01Z", "last week", "2027-02-30"):
            with pytest.raises(Invalid):
                size_as_of(text)


def test_an_old_event_is_upcast_and_a_newer_one_refused(monkeypatch):
    with pytest.raises(Corrupt, match="newer release"):
        from_body("record.retracted", 2, {"reason": "x"})
    monkeypatch.setattr(Retracted, "version", 2)
    monkeypatch.setitem(UPCASTS, ("record.retracted", 1), lambda body: {"reason": body["why"]})

    assert from_body("record.retracted", 1, {"why": "x"}) == Retracted(reason="x")


def without_ids(name, **options):
    return a_source(name, key=None, changes={"id": None}, **options)


@pytest.mark.parametrize("load", [loading.publish, loading.queue])
def test_loading_a_file_again_adds_nothing_even_after_corrections(contributor, moderator, load):
    loading.publish(read(without_ids("one")))
    [record] = queries.records_in(queries.active())
    correct(contributor, moderator, record.id, {"value": "99", "source.title": "Mended"})
    before = (store.size(), Item.objects.count(), Decision.objects.count())

    assert load(read(without_ids("one"))).added == 0
    assert (store.size(), Item.objects.count(), Decision.objects.count()) == before


def test_a_new_row_in_an_old_file_joins_the_corrected_source(contributor, moderator):
    publish("one")
    correct(contributor, moderator, "one", {"source.title": "Mended", "profile.locator": "table 2"})
    longer = a_source("one")
    longer["profiles"][0]["observations"].append(
        {"id": "two", "metric": "peak_memory", "value": "4", "unit": "GB"}
    )

    assert loading.publish(read(longer)).added == 1

    one, two = queries.record("one"), queries.record("two")
    assert (two.source, two.profile) == (one.source, one.profile)


@pytest.mark.parametrize("load", [loading.publish, loading.queue])
@pytest.mark.parametrize(
    ("reuse", "named"),
    [
        (a_source("one", value="7"), "id 'one' .* in value"),
        (a_source("two", key="post-one"), "source 'post-one'"),
    ],
)
def test_a_reused_id_with_other_content_refuses_the_whole_file(load, reuse, named):
    publish("one")

    with pytest.raises(NotAllowed, match=named):
        load(read(a_source("fine"), reuse))

    assert (store.size(), Item.objects.count()) == (1, 0)


@pytest.mark.parametrize("load", [loading.publish, loading.queue])
def test_an_id_reused_within_a_file_is_refused(load):
    with pytest.raises(NotAllowed, match="'one'"):
        load(read(a_source("one"), a_source("one", value="7", key="other")))

    assert (store.size(), Item.objects.count()) == (0, 0)


def test_a_load_of_several_batches_is_gapless_and_logged_as_the_operators():
    loaded = loading.publish(read(*(a_source() for _ in range(1100))))

    assert loaded.added == integrity.verify().size == 1100
    [decision] = Decision.objects.all()
    assert {(entry.actor, entry.decision, event.via) for entry, event in store.read()} == {
        ("operator", decision.pk, "operator")
    }


def test_a_label_in_a_file_grants_nothing():
    record = publish(changes={"label": "reproduced", "revision": 7, "status": "retracted"})

    assert (record.label, record.revision, record.status) == ("unreviewed", 1, "active")


def test_each_output_that_adds_rows_to_a_source_is_kept_once():
    first, second = (a_source("one", output=f"run {run}", changes={"id": f"run{run}"}) for run in (1, 2))

    for source in (first, second, first | {"output": "the same rows again"}):
        loading.publish(read(source))

    assert sorted(RawOutput.objects.values_list("content", flat=True)) == ["run 1", "run 2"]

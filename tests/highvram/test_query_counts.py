"""How many statements the common reads and writes send. A change here should be a choice."""

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from records import queries
from records.domain.events import Retracted
from records.log import store
from reviews.services import loading
from tests.support.builders import a_document, a_source, publish, read


def statements(work):
    with CaptureQueriesContext(connection) as captured:
        work()
    return [query["sql"] for query in captured if "SAVEPOINT" not in query["sql"]]


def test_a_hundred_lookups_count_as_a_hundred(db):
    publish("one")

    assert len(statements(lambda: [queries.record("one") for _ in range(100)])) == 100


def test_appending_one_event(db):
    record = publish()

    def append():
        with store.writing() as log:
            log.append(record, [Retracted(reason="A faulty run.")], store.Cause())

    # PostgreSQL takes its lock, and announces its time, with a statement each.
    assert len(statements(append)) == (13 if connection.vendor == "sqlite" else 15)


def test_a_submission_and_its_acceptance(api, contributor, moderator):
    author, deciding, answers = api(contributor), api(moderator), []

    def submit():
        answers.append(author.post("submissions/", a_document(a_source(value=f"{len(answers) + 1}.5"))))

    def accept():
        verdict = {"action": "accept", "version": 1}
        assert deciding.post(f"submissions/{answers[-1].json()['id']}/decisions/", verdict).status_code == 200

    costs = [len(statements(work)) for work in (submit, accept) * 3]

    assert costs[4:] == [26, 45 if connection.vendor == "sqlite" else 47]


def test_a_bulk_loads_inserts_are_seen_and_do_not_grow_with_a_batch(db):
    def inserts(count):
        sources = read(*(a_source() for _ in range(count)))
        return [sql for sql in statements(lambda: loading.publish(sources)) if "log_entry" in sql]

    assert (len(inserts(30)), len(inserts(300))) == (1, 1)


@pytest.mark.parametrize(
    ("url", "after_a_write", "cached"),
    [
        ("/api/v1/records/?hardware=RTX+4090", 6, 1),
        ("/api/v1/records/?hardware=RTX+5090", 2, 1),  # which the write does not change
        ("/api/v1/records/one/", 4, 1),
        ("/", 10, 1),
        ("/?hardware=RTX+4090", 9, 1),
        ("/records/one/", 3, 1),
        ("/sources/post-one/", 12, 1),
        ("/gaps/", 10, 1),
    ],
)
def test_a_page(db, client, url, after_a_write, cached):
    def cost():
        return len(statements(lambda: client.get(url)))

    store.new_cache_epoch()  # or what earlier tests left in the caches would be checked too
    publish("one")
    assert Client().get(url).status_code == client.get(url).status_code == 200  # a first page reads more
    publish()

    assert (cost(), cost()) == (after_a_write, cached)

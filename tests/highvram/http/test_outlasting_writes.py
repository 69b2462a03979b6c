"""Responses and answers that outlast a write must be those that a new process would make."""

import random
from contextlib import suppress

import pytest
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext

from highvram.privacy import redaction
from records import queries
from records.domain.collections import Mark, Origin, Upstream
from records.domain.errors import Refusal
from records.log import appended, store
from records.queries import Filters
from records.queries.changed_matches import cache_until_matches_change
from records.services import collections
from records.services.licences import Licence, set_licences
from reviews.services import caveats, loading, moderation
from tests.support.builders import a_source, a_user, correct, label, publish, read

CARDS, MODELS = ["RTX 4090", "NVIDIA GeForce RTX 4090", "RTX 5090"], ["Llama 2 7B", "Gemma 4 27B"]
FILTERS = [
    "",
    "hardware=RTX+4090",
    "model=Gemma+4+27B&label=unreviewed",
    "q=gemma",
    "collection=logs",
    "memory=32",
]
ADDRESSES = [
    *(f"{path}?{query}" for path in ("/", "/table/", "/api/v1/records/") for query in FILTERS),
    *("/records/r0/", "/records/r1/", "/api/v1/records/?upstream=removed"),
]


def statements(client, address):
    with CaptureQueriesContext(connection) as captured:
        assert client.get(address).status_code == 200
    return len(captured)


def from_a_new_process():
    """A new cache epoch ends every cache. It is undone, and the caller's own client has not seen it."""
    with transaction.atomic():
        store.new_cache_epoch()
        client = Client()
        pages = {address: client.get(address).text for address in ADDRESSES}
        transaction.set_rollback(True)
    return pages


@pytest.mark.parametrize("seed", [1, pytest.param(2, marks=pytest.mark.thorough)])
def test_pages_are_right_after_every_kind_of_write(client, contributor, moderator, seed):
    chance, admin = random.Random(seed), a_user("admin")

    def a_row(name, key=None):
        setup = {"profile.hardware.name": chance.choice(CARDS), "profile.model.name": chance.choice(MODELS)}
        shared = {"key": key or f"post-{name}", "title": None, "author": "A", "url": "https://example.org/"}
        source = a_source(name, changes=setup, **shared)
        source["profiles"][0]["id"] = f"profile-{name}"
        return source

    def about(name):
        return {"record_id": name, "seen": queries.record(name).revision, "reason": "Because."}

    def logging(write):
        with store.writing() as log:
            write(log)

    def collect(log, name):
        facts = dict.fromkeys(("title", "repository", "licence", "credit", "revision"), None)
        collections.update(log, "logs", facts | {"title": f"Logs of {name}"}, store.Cause())
        origin = Origin(file_key="file", revision=None, stated=[])
        collections.describe_sources(log, "logs", {f"post-{name}": origin}, store.Cause())

    def undone(name):
        with transaction.atomic():
            loading.publish(read(a_row("undone")))
            for address in ADDRESSES:
                client.get(address)
            transaction.set_rollback(True)
        loading.publish(read(a_row(f"instead{store.size()}")))

    writes = [
        lambda name: loading.publish(read(a_row(f"new{store.size()}"))),
        lambda name: loading.publish(read(a_row(f"joins{store.size()}", f"post-{name}"))),
        lambda name: correct(contributor, moderator, name, {"profile.hardware.name": chance.choice(CARDS)}),
        lambda name: label(moderator, name, reason="Checked."),
        lambda name: caveats.set_caveat(
            actor=moderator,
            record_id=name,
            text="A warm room.",
            seen=queries.record(name).revision,
            seen_caveat=0,
        ),
        lambda name: logging(
            lambda log: set_licences(log, {f"post-{name}": Licence("MIT", "A")}, store.Cause())
        ),
        lambda name: logging(lambda log: collect(log, name)),
        lambda name: moderation.retract_record(actor=moderator, **about(name)),
        lambda name: moderation.restore_record(actor=moderator, **about(name)),
        undone,
        lambda name: logging(
            lambda log: collections.mark(log, "logs", {name: Mark(Upstream.REMOVED)}, store.Cause())
        ),
        lambda name: redaction.redact(actor=admin, changes={"source.author": None}, **about(name)),
    ]
    loading.publish(read(*(a_row(f"r{number}") for number in range(4))))
    for name in ("r0", "r1"):
        for write in writes:
            for address in ADDRESSES:  # the comparison has replaced what was cached under the head
                Client().get(address), client.get(address)
            with suppress(Refusal):  # a correction that happens to change nothing
                write(name)
            kept = {address: client.get(address).text for address in ADDRESSES}
            assert kept == from_a_new_process(), (name, writes.index(write))
    assert len({entry.kind for entry, _ in store.read()}) == 12


def test_a_new_source_ends_only_the_pages_that_it_is_on(db, client):
    store.new_cache_epoch()
    publish("one")
    pages = ["/records/one/", "/api/v1/records/?hardware=RTX+5090", "/api/v1/records/?hardware=RTX+4090"]
    for address in pages:
        Client().get(address), client.get(address)  # a process's first page also looks for output of 0.1.0

    publish("two", output="| test | t/s |")

    assert [statements(client, address) for address in pages] == [4, 1, 5]
    assert len(client.get(pages[2]).json()["results"]) == 2


def test_an_answer_made_while_a_record_came_does_not_keep_it_once_it_has_gone(moderator):
    publish("one")
    overtaking = [lambda: publish("two")]

    @cache_until_matches_change(1)
    def ids(filters):
        while overtaking:
            overtaking.pop()()
        return [record.id for record in queries.records_in(queries.matching(filters))]

    assert ids(Filters(hardware="RTX 4090")) == ["one", "two"]
    moderation.retract_record(actor=moderator, record_id="two", seen=1, reason="A faulty run.")

    assert ids(Filters(hardware="RTX 4090")) == ["one"]


def test_entries_are_given_only_between_states_of_one_log_that_are_near_enough(db, monkeypatch):
    monkeypatch.setattr(appended, "MAX_ENTRIES", 2)
    states = [publish() and store.state()]
    with transaction.atomic():
        undone = publish() and store.state()
        assert len(appended.between(states[0], undone).came) == 1
        transaction.set_rollback(True)
    states += [publish() and store.state() for _ in range(3)]

    spans = [
        appended.between(states[start], states[end])
        for start, end in ((0, 2), (1, 3), (0, 1), (0, 3), (2, 1))
    ]

    assert [span and [row.since for row in span.came] for span in spans] == [[1, 2], [2, 3], [1], None, None]
    assert appended.between(undone, states[2]) is None
    store.new_cache_epoch()
    assert appended.between(states[2], store.state()) is None

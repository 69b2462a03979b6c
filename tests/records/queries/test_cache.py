"""Counts and pages that follow the log, against counting the records one by one."""

import random
import threading
import time
from collections import Counter
from contextlib import suppress

import pytest
from django.db import connection, transaction

from highvram.privacy import redaction
from records import queries
from records.domain.errors import Refusal
from records.domain.records import Status
from records.log import store
from records.models import Revision
from records.queries import Filters, conditions, counts, page_counts, paging, searching, source_counts
from records.queries.cache import cache_until_records_change
from records.queries.counts import counts_of
from reviews.services import loading, moderation
from tests.support.builders import a_source, a_user, correct, label, publish, read

CHOICES = {
    "profile.hardware.name": ["RTX 4090", "NVIDIA GeForce RTX 4090", "RTX 5090"],
    "profile.hardware.accelerator_count": [1, 2, None],
    "profile.model.name": ["Llama 2 7B", "Gemma 4 27B", None],
    "profile.runtime.name": ["llama.cpp", "vLLM"],
    "profile.tags": [[], ["coding"], ["Coding", "chat"]],
    "source.title": ["warm room", "cold room", "warm tower"],
}
MEANINGS = {
    ("hardware", "rtx-4090"): lambda record: "4090" in record.get("profile.hardware.name"),
    ("accelerator_count", "unknown"): lambda record: record.get("profile.hardware.accelerator_count") is None,
    ("model", "llama 2 7b"): lambda record: record.get("profile.model.name") == "Llama 2 7B",
    ("runtime", "VLLM"): lambda record: record.get("profile.runtime.name") == "vLLM",
    ("metric", "generation"): lambda record: record.get("metric") == "generation",
    ("label", "source-checked"): lambda record: record.label == "source-checked",
    ("tag", "coding"): lambda record: bool(record.get("profile.tags")),
    ("q", "room warm"): lambda record: record.get("source.title") == "warm room",
}
HARDWARE, _, MODEL, *_, TAG, SEARCH = MEANINGS
QUESTIONS = [(), *((one,) for one in MEANINGS), (HARDWARE, MODEL), (SEARCH, TAG, HARDWARE)]
VALUES = {
    "hardware": lambda record: [
        tuple(record.profile["hardware"][key] for key in ("name", "edition", "accelerator_count"))
    ],
    "model": lambda record: [record.get("profile.model.name")],
    "runtime": lambda record: [record.get("profile.runtime.name")],
    "metric": lambda record: [record.get("metric")],
    "label": lambda record: [record.label.value],
    "tag": lambda record: record.get("profile.tags"),
}


def every_page(asked):
    after = ""
    while after is not None:
        page = paging.page_of(asked, after, 7)
        yield from page.records()
        after = page.following


def assert_answers_are_right(size):
    held = [
        record for record in queries.records_in(Revision.objects.at(size)) if record.status is Status.ACTIVE
    ]
    for question in QUESTIONS:
        asked = Filters(**dict(question), size=size)

        def passing(besides=None, question=question):
            applied = [one for one in question if one[0].replace("accelerator_count", "hardware") != besides]
            return [record for record in held if all(MEANINGS[one](record) for one in applied)]

        ids = sorted(record.id for record in passing())
        counts = {
            facet: Counter(value for record in passing(facet) for value in values(record))
            for facet, values in VALUES.items()
        }
        assert {facet: dict(found) for facet, found in queries.facet_counts(asked).items()} == counts, asked
        assert queries.totals(asked) == (len(ids), len({record.source["key"] for record in passing()})), asked
        assert page_counts.totals(asked) == queries.totals(asked), asked
        assert page_counts.counts_of(asked) == counts_of(asked), asked
        assert [record_id for record_id, _ in queries.documents(asked, limit=500)] == ids, asked
        assert sorted(record.id for record in every_page(asked)) == ids, asked


def a_random_source(chance, name):
    source = a_source(name, changes={path: chance.choice(values) for path, values in CHOICES.items()})
    rows = source["profiles"][0]["observations"]
    rows += [rows[0] | {"id": f"{name}-pp", "metric": "prompt_processing"}] * chance.randint(0, 1)
    return source


@pytest.mark.parametrize("crowded", [False, True], ids=["few matches", "many matches"])
def test_every_answer_is_right_after_any_change(contributor, moderator, monkeypatch, crowded):
    if crowded:
        monkeypatch.setattr(searching, "FEW_SOURCES", 2)
        monkeypatch.setattr(searching, "_ROWS_SCANNED_IN_A_LOOKUP", 1)
        monkeypatch.setattr(conditions, "_FEW_LISTS", 1)
        monkeypatch.setattr(searching, "FIRST_SOURCES", 2)
        monkeypatch.setattr(paging, "_FEW", 4)
        monkeypatch.setattr(paging, "_NEAREST", 3)
        monkeypatch.setattr(paging, "_WALKED_FOR_A_LOOKUP", 1)
    chance, admin, names = random.Random(crowded), a_user("admin"), [f"first{number}" for number in range(8)]
    loading.publish(read(*(a_random_source(chance, name) for name in names)))

    def about(name):
        return {"record_id": name, "seen": queries.record(name).revision, "reason": "Because."}

    def change(name):
        path = chance.choice(list(CHOICES))
        correct(contributor, moderator, name, {path: chance.choice(CHOICES[path])})

    def undone(name):
        with transaction.atomic():
            loading.publish(read(a_random_source(chance, "undone")))
            assert_answers_are_right(None)
            transaction.set_rollback(True)
        loading.publish(read(*(a_random_source(chance, f"instead{store.size()}-{n}") for n in range(2))))

    commands = [
        lambda name: loading.publish(read(a_random_source(chance, f"later{store.size()}"))),
        change,
        lambda name: label(moderator, name, reason="Checked."),
        lambda name: moderation.retract_record(actor=moderator, **about(name)),
        change,
        lambda name: moderation.restore_record(actor=moderator, **about(name)),
        lambda name: redaction.redact(actor=admin, changes={"source.author": None}, **about(name)),
        undone,
    ]
    sizes = []
    for name in names[:2]:
        for command in commands:
            with suppress(Refusal):  # a correction that happens to change nothing
                command(name)
            sizes.append(store.size())
            assert_answers_are_right(None)
            assert_answers_are_right(chance.choice(sizes))
    kinds = {entry.kind.removeprefix("record.") for entry, _ in store.read()}
    assert kinds == {"published", "corrected", "relabelled", "retracted", "restored", "redacted"}


def test_a_spelling_that_no_record_has_any_more_leaves_the_counts(contributor, moderator):
    publish("one", changes={"profile.hardware.name": "rtx 4090"})
    asked = Filters(hardware="RTX 4090")
    assert queries.totals(asked) == (1, 1)

    correct(contributor, moderator, "one", {"profile.hardware.name": "RTX 5090"})

    assert queries.totals(asked) == (0, 0)


def test_a_search_is_not_counted_again_after_a_write(db, monkeypatch):
    publish()
    asked = Filters(q="llama")
    assert queries.totals(asked) == (1, 1)
    for module in (counts, source_counts):
        monkeypatch.delattr(module, "matching_revisions")

    publish()

    assert queries.totals(asked) == (2, 2)


def test_readers_who_ask_together_share_one_answer(transactional_db):
    made, answers, together = [], [], threading.Barrier(4)

    @cache_until_records_change()
    def slow():
        made.append(object())
        time.sleep(0.3)
        return made[-1]

    def ask():
        together.wait()
        answers.append(slow())
        connection.close()

    threads = [threading.Thread(target=ask) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert len(made) == 1
    assert answers == made * 4

from functools import partial

import pytest

from records import queries as records
from records.domain.errors import Invalid, NotAllowed, Refusal
from records.log import integrity
from reviews import queries
from reviews.services import conversation, deciding, filing, loading, moderation
from tests.support.builders import a_document, a_source, decide, propose, publish, read
from tests.support.desk import a_post, submit, written


def test_every_starter_report_can_be_accepted(starter, moderator):
    for item in queries.queue():
        decide(moderator, item)

    assert records.active().count() == 43 + 166
    assert records.record("r000-01-p1-prefill").source["key"] == "r000-01-gb10-gpt-oss"
    integrity.verify()


@pytest.mark.django_db(transaction=True)
def test_acceptance_assigns_ids_that_hold_no_free_text(contributor, moderator):
    item = decide(moderator, filing.submit(actor=contributor, document=a_document()))

    [record_id] = queries.record_ids(item)
    assert record_id.startswith("rtx-4090-llama-2-7b-generation-")
    assert records.record(record_id).source["key"].startswith("source-")


@pytest.mark.parametrize(
    ("options", "pointer"),
    [
        ({"action": "withdraw"}, "/action"),
        ({"action": "reject", "reason": " "}, "/reason"),
        ({"action": "reject", "source_check": True}, "/action"),
        ({"refuse": {"other": "No."}}, "/refuse/0/observation"),
        ({"refuse": {"p-1": None}}, "/refuse/0/reason"),
        ({"refuse": {"p-1": "No.", "p-2": "No."}}, "/refuse"),
        ({"add_to": "nothing"}, "/add_to"),
        ({"private_note": "\x00"}, "/private_note"),
    ],
)
def test_a_bad_decision_names_its_field_and_writes_nothing(moderator, contributor, options, pointer):
    item, before = submit(contributor, a_post("p", 2)), written()

    with pytest.raises(Invalid) as refused:
        decide(moderator, item, **options)

    assert ([problem.pointer for problem in refused.value.problems], written()) == ([pointer], before)


def test_bad_input_is_named_before_a_stale_version(moderator, contributor):
    item = submit(contributor, a_post("p", 2))
    with pytest.raises(Invalid):
        deciding.decide(actor=moderator, item_id=item.pk, action="accept", seen=9, refuse={"p-1": None})

    record_id = queries.record_ids(decide(moderator, item))[0]
    with pytest.raises(Invalid):
        moderation.retract_record(
            actor=moderator, record_id=record_id, seen=9, reason="Wrong.", private_note="\x00"
        )


def test_an_acceptance_whose_source_check_fails_publishes_nothing(moderator, contributor):
    item, before = submit(contributor, a_source(), a_source(url=None, output="tg128 100.0")), written()

    with pytest.raises(NotAllowed, match=r"of row\d+ needs a public source URL"):
        decide(moderator, item, source_check=True)

    assert written() == before


def test_a_row_added_to_a_source_joins_its_profile_or_at_least_its_configuration(moderator, contributor):
    first = publish("a")
    alike, longer = (
        records.record(*queries.record_ids(decide(moderator, submit(contributor, source, add_to="post-a"))))
        for source in (a_source(title="Ignored"), a_source(changes={"profile.workload.context_depth": 4096}))
    )

    assert (alike.source, alike.profile) == (first.source, first.profile)
    assert longer.profile["id"] != first.profile["id"]
    assert longer.profile["configuration_id"] == first.profile["configuration_id"]


def test_a_row_whose_setup_is_amended_on_appeal_is_published_with_that_setup(moderator, contributor):
    source = a_source("one")
    [profile] = source["profiles"]
    profile["observations"].append(profile["observations"][0] | {"id": "two", "value": "2"})
    item = decide(moderator, submit(contributor, source), refuse={"two": "That was another build."})
    conversation.appeal(actor=contributor, item_id=item.pk, seen=2, reason="I will mend it.")
    profile["runtime"]["build"] = "7000"
    item = filing.amend(actor=contributor, item_id=item.pk, seen=3, document=a_document(source))

    one, two = map(records.record, queries.record_ids(decide(moderator, item)))

    assert [record.get("profile.runtime.build") for record in (one, two)] == ["6098", "7000"]
    assert one.source == two.source


def test_a_sources_records_are_checked_all_or_none(moderator, contributor):
    post = a_post("p", 3)
    post["profiles"][2]["locator"] = None
    loading.publish(read(post, a_source("other")))
    check, before = partial(moderation.check_source, actor=moderator, key="post-p"), written()
    for seen, words in (
        ({}, "Choose"),
        ({"p-1": 1, "other": 1}, "no record 'other'"),
        ({"p-1": 1, "p-2": 2}, "Changed since"),
        ({"p-1": 1, "p-3": 1}, "locator"),
    ):
        with pytest.raises(Refusal, match=words):
            check(seen=seen)
    assert written() == before

    assert [record.label for record in check(seen={"p-1": 1, "p-2": 1})] == ["source-checked"] * 2
    with pytest.raises(NotAllowed, match="already source-checked"):
        check(seen={"p-1": 2})


def test_any_items_places_are_their_places_in_the_whole_queue(starter, contributor):
    propose(contributor, "lhl-20250806-rtx4090-fa0-tg128", {"value": "1"})
    waiting = list(queries.queue())

    for chosen in (waiting[:1], waiting[5:6], waiting[::7], waiting[-1:]):
        places, count = queries.places(chosen)
        assert [places[item.pk] for item in chosen] == [waiting.index(item) + 1 for item in chosen]
        assert count == len(waiting)

import pytest

from records import queries as records
from records.domain.errors import Forbidden, NotAllowed, Stale
from records.domain.records import Label, Status
from records.log import integrity
from reviews import queries
from reviews.models import Decision, Item, Mail
from reviews.services import conversation, filing, loading, moderation, reversing
from tests.support.builders import (
    a_document,
    a_source,
    a_user,
    correct,
    decide,
    label,
    propose,
    publish,
    read,
)
from tests.support.desk import a_post, fresh, reverse_last, submit, written

pytestmark = pytest.mark.django_db


def active_values():
    return sorted(record.get("value") for record in records.records_in(records.active()))


def judge(service, moderator, record_id, **given):
    seen = records.record(record_id).revision
    service(actor=moderator, record_id=record_id, seen=seen, reason="Because.", **given)
    return Decision.objects.latest("pk")


def undo(moderator, decision):
    return reversing.reverse(actor=moderator, decision_id=decision.pk, reason="Wrong click.")


@pytest.mark.parametrize("keeps_ids", [False, True])
def test_an_acceptance_is_reversed_and_accepted_again_under_the_same_ids(moderator, contributor, keeps_ids):
    if keeps_ids:
        loading.queue(read(a_post("p", 3)))
    item = Item.objects.get() if keeps_ids else submit(contributor, a_post("p", 3))
    decide(moderator, item, refuse={"p-3": "No."}, source_check=True)
    first = queries.published_rows(item)

    reverse_last(moderator)

    assert (fresh(item).status, queries.record_ids(item), active_values()) == ("pending", [], [])
    taken_back = records.record(first["p-1"])
    assert (taken_back.label, taken_back.standing.status_reason) == (Label.UNREVIEWED, "Wrong click.")

    decide(moderator, fresh(item), refuse={"p-2": "No."})
    assert active_values() == ["101.50", "103.50"]
    reverse_last(moderator)
    decide(moderator, fresh(item))

    assert first.items() < queries.published_rows(item).items()
    assert len(records.source_records(taken_back.source["key"])) == records.active().count() == 3
    integrity.verify()


def test_a_row_amended_after_a_reversal_is_published_as_it_now_reads(moderator, contributor):
    post = a_post("p", 2)
    item = decide(moderator, submit(contributor, post))
    first = queries.published_rows(item)
    reverse_last(moderator)
    post["profiles"][1]["runtime"]["build"] = "7000"
    item = filing.amend(actor=contributor, item_id=item.pk, seen=3, document=a_document(post))

    now = queries.published_rows(decide(moderator, item))

    assert now["p-1"] == first["p-1"]
    assert records.record(now["p-2"]).get("profile.runtime.build") == "7000"
    assert records.record(first["p-2"]).status is Status.RETRACTED


@pytest.mark.parametrize(("first", "then"), [(None, "post-a"), ("post-a", None)])
def test_rows_put_in_the_wrong_source_go_to_the_right_one_the_second_time(
    moderator, contributor, first, then
):
    publish("a", value="1")
    item = decide(moderator, submit(contributor, a_source(value="2")), add_to=first)
    reverse_last(moderator)

    [record_id] = queries.record_ids(decide(moderator, fresh(item), add_to=then))

    assert (records.record(record_id).source["key"] == "post-a") == bool(then)
    assert active_values() == ["1", "2"]


def test_a_record_retracted_for_its_own_reason_is_not_brought_back(moderator, contributor):
    item = decide(moderator, submit(contributor, a_post("p", 2)))
    judge(moderation.retract_record, moderator, queries.published_rows(item)["p-1"])
    undo(moderator, item.decisions.get())

    decide(moderator, fresh(item))

    assert active_values() == ["102.50"]


@pytest.mark.parametrize("action", ["reject", "request_changes"])
def test_a_reversed_item_returns_to_its_place_and_its_owner_is_told(moderator, contributor, action):
    item, later = submit(contributor), submit(contributor)
    decide(moderator, item, action)

    reverse_last(moderator)

    assert (list(queries.queue()), queries.refused_rows(item)) == ([item, later], [])
    assert Mail.objects.filter(body__contains="Wrong click.").count() == 1


def test_reversing_an_appeals_outcome_leaves_the_first_acceptance(moderator, contributor):
    item = decide(moderator, submit(contributor, a_post("p", 2)), refuse={"p-2": "No."})
    decide(moderator, conversation.appeal(actor=contributor, item_id=item.pk, seen=2, reason="Look again."))

    reverse_last(moderator)

    assert (active_values(), queries.undecided_rows(fresh(item))) == (["101.50"], ["p-2"])
    with pytest.raises(Stale, match="moved on"):
        undo(moderator, item.decisions.earliest("pk"))


def test_a_reversed_correction_restores_every_record_that_it_reached(moderator, contributor):
    loading.publish(read(a_post("p", 2)))
    before = [record.content for record in records.source_records("post-p")]
    changes = {"source.title": "Other", "profile.runtime.build": "1"}
    item = decide(moderator, propose(contributor, "p-1", changes), source_check=True)

    reverse_last(moderator)

    assert [record.content for record in records.source_records("post-p")] == before
    assert records.record("p-1").label is Label.UNREVIEWED
    decide(moderator, fresh(item))
    assert records.record("p-2").source["title"] == "Other"


def test_a_correction_that_another_has_built_on_cannot_be_reversed(moderator, contributor):
    first = decide(moderator, propose(contributor, publish("a").id, {"value": "2"})).decisions.get()
    correct(contributor, moderator, "a", {"value": "3"})
    before = written()

    with pytest.raises(Stale, match="changed since"):
        undo(moderator, first)

    assert written() == before


def test_an_accepted_retraction_request_is_reversed(moderator, contributor):
    publish("a", submitter=contributor)
    item = decide(moderator, filing.request_retraction(actor=contributor, record_id="a", reason="Mine."))

    reverse_last(moderator)

    assert (records.record("a").status, fresh(item).status) == (Status.ACTIVE, "pending")


def test_record_decisions_unwind_one_by_one(moderator):
    def state():
        record = records.record("a")
        standing = record.standing
        return (
            record.label,
            record.status,
            standing.reproduction,
            standing.disagreements,
            standing.merged_into,
        )

    publish("a"), label(moderator, publish("near").id), label(moderator, publish("far", value="300").id)
    trail = [
        (state(), judge(service, moderator, "a", **given))
        for service, given in (
            (moderation.label_record, {"label": Label.SOURCE_CHECKED}),
            (moderation.label_record, {"label": Label.REPRODUCED, "reproduction": "near"}),
            (moderation.link_disagreement, {"other": "far"}),
            (moderation.label_record, {"label": Label.UNREVIEWED}),
            (moderation.merge_record, {"into": "near"}),
            (moderation.restore_record, {}),
            (moderation.retract_record, {}),
        )
    ]

    for before, decision in reversed(trail):
        undo(moderator, decision)
        assert state() == before
    integrity.verify()


def test_a_reversal_never_gives_a_label_without_its_evidence(moderator, contributor):
    label(moderator, publish("a").id)
    stepped_down = judge(moderation.label_record, moderator, "a", label=Label.UNREVIEWED)
    correct(contributor, moderator, "a", {"value": "2"})

    with pytest.raises(Stale, match="changed since"):
        undo(moderator, stepped_down)


def test_a_whole_sources_check_is_reversed_and_takes_what_rested_on_it(moderator):
    loading.publish(read(a_post("p", 2)))
    moderation.check_source(actor=moderator, key="post-p", seen={"p-1": 1, "p-2": 1})
    check = Decision.objects.latest("pk")
    label(moderator, publish("rests").id)
    label(moderator, "rests", Label.REPRODUCED, reproduction="p-1")

    undo(moderator, check)

    found = [records.record(name).label for name in ("p-1", "p-2", "rests")]
    assert found == [Label.UNREVIEWED, Label.UNREVIEWED, Label.SOURCE_CHECKED]


def test_what_cannot_be_reversed_says_why(moderator, contributor):
    colleague = a_user("moderator")
    publish("mine", submitter=moderator)
    load = Decision.objects.get()
    about_mine = judge(moderation.retract_record, colleague, "mine")
    rejection = decide(colleague, submit(moderator), "reject").decisions.get()
    for actor, decision in ((moderator, about_mine), (moderator, rejection), (contributor, about_mine)):
        with pytest.raises(Forbidden):
            undo(actor, decision)

    reversal = undo(colleague, about_mine)

    for decision, words in (
        (load, "operator"),
        (reversal, "A reversal"),
        (about_mine, "already been reversed"),
    ):
        with pytest.raises(NotAllowed, match=words):
            undo(colleague, decision)

"""Faults that other review systems have had. The races run on PostgreSQL connections of their own."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial

import pytest
import time_machine
from django.db import connection
from django.utils import timezone

from records import queries as records
from records.domain.errors import Invalid, NotAllowed, Refusal, Stale
from records.domain.records import Label
from records.log import integrity
from reviews import queries
from reviews.models import Decision, Mail
from reviews.queries.review_queue import Queue
from reviews.services import conversation, filing, moderation, reversing, triage
from tests.support.builders import a_document, a_source, a_user, correct, decide, label, propose, publish
from tests.support.desk import Desk, fresh, item_page, record_page, submit, written

pytestmark = pytest.mark.django_db


def amend(owner, item, source):
    return filing.amend(actor=owner, item_id=item.pk, seen=item.version, document=a_document(source))


def claim(moderator, item):
    return conversation.claim(actor=moderator, item_id=item.pk, seen=item.version)


def test_a_stale_decision_shows_the_difference_keeps_the_note_and_writes_nothing(moderator, contributor):
    item, desk = submit(contributor, a_source("a", value="25.46")), Desk(moderator)
    amend(contributor, item, a_source("a", value="52.46"))
    before = written()

    response = desk.on_item(item, "accept", reason="Looks right.", private_note="Took me an hour.")

    assert response.status_code == 409
    assert re.search(r"a: Value.*<del>25\.46</del>.*<ins>52\.46</ins>", response.text)
    assert "Looks right.</textarea>" in response.text
    assert "Took me an hour.</textarea>" in response.text
    assert 'name="version" value="2"' in response.text
    assert written() == before


def test_the_note_is_kept_even_when_a_colleague_has_closed_the_item(moderator, contributor):
    item, colleague = submit(contributor), a_user("moderator")
    decide(colleague, item, "reject")

    response = Desk(moderator).on_item(item, "accept", private_note="Took me an hour.")

    assert f"{colleague} rejected at" in response.text
    assert "Took me an hour.</textarea>" in response.text


def test_a_stale_source_check_shows_the_difference_too(moderator, contributor):
    publish("a", value="1.5")
    correct(contributor, moderator, "a", {"value": "2.5"})
    desk, before = Desk(moderator), written()

    for response in (
        desk.post(record_page("a"), {"action": "source-checked", "revision": 1, "private_note": "Kept."}),
        desk.post("/admin/records/revision/source/post-a/check/", {"record": "a@1", "private_note": "Kept."}),
    ):
        assert response.status_code == 409
        assert re.search(r"You saw.*<del>1\.5</del>.*<ins>2\.5</ins>", response.text, re.DOTALL)
        assert "Kept.</textarea>" in response.text
    assert written() == before


def test_viewing_claims_nothing_and_a_forgotten_claim_expires(moderator, contributor, settings):
    item, colleague = submit(contributor), a_user("moderator")
    Desk(moderator).get(item_page(item))
    assert fresh(item).claimant is None

    claim(moderator, item)
    assert Queue(colleague).next_free() is None
    for attempt in (decide, claim, lambda actor, item: triage.release(actor=actor, item_id=item.pk, seen=1)):
        with pytest.raises(NotAllowed, match="has claimed"):
            attempt(colleague, item)

    with time_machine.travel(timezone.now() + timedelta(minutes=settings.CLAIM_MINUTES, seconds=1)):
        assert Queue(colleague).next_free() == item
        assert decide(colleague, item).status == "accepted"


def test_every_way_out_of_review_releases_the_claim(moderator, contributor):
    for leave in (
        *(partial(decide, moderator, action=action) for action in ("accept", "reject", "request_changes")),
        lambda item: triage.release(actor=moderator, item_id=item.pk, seen=1),
        lambda item: conversation.withdraw(actor=contributor, item_id=item.pk, seen=1),
        lambda item: amend(contributor, item, a_source()),
    ):
        item = claim(moderator, submit(contributor))
        leave(item)
        assert (fresh(item).claimant, fresh(item).claim_expires) == (None, None)


def test_only_a_change_of_evidence_takes_the_label_away(moderator, contributor):
    for name in ("same", "figure", "setup"):
        label(moderator, publish(name, value="25.46").id)
    item, before = submit(contributor, a_source("x")), written()

    amend(contributor, item, a_source("x"))
    with pytest.raises(Invalid, match="changes nothing"):
        propose(contributor, "same", {"value": "25.46"})
    assert written() == before

    assert correct(contributor, moderator, "same", {"profile.notes": ["Typo."]}).label is Label.SOURCE_CHECKED
    assert correct(contributor, moderator, "figure", {"value": "25.460"}).label is Label.UNREVIEWED
    assert correct(contributor, moderator, "setup", {"profile.runtime.build": "1"}).label is Label.UNREVIEWED


def test_amending_keeps_the_id_and_the_place_in_the_queue(moderator, contributor):
    first, second, third = (submit(contributor) for _ in range(3))
    asked = decide(moderator, second, "request_changes")
    assert Queue(moderator).page() == [first, third]

    amend(contributor, asked, a_source())
    amend(contributor, first, a_source())

    assert Queue(moderator).page() == [first, second, third]


def test_no_published_number_changes_without_a_public_reason(moderator, contributor, client):
    publish("a", value="25.46")
    with pytest.raises(Invalid, match="/reason"):
        propose(contributor, "a", {"value": "25.35"}, reason=" ")
    item = propose(contributor, "a", {"value": "25.35"}, reason="First token counted.")
    item = decide(moderator, item, reason=None)
    with pytest.raises(Invalid, match="/reason"):
        reversing.reverse_item(actor=moderator, item_id=item.pk, seen=2, private_note="Only this.")
    reversing.reverse_item(actor=moderator, item_id=item.pk, seen=2, reason="It was not counted.")

    history = client.get("/api/v1/records/a/history/").json()["results"]

    assert [(event["changes"]["value"], event["reason"]) for event in history[1:]] == [
        ({"old": "25.46", "new": "25.35"}, "First token counted."),
        ({"old": "25.35", "new": "25.46"}, "It was not counted."),
    ]


def race(*attempts):
    """Run each on a connection of its own, all at once. Gives what won, and the refusals."""
    start = threading.Barrier(len(attempts))

    def run(attempt):
        try:
            connection.ensure_connection()
            start.wait(60)
            return attempt()
        except Refusal as refusal:
            return refusal
        finally:
            connection.close()

    with ThreadPoolExecutor(len(attempts)) as pool:
        results = list(pool.map(run, attempts))
    refusals = [result for result in results if isinstance(result, Refusal)]
    return [result for result in results if not isinstance(result, Refusal)], refusals


@pytest.mark.postgresql
@pytest.mark.django_db(transaction=True)
class TestRaces:
    def test_accept_and_reject_from_two_connections_give_one_decision(self, moderator, contributor):
        colleague = a_user("moderator")
        for _ in range(4):
            item = submit(contributor)

            [won], [lost] = race(partial(decide, moderator, item), partial(decide, colleague, item, "reject"))

            assert isinstance(lost, Stale)
            assert (item.decisions.count(), fresh(item).status) == (1, won.status)
            assert len(queries.record_ids(item)) == (won.status == "accepted")
        integrity.verify()

    def test_a_double_click_gives_one_mail(self, moderator, contributor):
        item, desks = submit(contributor), [Desk(moderator), Desk(moderator)]

        responses, _ = race(*(partial(desk.on_item, item, "accept") for desk in desks))

        assert sorted(response.status_code for response in responses) == [302, 409]
        assert (Mail.objects.count(), records.active().count()) == (1, 1)

    def test_an_amendment_and_an_acceptance_never_publish_what_nobody_read(self, moderator, contributor):
        for _ in range(4):
            item = submit(contributor, a_source(value="1"))

            won, _ = race(
                partial(decide, moderator, item), partial(amend, contributor, item, a_source(value="2"))
            )

            assert len(won) == 1
        assert not records.active().filter(number=2).exists()

    def test_moderators_who_take_the_next_item_together_get_one_each(self, contributor):
        items = {submit(contributor) for _ in range(3)}

        won, _ = race(*(partial(triage.claim_next, Queue(a_user("moderator"))) for _ in items))

        assert set(won) == items

    def test_a_check_that_races_a_correction_never_vouches_for_the_new_figure(self, moderator, contributor):
        for _ in range(4):
            record = publish()
            item = propose(contributor, record.id, {"value": "2"})
            check = partial(moderation.label_record, actor=moderator, label=Label.SOURCE_CHECKED, seen=1)

            race(partial(check, record_id=record.id), partial(decide, moderator, item))

            assert (records.record(record.id).get("value"), records.record(record.id).label) == (
                "2",
                "unreviewed",
            )

    def test_a_decision_is_reversed_once(self, moderator, contributor):
        made = decide(moderator, submit(contributor)).decisions.get()
        undo = partial(reversing.reverse, actor=moderator, decision_id=made.pk, reason="Wrong click.")

        won, [lost] = race(undo, undo)

        assert isinstance(lost, Stale)
        assert list(Decision.objects.filter(action="reverse")) == won

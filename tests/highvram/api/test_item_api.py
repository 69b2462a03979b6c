import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from digest import publishing
from highvram.accounts import roles
from records import queries as records
from records.snapshots import sealing
from reviews import queries
from reviews.models import Item
from reviews.services import conversation, filing
from tests.support.builders import a_document, a_source, a_user, correct, decide, propose, publish
from tests.support.contributions import a_post, submit

BODIES = {
    "withdraw": {},
    "amend": {"document": a_document()},
    "appeal": {"reason": "Look again."},
    "messages": {"text": "Hello."},
    "claim": {},
    "decisions": {"action": "reject", "reason": "No."},
}


@pytest.mark.parametrize("action", BODIES)
def test_refusals_come_in_the_order_401_404_403_400_409(api, contributor, moderator, action):
    path = f"submissions/{submit(contributor).pk}/{action}/"
    may, may_not = (moderator, contributor) if action in ("claim", "decisions") else (contributor, moderator)
    stale = BODIES[action] | {"version": 7}
    wrong_too = stale | {"colour": "red"}

    assert api().post(path, wrong_too).status_code == 401
    assert api(a_user()).post(path, wrong_too).status_code == 404
    assert api(may_not).post(path, wrong_too).status_code == (400 if action == "messages" else 403)
    assert api(may).post(path, wrong_too).json()["errors"][0]["pointer"] == "/colour"
    assert api(may).post(path, stale).json()["code"] == "stale"
    assert [step.kind for step in queries.timeline(Item.objects.get())] == ["filed"]


def test_another_persons_item_is_as_missing_as_one_that_never_was(api, contributor, editor):
    item = submit(contributor)

    theirs, never = (api(editor).get(f"submissions/{number}/") for number in (item.pk, 10**30))

    assert (theirs.status_code, never.status_code) == (404, 404)
    assert theirs.json()["detail"].replace(str(item.pk), str(10**30)) == never.json()["detail"]
    assert api(editor).get("submissions/").json() == {"results": [], "next": None}
    assert api(contributor).get(f"corrections/{item.pk}/").status_code == 404


def test_a_list_costs_the_same_queries_however_long_it_is(api, contributor, moderator):
    def add_items():
        submit(contributor)
        decided = decide(moderator, submit(contributor, a_post()), refuse={"r2": "No."}, private_note="Hm.")
        conversation.send_message(actor=contributor, item_id=decided.pk, seen=2, text="Thanks.")

    def cost(client):
        with CaptureQueriesContext(connection) as asked:
            client.get("submissions/")
        return len(asked)

    clients = api(contributor), api(moderator)
    add_items()
    few = [cost(client) for client in clients]
    for _ in range(3):
        add_items()

    assert [cost(client) for client in clients] == few
    assert max(few) <= 12


def test_a_list_is_paged_and_filtered(api, contributor, moderator):
    ids = [submit(contributor).pk for _ in range(3)]
    decide(moderator, Item.objects.get(pk=ids[0]))
    client = api(contributor)

    first = client.get("submissions/", limit=2).json()
    rest = client.client.get(first["next"]).json()

    assert ([item["id"] for item in first["results"] + rest["results"]], rest["next"]) == (ids, None)
    assert [item["id"] for item in client.get("submissions/", status="pending").json()["results"]] == ids[1:]
    assert api(moderator).get("submissions/", mine="true").json()["results"] == []


def test_fault_4_amending_keeps_the_id_and_the_place_in_the_queue(api, contributor, moderator):
    submit(a_user())
    item, client = submit(contributor), api(contributor)
    submit(a_user())
    decide(moderator, item, "request_changes", reason="Which driver?")
    asked = client.get(f"submissions/{item.pk}/").json()

    amended = client.post(f"submissions/{item.pk}/amend/", {"version": 2, "document": a_document()}).json()

    assert (asked["turn"], asked["place"]) == ("contributor", None)
    assert [amended[key] for key in ("id", "version", "turn", "place")] == [item.pk, 3, "moderator", 2]
    assert [(step["kind"], step["by"]) for step in amended["timeline"]] == [
        ("filed", "contributor"),
        ("request_changes", "moderator"),
        ("amended", "contributor"),
    ]
    propose(a_user(), publish().id, {"value": "1.0"})
    assert client.get(f"submissions/{item.pk}/").json()["place"] == 3


def test_an_amendment_names_the_fault_inside_the_document_and_a_key_of_the_wrong_kind(api, contributor):
    path, client = f"submissions/{submit(contributor).pk}/amend/", api(contributor)

    negative = client.post(path, {"version": 1, "document": a_document(a_source(value="-1"))})
    foreign = client.post(path, {"version": 1, "document": a_document(), "changes": {"value": "1"}})

    assert negative.json()["errors"][0]["pointer"] == "/document/sources/0/profiles/0/observations/0/value"
    assert foreign.json()["errors"][0]["pointer"] == "/changes"
    assert Item.objects.get().version == 1


def test_each_refused_row_can_be_appealed_once(api, contributor, moderator):
    second, client = a_user("moderator"), api(contributor)
    item = decide(moderator, submit(contributor, a_post(4)), refuse=dict.fromkeys(["r2", "r3", "r4"], "No."))

    def appeal(*rows):
        item.refresh_from_db()
        body = {"version": item.version, "reason": "It is in the post.", "observations": rows}
        response = client.post(f"submissions/{item.pk}/appeal/", body)
        item.refresh_from_db()
        return response.status_code

    assert [appeal("r1"), appeal("r2")] == [400, 200]
    assert queries.undecided_rows(item) == ["r2"]
    decide(second, item, "reject")
    assert [appeal("r2"), appeal()] == [409, 200]
    assert (queries.undecided_rows(item), item.appealed_against) == (["r3", "r4"], moderator)
    decide(second, item, refuse={"r4": "Still no."})
    assert appeal() == 409
    assert (item.status, list(queries.published_rows(item))) == ("accepted", ["r1", "r3"])


def test_a_rejected_correction_can_be_appealed_once(api, contributor, moderator):
    item = decide(moderator, propose(contributor, publish().id, {"value": "1.0"}), "reject")
    path, client = f"corrections/{item.pk}/appeal/", api(contributor)

    assert client.post(path, {"version": 2, "reason": "See the edit."}).json()["status"] == "pending"
    item.refresh_from_db()
    decide(a_user("moderator"), item, "reject")
    assert client.post(path, {"version": 4, "reason": "Please."}).json()["code"] == "appealed"


def test_an_amendment_during_an_appeal_cannot_change_or_rename_a_published_row(api, contributor, moderator):
    post = a_post(2)
    item = decide(moderator, submit(contributor, post), refuse={"r2": "Misread."})
    conversation.appeal(actor=contributor, item_id=item.pk, seen=2, reason="I will mend it.")
    published, refused = post["profiles"][0]["observations"]

    def amend(*rows):
        post["profiles"][0]["observations"] = rows
        body = {"version": 3, "document": a_document(post)}
        return api(contributor).post(f"submissions/{item.pk}/amend/", body).status_code

    assert amend(published | {"value": "1.0"}, refused) == amend(published | {"id": "new"}, refused) == 400
    assert amend(published, refused | {"value": "1.0"}) == 200


def test_a_moderator_files_on_anothers_behalf(api, contributor, moderator):
    path = f"submissions/?on_behalf_of={contributor.username.upper()}"

    filed = api(moderator).post(path, a_document())

    assert api(contributor).client.get(filed["Location"]).json()["id"] == filed.json()["id"]
    assert (Item.objects.get().submitter, Item.objects.get().filed_by) == (contributor, moderator)
    assert api(moderator).post("submissions/?on_behalf_of=nobody", a_document()).status_code == 400
    for name in (contributor.username, "nobody"):
        assert api(a_user()).post(f"corrections/?on_behalf_of={name}", {}).status_code == 403


def test_only_its_submitter_asks_to_retract_a_record(api, contributor, moderator):
    record = publish(submitter=contributor)
    body = {"record": record.id, "reason": "I posted it by mistake."}

    assert api(a_user()).post("retractions/", body).status_code == 403
    decide(moderator, Item.objects.get(pk=api(contributor).post("retractions/", body).json()["id"]))
    assert records.record(record.id).status == "retracted"


def test_the_item_names_later_corrections_but_not_its_own(api, contributor, moderator):
    item = decide(moderator, submit(contributor), source_check=True)
    [record_id] = queries.record_ids(item)
    other = a_user()
    correct(other, moderator, record_id, {"value": "99.5"}, reason="Misread.")

    [later] = api(contributor).get(f"submissions/{item.pk}/").json()["corrections"]

    assert (later["record"], later["reason"]) == (record_id, "Misread.")
    assert later["changes"] == {"value": {"old": "100.0", "new": "99.5"}}
    assert api(other).get(f"corrections/{Item.objects.latest('pk').pk}/").json()["corrections"] == []


def test_each_item_names_the_first_snapshot_and_digest_that_show_what_it_did(api, contributor, moderator):
    def goes_out(item):
        decide(moderator, item)
        before = shown(item)
        sealing.seal_now()
        publishing.publish_now()
        assert before == (None, None)
        return item

    def shown(item):
        told = api(contributor).get(f"{item.kind}s/{item.pk}/").json()
        return told["snapshot"], told["digest"]

    submission = goes_out(submit(contributor))
    [record_id] = queries.record_ids(submission)
    correction = goes_out(propose(contributor, record_id, {"value": "99.5"}))
    retraction = goes_out(
        filing.request_retraction(actor=contributor, record_id=record_id, reason="Mistaken.")
    )

    assert [shown(item) for item in (submission, correction, retraction)] == [(1, 1), (2, 2), (3, 3)]


def test_a_finding_names_other_peoples_items_only_to_moderators(api, contributor, moderator):
    source = a_source()
    first, copy = submit(a_user(), source), submit(contributor, source)

    def named(user):
        return [found.get("items") for found in api(user).get(f"submissions/{copy.pk}/").json()["findings"]]

    assert [first.pk] in named(moderator)
    assert set(named(contributor)) == {None}


def test_filing_and_messages_are_limited_for_each_account(api, contributor, settings):
    settings.FILINGS_PER_HOUR, settings.MESSAGES_PER_HOUR = 2, 1
    client = api(contributor)

    filed = [client.post("submissions/", a_document()) for _ in range(3)]
    path = f"submissions/{filed[0].json()['id']}/"
    said = [client.post(f"{path}messages/", {"version": 1, "text": "Hello."}).status_code for _ in range(2)]

    assert ([response.status_code for response in filed], said) == ([201, 201, 429], [200, 429])
    assert 0 < int(filed[2]["Retry-After"]) <= 3601
    assert api(a_user()).post("submissions/", a_document()).status_code == 201
    assert client.post(f"{path}withdraw/", {"version": 1}).json()["status"] == "withdrawn"


def test_an_account_with_no_role_files_nothing(api, contributor):
    roles.set_roles(contributor, [])

    assert api(contributor).post("submissions/", {}).status_code == 403

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from digest import publishing
from records import queries as records
from reviews import queries
from reviews.models import Item, Message
from tests.support.builders import a_source, a_user, decide, propose, publish
from tests.support.contributions import a_post, boxes_in, browsing_as, everything_exported, submit


@pytest.fixture
def owner(contributor):
    return browsing_as(contributor)


def test_only_its_owner_has_a_receipt(client, contributor, moderator):
    item = submit(contributor)
    paths = [f"/mine/{item.pk}/{action}" for action in ("", "amend/", "withdraw/", "appeal/", "messages/")]

    assert client.get(paths[0]).url == f"/accounts/login/?next={paths[0]}"
    for other in map(browsing_as, (a_user(), moderator)):
        assert {other.get(path).status_code for path in paths} == {404}
        assert {other.post(path, {"version": 1, "text": "Hi."}).status_code for path in paths[1:]} == {404}


def test_the_list_puts_questions_first_and_costs_the_same_however_long(owner, contributor, moderator):
    def add_items():
        decide(moderator, submit(contributor, a_post()), refuse={"r1": "No."})
        propose(contributor, publish().id, {"value": "1.0"})

    def cost():
        with CaptureQueriesContext(connection) as asked:
            owner.get("/mine/")
        return len(asked)

    decide(moderator, submit(contributor, a_source(title="The oldest")), "request_changes")
    add_items()
    few = cost()
    add_items()

    assert cost() == few
    text = owner.get("/mine/").text
    assert text.index("The oldest") < text.index("2nd of 2 waiting") < text.index("2 accepted, 1 refused")
    assert "The oldest" not in owner.get("/mine/?status=accepted&page=x").text


def test_a_double_click_sends_one_message_and_a_fresh_page_can_repeat_it(owner, contributor):
    page = f"/mine/{submit(contributor).pk}/"
    form = boxes_in(owner.get(page)) | {"text": "Any news?"}

    assert [owner.post(f"{page}messages/", form).url for _ in range(2)] == [page, page]
    assert Message.objects.count() == 1
    owner.post(f"{page}messages/", boxes_in(owner.get(page)) | {"text": "Any news?"})
    assert Message.objects.count() == 2


def test_a_message_that_crossed_a_decision_is_kept_for_sending_again(owner, contributor, moderator):
    item = submit(contributor)
    form = boxes_in(owner.get(f"/mine/{item.pk}/")) | {"text": "A <long> thought"}
    decide(moderator, item, "request_changes", reason="Which driver?")

    refused = owner.post(f"/mine/{item.pk}/messages/", form)

    assert (refused.status_code, Message.objects.count()) == (409, 0)
    assert "Which driver?" in refused.text
    owner.post(f"/mine/{item.pk}/messages/", boxes_in(refused) | {"answer": "1"})
    assert (Message.objects.get().text.content, Item.objects.get().status) == ("A <long> thought", "pending")


@pytest.mark.parametrize("fields", [{"text": " "}, {"text": "a\x00"}, {"text": "x" * 5001}, {"version": "²"}])
def test_a_bad_message_gets_an_error_and_writes_nothing(owner, contributor, fields):
    response = owner.post(f"/mine/{submit(contributor).pk}/messages/", {"version": 1, "text": "Hi."} | fields)

    assert (response.status_code, Message.objects.count()) == (400, 0)
    assert 'role="alert"' in response.text


def test_typed_text_stays_text(owner, contributor, moderator):
    markup = "<img src=x onerror=alert(1)>"
    post = a_post(title=markup, author=markup, changes={"profile.hardware.name": markup})
    item = decide(moderator, submit(contributor, post), reason=markup, refuse={"r1": markup, "r2": markup})
    [record_id] = queries.record_ids(item)
    correction = propose(contributor, record_id, {"profile.model.name": markup}, reason=markup)

    for path in ("/mine/", f"/mine/{item.pk}/", f"/mine/{correction.pk}/", f"/records/{record_id}/correct/"):
        text = owner.get(path).text
        assert ("&lt;img src=x" in text, markup in text) == (True, False)


def test_a_long_submission_is_paged(owner, contributor):
    item = submit(contributor, a_post(101))

    first, second = (owner.get(f"/mine/{item.pk}/?page={number}").text for number in (1, 2))

    assert ("807.50" in first, "807.50" in second) == (False, True)


def test_fault_6_a_withdrawn_item_is_in_no_page_feed_or_export(owner, client, contributor):
    source = a_source(title="Private lab run", value="4321.09", changes={"profile.model.name": "Secret 9B"})
    item, neighbour = submit(contributor, source), submit(a_user(), source)
    publish(value="55.5")

    owner.post(f"/mine/{item.pk}/withdraw/", {"version": 1})
    publishing.publish_now()

    public = everything_exported()
    pages = (
        "",
        "gaps/",
        "digest/",
        "digest/1/",
        "digest/feed.xml",
        "api/v1/records/",
        "api/v1/log/",
        "api/v1/gaps/",
    )
    for response in (client.get(f"/{path}") for path in pages):
        assert response.status_code == 200
        public += response.getvalue()
    assert b"55.5" in public
    assert not any(word in public for word in (b"Private lab", b"321.09", b"Secret 9B"))
    assert list(queries.queue()) == [neighbour]
    assert not any(found["items"] for found in queries.queue().get().findings)


def test_fault_6_the_owner_can_ask_for_retraction(owner, contributor, moderator):
    item = decide(moderator, submit(contributor))
    [record_id] = queries.record_ids(item)
    path = f"/records/{record_id}/retraction/"
    assert path in owner.get(f"/mine/{item.pk}/").text
    assert browsing_as(a_user()).get(path).status_code == 403
    assert owner.post(path, {"reason": ""}).status_code == 400

    receipt = owner.post(path, {"reason": "Posted by mistake."}).url
    owner.post(f"{receipt}amend/", {"version": 1, "reason": "It was not mine to post."})
    decide(moderator, Item.objects.get(kind="retraction"), reason=None)

    assert records.record(record_id).standing.status_reason == "It was not mine to post."
    assert "It was not mine to post." in owner.get(f"/mine/{item.pk}/").text
    assert owner.get(f"{receipt}amend/").status_code == owner.get(path).status_code == 409

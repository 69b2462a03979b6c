"""Redaction and account erasure agree on what is structure, in every kind of stored document."""

import json

import pytest
from django.core.mail import send_mail

from digest import publishing
from digest.editorial import Editorial
from highvram.accounts.models import Reply
from highvram.privacy import account_erasure, redaction
from records import queries
from reviews.models import Item, Message
from reviews.services import conversation
from tests.support.builders import a_source, a_user, propose, publish
from tests.support.contributions import submit
from tests.support.digests import a_pick, an_issue, edit

NAME = "Quillfeather"
SETTINGS = ("id", "key", "value", "format", "record", "code", "label", "status", "via", "section", "at")


def redact(*text):
    seen = queries.record("row").revision
    redaction.redact(actor=a_user("admin"), record_id="row", seen=seen, reason="Gone.", changes={}, text=text)


def with_settings(owner):
    return submit(owner, a_source(changes={"profile.workload.settings": dict.fromkeys(SETTINGS, NAME)}))


def settings_of(item):
    [source] = item.latest().content["document"]["sources"]
    return source["profiles"][0]["workload"]["settings"]


def test_a_redaction_cleans_a_setting_whatever_its_name(contributor):
    publish("row")
    item = with_settings(contributor)

    redact(NAME)

    assert settings_of(item) == dict.fromkeys(SETTINGS, "[removed]")


def test_an_erasure_cleans_a_setting_whatever_its_name(db):
    user = a_user(name=NAME)
    item = with_settings(user)

    account_erasure.erase(user)

    assert settings_of(item) == dict.fromkeys(SETTINGS, "(erased)")


def test_an_erasure_keeps_the_name_of_a_setting(db):
    user = a_user(name="threads")
    item = submit(user, a_source(changes={"profile.workload.settings": {"threads": "8"}}))

    account_erasure.erase(user)

    assert settings_of(item) == {"threads": "8"}


def test_an_erasure_keeps_the_structure_of_other_peoples_replies(moderator):
    kept = dict.fromkeys(("label", "status", "via", "into", "at", "record"), NAME) | {"fields": [NAME]}
    Reply.objects.create(user=moderator, key="a", body=json.dumps(kept | {"title": NAME}))

    account_erasure.erase(a_user(name=NAME))

    assert json.loads(Reply.objects.get().body) == kept | {"title": "(erased)"}


def test_a_redaction_keeps_the_record_id_of_a_request(contributor):
    publish("row")
    publish("quill77")
    item = propose(contributor, "quill77", {"value": "1.0"}, reason="Ask quill77.")

    redact("quill77")

    content = item.latest().content
    assert (content["record"], content["reason"]) == ("quill77", "Ask [removed].")


def test_a_redaction_cleans_a_digests_text_and_keeps_its_structure(db):
    editor = a_user("editor")
    publish("row")
    publish("quill77", changes={"statistic": NAME})
    edit(editor, picks=[a_pick(NAME, section="community", note="A community run", record="quill77")])
    issue = an_issue()
    amended = Editorial(headline="News", picks=issue.picks)
    seen = Editorial.of(issue).fingerprint
    issue = publishing.amend(actor=editor, issue_id=issue.pk, seen=seen, editorial=amended, note=NAME)
    at = issue.amendments[0]["at"]
    assert NAME in issue.content["featured"][0]["metric"]

    redact(NAME, "community", "quill77", at[:4])

    issue.refresh_from_db()
    assert issue.picks == [a_pick("[removed]", section="community", note="A [removed] run", record="quill77")]
    assert issue.amendments == [{"at": at, "note": "[removed]"}]
    assert NAME not in str(issue.content)


@pytest.mark.parametrize("key", ["record", "status", "at"])
def test_a_title_or_message_that_looks_like_our_json_is_text(contributor, key):
    publish("row")
    typed = json.dumps({"document": 1, key: NAME})
    item = submit(contributor, a_source(title=typed))
    conversation.send_message(actor=contributor, item_id=item.pk, seen=1, text=typed)
    assert item.title == typed

    redact(NAME)

    cleaned = typed.replace(NAME, "[removed]")
    assert (Item.objects.get(pk=item.pk).title, Message.objects.get().text.content) == (cleaned, cleaned)


def test_an_erasure_finds_a_mail_file_whatever_its_name(contributor, settings, tmp_path):
    settings.EMAIL_BACKEND = "django.core.mail.backends.filebased.EmailBackend"
    settings.EMAIL_FILE_PATH = tmp_path / "mail"
    send_mail("News", "Hello", None, [contributor.email])
    [written] = settings.EMAIL_FILE_PATH.iterdir()
    renamed = written.rename(written.with_suffix(".eml"))

    account_erasure.erase(contributor)

    assert renamed.read_bytes() == b""

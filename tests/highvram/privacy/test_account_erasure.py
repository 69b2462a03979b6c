import json
import re

import pytest
from allauth.account.models import EmailAddress
from allauth.mfa.totp.internal.auth import TOTP
from django.contrib.sessions.models import Session
from django.core.files.storage import default_storage
from django.core.mail import send_mass_mail
from django.core.management import call_command
from django.db import connection
from django.test import Client

from digest.models import Subscriber
from highvram.accounts import roles
from highvram.accounts.models import User
from highvram.privacy import account_erasure
from records import queries as records
from records.infra import jobs
from records.infra.actors import credits_for
from records.log import integrity
from records.snapshots import sealing
from reviews import queries
from reviews.models import Decision, Item
from reviews.services import conversation
from tests.support.builders import PASSWORD, a_source, a_user, decide, propose
from tests.support.contributions import browsing_as, everything_exported, submit

NAME, ADDRESS, CREDIT = "Leaver.42", "gone-soon@example.org", "The Departing Lab"


def tables_holding(*words):
    found = set()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            cells = (
                bytes(cell) if isinstance(cell, memoryview) else cell
                for row in cursor.fetchall()
                for cell in row
            )
            text = " ".join(map(str, cells))
            if table == "django_session":
                text += str([session.get_decoded() for session in Session.objects.all()])
            if any(word.lower() in text.lower() for word in words):
                found.add(table)
    return found


@pytest.fixture
def leaver(db):
    user = roles.create_user(NAME, ["moderator"], password=PASSWORD, email=ADDRESS)
    browsing_as(user).post("/accounts/", {"credit": CREDIT, "decisions": "on", "questions": "on"})
    return User.objects.get(pk=user.pk)


def leave_traces(leaver, moderator, api):
    """Use every part of the site that might keep a name. Returns the item that was published."""
    published = decide(moderator, submit(leaver), private_note=f"{NAME} is reliable")
    jobs.run_due()
    asked = submit(leaver, a_source(title=f"By {NAME}", author=CREDIT, output=f"/home/{NAME.lower()}/models"))
    question = {"action": "request_changes", "version": 1, "reason": f"Which driver, {NAME}?"}
    api(moderator).post(f"submissions/{asked.pk}/decisions/", question, **{"Idempotency-Key": "a"})
    api(leaver).post(
        f"submissions/{asked.pk}/messages/", {"version": 2, "text": ADDRESS}, **{"Idempotency-Key": "a"}
    )
    propose(leaver, queries.record_ids(published)[0], {"value": "1.0"}, reason=f"Ask {ADDRESS}")
    other = decide(leaver, submit(a_user()), "request_changes", reason=f"Write to {ADDRESS.upper()}")
    decide(leaver, other, private_note=f"Checked by {NAME}")
    conversation.claim(actor=leaver, item_id=submit(a_user()).pk, seen=1)
    Subscriber.objects.create(email=ADDRESS)
    for door, field in (("/accounts/login/", "login"), ("/admin/login/", "username")):
        Client().post(door, {field: ADDRESS, "password": "wrong"}, REMOTE_ADDR="203.0.113.9")
    fields = {"roles": ["moderator", "editor"], "is_active": "on", "credit": CREDIT}
    browsing_as(a_user("admin")).post(f"/admin/accounts/user/{leaver.pk}/change/", fields)
    TOTP.activate(leaver, "JBSWY3DPEHPK3PXP")
    Client().post("/accounts/login/", {"login": NAME, "password": PASSWORD})  # left at the second factor
    return published


def test_fault_10_erasure_takes_the_name_and_address_and_leaves_the_history(leaver, moderator, api):
    published, script, here = leave_traces(leaver, moderator, api), api(leaver), browsing_as(leaver)
    sealed = default_storage.path(sealing.seal_now().file_name)
    decisions, personal = list(Decision.objects.values()), (NAME, ADDRESS, CREDIT, "203.0.113.9")
    assert tables_holding(*personal) >= {
        *(
            "accounts_user",
            "accounts_reply",
            "account_emailaddress",
            "axes_accessattempt",
            "digest_subscriber",
        ),
        *("django_admin_log", "django_session", "reviews_item", "reviews_mail", "reviews_text"),
    }

    assert here.post("/accounts/data/", {"password": PASSWORD}).url == "/"

    assert tables_holding(*personal) == set()
    assert list(Decision.objects.values()) == decisions
    assert leaver.pk in {decision["actor_id"] for decision in decisions}
    assert records.record(queries.record_ids(published)[0]).standing.submitters == (str(leaver.pk),)
    assert credits_for([str(leaver.pk)]) == {}
    assert sorted(item.status for item in queries.owned_by(leaver)) == ["accepted", "withdrawn", "withdrawn"]
    assert not Item.objects.exclude(claimant=None).exists()
    assert (script.get("submissions/").status_code, here.get("/mine/").status_code) == (401, 302)
    integrity.verify()
    call_command("verify", sealed, key=Client().get("/api/v1/log/key").text.strip())
    export = everything_exported()
    assert str(leaver.pk).encode() in export
    assert not any(word.encode() in export for word in personal)
    roles.create_user(NAME, ["contributor"], email=ADDRESS)


def test_erasure_takes_their_mail_out_of_the_data_folder_and_leaves_the_rest(leaver, settings, tmp_path):
    settings.EMAIL_BACKEND = "django.core.mail.backends.filebased.EmailBackend"
    settings.EMAIL_FILE_PATH = tmp_path / "mail"
    send_mass_mail([("News", "Hello", None, [to]) for to in ("a@example.org", ADDRESS, "b@example.org")])

    account_erasure.erase(leaver)

    [file] = settings.EMAIL_FILE_PATH.iterdir()
    assert re.findall("To: (.*)", file.read_text()) == ["a@example.org", "b@example.org"]


def test_erasure_needs_the_password(leaver):
    response = browsing_as(leaver).post("/accounts/data/", {"password": "wrong"})

    assert "That is not your password." in response.text
    assert User.objects.get().username == NAME


def test_a_name_that_is_an_everyday_word_erases_nothing_of_other_peoples(moderator, api):
    user = a_user(name="generation")
    own = submit(user, a_source(title="My generation run"))
    other = decide(
        moderator, submit(a_user(), a_source(title="A generation run")), "reject", reason="Not generation."
    )
    EmailAddress.objects.create(user=user, email="someone.else@example.org", verified=False)
    Subscriber.objects.create(email="someone.else@example.org")

    account_erasure.erase(user)

    theirs, erased = (api(moderator).get(f"submissions/{item.pk}/").json() for item in (other, own))
    [source] = erased["content"]["document"]["sources"]
    assert (source["title"], source["profiles"][0]["observations"][0]["metric"]) == (
        "My (erased) run",
        "generation",
    )
    assert (theirs["title"], theirs["timeline"][-1]["text"]) == ("A generation run", "Not generation.")
    assert Subscriber.objects.count() == 1


def test_the_download_has_everything_of_ones_own_and_no_secret(leaver, moderator, api):
    leave_traces(leaver, moderator, api)

    response = browsing_as(leaver).get("/accounts/data/download/")

    data = json.loads(response.content)
    assert (data["account"]["name"], data["account"]["credit"]) == (NAME, CREDIT)
    assert [item["status"] for item in data["items"]] == ["accepted", "changes_requested", "pending"]
    assert data["items"][1]["versions"][0]["content"]["document"]["sources"][0]["title"] == f"By {NAME}"
    assert [len(part) for part in (data["mail"], data["digest_subscriptions"])] == [2, 1]
    assert len(data["as_a_moderator"]["decisions"]) == 2
    for secret in (
        leaver.password,
        leaver.tokens.get().sha256,
        "JBSWY3DP",
        "is reliable",
        moderator.username,
    ):
        assert secret not in response.text

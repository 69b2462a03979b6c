import re

import pytest
from allauth.mfa.models import Authenticator
from allauth.mfa.totp.internal.auth import TOTP
from django.test import Client

from highvram.accounts import roles, tokens
from highvram.accounts.models import ApiToken, User
from records.infra.actors import credits_for
from tests.support.builders import PASSWORD, a_user
from tests.support.contributions import browsing_as


@pytest.fixture
def boss(db):
    return a_user("admin")


def test_a_token_is_shown_once_kept_as_a_hash_and_revoked_by_its_owner(contributor):
    client = browsing_as(contributor)
    token = re.search(r"hv_\w+", client.post("/accounts/tokens/", {"name": "laptop"}).text)[0]
    script, revoke = (
        Client(headers={"Authorization": f"Token {token}"}),
        f"/accounts/tokens/{ApiToken.objects.get().pk}/revoke/",
    )

    assert "hv_" not in client.post("/accounts/tokens/", {"name": "laptop"}).text
    assert token not in str(list(ApiToken.objects.values()))
    assert script.get("/accounts/tokens/").status_code == 302
    assert browsing_as(a_user()).post(revoke).status_code == 404
    assert script.get("/api/v1/submissions/").status_code == 200
    client.post(revoke)
    assert script.get("/api/v1/submissions/").status_code == 401


def test_credit_is_given_and_taken_back(contributor):
    client, me = browsing_as(contributor), str(contributor.pk)

    client.post("/accounts/", {"credit": "Bench Corner"})
    assert credits_for([me]) == {me: "Bench Corner"}
    client.post("/accounts/", {"credit": ""})
    assert credits_for([me]) == {}


def test_a_new_address_counts_once_it_is_verified(client, contributor, mailoutbox):
    client.force_login(contributor)
    asked = client.post("/accounts/email/", {"email": "new@example.org", "action_add": ""})
    assert mailoutbox == []
    client.post(asked.url, {"password": PASSWORD})
    assert User.objects.get().email == contributor.email

    client.post(re.search(r"/accounts/confirm-email/\S+", mailoutbox[0].body)[0])

    assert User.objects.get().email == "new@example.org"
    assert mailoutbox[1].to == [contributor.email]


def test_an_admin_changes_roles_and_the_history_says_who_and_why(boss, contributor):
    client, page = browsing_as(boss), f"/admin/accounts/user/{contributor.pk}/"
    before = contributor.history.count()
    fields = {"roles": ["moderator"], "is_active": "on", "why": "Helps with the queue", "is_superuser": "on"}

    for _ in range(2):
        client.post(f"{page}change/", fields)

    user, change = User.objects.get(pk=contributor.pk), contributor.history.latest()
    assert (user.is_staff, user.is_superuser, user.has_perm("reviews.decide")) == (True, False, True)
    assert (contributor.history.count() - before, change.history_user) == (1, boss)
    history = client.get(f"{page}history/").text
    assert "Helps with the queue" in history
    assert "moderator" in history
    assert client.get(f"{page}history/{change.history_id}/").status_code == 200
    assert (
        client.post(f"{page}history/{contributor.history.earliest().history_id}/", fields).status_code == 403
    )


def test_an_admin_deletes_nobody_and_cannot_lock_themselves_out(boss, contributor):
    client = browsing_as(boss)

    assert client.post(f"/admin/accounts/user/{contributor.pk}/delete/", {"post": "yes"}).status_code == 403
    for fields in ({"roles": ["editor"], "is_active": "on"}, {"roles": ["admin"]}):
        assert "lock you out" in client.post(f"/admin/accounts/user/{boss.pk}/change/", fields).text
    assert roles.of(User.objects.get(pk=boss.pk, is_active=True)) == list(roles.PERMISSIONS)


def test_switching_an_account_off_ends_its_sessions_and_tokens(boss, contributor, api):
    here, script = browsing_as(contributor), api(contributor)

    browsing_as(boss).post(f"/admin/accounts/user/{contributor.pk}/change/", {"roles": ["contributor"]})

    assert (here.get("/mine/").status_code, script.get("submissions/").status_code) == (302, 401)


@pytest.mark.parametrize(
    ("action", "left"),
    [
        ("revoke_tokens", ApiToken.objects),
        ("remove_second_factor", Authenticator.objects),
        ("erase", ApiToken.objects),
    ],
)
def test_an_admins_action_on_an_account_asks_first(boss, contributor, action, left):
    tokens.create(contributor, "lost")
    TOTP.activate(contributor, "JBSWY3DPEHPK3PXP")
    client, fields = browsing_as(boss), {"action": action, "_selected_action": [contributor.pk]}

    assert contributor.username in client.post("/admin/accounts/user/", fields).text
    assert left.exists()
    client.post("/admin/accounts/user/", fields | {"confirmed": "yes"})
    assert not left.exists()
    assert client.get(f"/admin/accounts/user/{contributor.pk}/change/").status_code == 200

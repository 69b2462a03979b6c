import re
from datetime import timedelta

import pytest
import time_machine
from allauth.mfa.totp.internal import auth as totp
from axes.models import AccessAttempt
from django.contrib.auth import get_user
from django.test import Client
from django.utils import timezone

from digest.models import Subscriber
from highvram.accounts import roles, tasks
from highvram.accounts.models import User
from tests.support.builders import PASSWORD, a_user

pytestmark = pytest.mark.django_db
SECRET = "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP"
DOORS = {"/accounts/login/": "login", "/admin/login/": "username"}


def sign_in(client, door, name, password=PASSWORD, **headers):
    return client.post(door, {DOORS[door]: name, "password": password}, headers=headers)


def is_in(client):
    return get_user(client).is_authenticated


def sign_up(client, name="newcomer", **more):
    fields = {"username": name, "email": f"{name}@example.org", "password1": PASSWORD, "password2": PASSWORD}
    return client.post("/accounts/signup/", fields | more)


def link_in(mail):
    return re.search(r"https?://[^/]+(/accounts/\S+)", mail.body)[1]


def current_code(secret=SECRET):
    return totp.format_hotp_value(totp.hotp_value(secret, int(timezone.now().timestamp()) // 30))


@pytest.mark.parametrize("door", DOORS)
@pytest.mark.parametrize("email", ["", "Made@Example.org"])
def test_an_account_made_by_the_operator_signs_in_at_once(client, door, email, mailoutbox):
    roles.create_user("made", ["moderator"], password=PASSWORD, email=email)

    response = sign_in(client, door, "made")

    assert response.url == ("/admin/" if "admin" in door else "/mine/")
    assert client.get("/admin/").status_code == 200
    assert mailoutbox == []


def test_djangos_own_ways_of_signing_in_work(moderator):
    forced, checked = Client(), Client()
    forced.force_login(moderator)

    assert checked.login(username=moderator.username, password=PASSWORD)
    assert forced.get("/admin/").status_code == checked.get("/admin/").status_code == 200


def test_signing_in_adds_nothing_to_the_history_of_roles(client, moderator):
    before = moderator.history.count()

    sign_in(client, "/accounts/login/", moderator.email)

    assert is_in(client)
    assert moderator.history.count() == before


@pytest.mark.parametrize(
    ("onward", "lands"), [("/admin/auth/", "/admin/auth/"), ("//example.org/", "/admin/")]
)
def test_the_admin_login_leads_on_only_within_the_site(client, moderator, onward, lands):
    fields = {"username": moderator.username, "password": PASSWORD, "next": onward}

    assert client.post("/admin/login/", fields).url == lands


def test_a_newcomer_is_a_contributor_once_their_address_is_verified(client, mailoutbox):
    sign_up(client, credit="A newcomer")
    sign_in(client, "/accounts/login/", "newcomer")
    assert not is_in(client)

    link = link_in(mailoutbox[0])
    client.get(link)  # as a mail scanner would
    assert not User.objects.get().emailaddress_set.get().verified
    client.post(link)
    sign_in(client, "/accounts/login/", "newcomer")

    user = get_user(client)
    assert (user.credit, user.is_staff, user.has_perm("reviews.submit")) == ("A newcomer", False, True)


def test_a_sign_up_that_is_never_verified_is_erased_and_takes_nothing_with_it(contributor, mailoutbox):
    for name in ("verified", "abandoned"):
        sign_up(Client(), name)
    Client().post(link_in(mailoutbox[0]))
    Subscriber.objects.create(email="abandoned@example.org")

    for days, left in ((13, 3), (15, 2)):
        with time_machine.travel(timezone.now() + timedelta(days=days)):
            tasks.tidy()
        assert User.objects.filter(erased_at=None).count() == left

    assert not User.objects.filter(email="abandoned@example.org").exists()
    assert Subscriber.objects.exists()


def test_signing_up_with_a_known_address_does_not_say_that_it_is_known(client, contributor):
    assert sign_up(client, email=contributor.email).url == sign_up(Client(), "other").url
    assert not User.objects.filter(username="newcomer").exists()


def test_a_forgotten_password_is_reset_by_a_link_to_the_public_address(
    client, contributor, mailoutbox, settings
):
    settings.MAIL_LINKS_FOLLOW_REQUEST, settings.BASE_URL = False, "https://vram.example.org"
    for _ in range(5):
        sign_in(client, "/accounts/login/", contributor.username, "forgotten")
    client.post("/accounts/password/reset/", {"email": contributor.email}, headers={"Host": "localhost"})

    assert "https://vram.example.org/accounts/password/reset/key/" in mailoutbox[0].body
    form = client.get(link_in(mailoutbox[0])).url
    client.post(form, {"password1": "another long password", "password2": "another long password"})
    sign_in(client, "/accounts/login/", contributor.username, "another long password")
    assert is_in(client)


def test_sign_ups_are_limited_and_can_be_closed(settings):
    settings.SIGNUPS_PER_HOUR = 1
    assert [sign_up(Client(), name).status_code for name in ("one", "two")] == [302, 429]

    settings.SIGNUPS_PER_HOUR, settings.SIGNUP_OPEN = 10, False
    sign_up(Client(), "three")
    assert [user.username for user in User.objects.all()] == ["one"]


@pytest.mark.parametrize("door", DOORS)
def test_no_login_form_goes_round_a_second_factor(client, moderator, door):
    totp.TOTP.activate(moderator, SECRET)

    assert sign_in(client, door, moderator.username).url == "/accounts/2fa/authenticate/"
    assert client.get("/admin/").status_code == 302
    client.post("/accounts/2fa/authenticate/", {"code": "abcdef"})
    assert not is_in(client)
    client.post("/accounts/2fa/authenticate/", {"code": current_code()})
    assert client.get("/admin/").status_code == 200


def test_codes_cannot_be_guessed_at_length(client, moderator):
    totp.TOTP.activate(moderator, SECRET)
    sign_in(client, "/admin/login/", moderator.username)

    for _ in range(10):
        client.post("/accounts/2fa/authenticate/", {"code": "abcdef"})

    assert client.post("/accounts/2fa/authenticate/", {"code": current_code()}).status_code == 429
    assert not is_in(client)


def test_five_wrong_passwords_at_either_door_in_any_spelling_lock_both_for_a_while(client, moderator):
    spellings = [moderator.username, moderator.username.upper(), moderator.email]
    for door, name in zip([*DOORS] * 3, (spellings * 2)[:5], strict=False):
        sign_in(client, door, name, "wrong")

    for door in DOORS:
        response = sign_in(client, door, moderator.username)
        assert (response.status_code, response["Retry-After"]) == (429, "900")
    assert moderator.username not in str(list(AccessAttempt.objects.values())).lower()
    with time_machine.travel(timezone.now() + timedelta(minutes=16)):
        assert sign_in(client, "/admin/login/", moderator.username).status_code == 302


def test_behind_a_proxy_the_lock_holds_for_the_address_that_the_proxy_saw(client, moderator, settings):
    settings.TRUSTED_PROXIES = 1

    def attempt(forwarded, password=PASSWORD, name=moderator.username):
        return sign_in(
            Client(), "/admin/login/", name, password, **{"X-Forwarded-For": forwarded}
        ).status_code

    for claimed in range(5):
        attempt(f"198.51.100.{claimed}, 203.0.113.7", "wrong")

    assert attempt("198.51.100.99, 203.0.113.7") == 429
    assert attempt("203.0.113.8") == 302
    assert attempt("203.0.113.7", name=a_user("moderator").username) == 302
    assert attempt("unknown", "wrong") == 200

"""Public responses: kept in memory, validated and compressed, and never stale or shared when they are personal."""

import gzip
import threading
import traceback
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.db import connection, transaction
from django.http import HttpResponse
from django.middleware.csrf import get_token
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import path, resolve

from highvram.accounts import tokens
from highvram.accounts.models import User
from highvram.http import cacheable, response_cache
from highvram.privacy import account_erasure, redaction
from highvram.web.models import Guide, SiteText
from records import queries
from records.infra import jobs
from records.infra.db import sql
from records.log import store, versions
from records.models import Hardware, Job, TableChange
from records.queries import reading
from reviews.services import moderation
from tests.highvram.test_every_route import ACCESS, World, table
from tests.support.builders import a_user, correct, publish
from tests.support.contributions import browsing_as
from tests.support.routes import routes

GZIP = {"Accept-Encoding": "gzip, br"}
PADDING = "Long enough to compress. " * 40


def ask(client, address, **headers):
    """The response, and the statements that it took."""
    with CaptureQueriesContext(connection) as captured:
        response = client.get(address, **headers)
    return response, [query["sql"] for query in captured]


def cached(client, address):
    client.get(address)
    response, statements = ask(client, address)
    assert (response.status_code, len(statements)) == (200, 1)
    return response


def test_an_etag_gives_304_in_one_query_and_outlasts_writes_that_change_nothing(db, client):
    publish("one")
    first = client.get("/records/one/")
    again = {"If-None-Match": first["ETag"]}

    response, statements = ask(client, "/records/one/", headers=again)
    publish()

    assert (response.status_code, response.content, len(statements)) == (304, b"", 1)
    assert (response["Cache-Control"], response["Vary"]) == ("no-cache", "Cookie, Accept-Encoding")
    assert Client().get("/records/one/", headers=again).status_code == 304
    assert client.get("/records/one/", headers=again).status_code == 304


def test_a_cached_response_has_the_headers_of_the_first(db, client):
    publish("one")
    for address in ("/", "/api/v1/records/"):
        first, second = (dict(client.get(address).headers) | {"X-Request-ID": ""} for _ in range(2))
        assert first == second
        assert {"Content-Security-Policy", "X-Frame-Options", "X-Content-Type-Options"} <= second.keys()


@pytest.mark.parametrize("address", ["/", "/records/one/", "/sources/post-one/", "/api/v1/records/"])
def test_a_decision_and_a_redaction_show_on_the_next_request(client, contributor, moderator, address):
    publish("one", value="123.4", author="Somebody Private")
    before = cached(client, address)
    assert "Somebody Private" in before.text

    correct(contributor, moderator, "one", {"value": "567.8"})
    assert "567.8" in client.get(address, headers={"If-None-Match": before["ETag"]}).text

    cached(client, address)
    changes = {"source.author": None}
    redaction.redact(actor=a_user("admin"), record_id="one", seen=2, changes=changes, reason="Asked.")
    assert "Somebody Private" not in client.get(address).text


def test_credit_and_its_erasure_show_on_the_next_request(client, contributor):
    publish("one", submitter=contributor)
    cached(client, "/records/one/")

    User.objects.filter(pk=contributor.pk).update(credit="Ada Example")
    assert "Ada Example" in cached(client, "/records/one/").text

    account_erasure.erase(contributor)
    assert "Ada Example" not in client.get("/records/one/").text


def test_any_way_of_writing_a_tracked_table_shows_and_ends_only_what_read_it(db, client):
    publish("one")
    for address in ("/", "/records/one/"):
        cached(client, address)

    SiteText.objects.bulk_create([SiteText(place="deals", text="First words")])
    assert "First words" in cached(client, "/").text
    sql.execute("UPDATE web_sitetext SET text = 'Other words'")
    assert "Other words" in cached(client, "/").text
    with transaction.atomic():
        sql.execute("DELETE FROM web_sitetext")
        assert "Other words" not in cached(client, "/").text
        transaction.set_rollback(True)

    assert "Other words" in client.get("/").text
    assert len(ask(client, "/records/one/")[1]) == 1


def test_the_catalogue_shows_on_the_next_request(db, client):
    publish(changes={"profile.hardware.name": "Zorblax"})
    assert cached(client, "/api/v1/records/?hardware=RTX+4090").json()["results"] == []

    card = Hardware.objects.get(name="RTX 4090")
    card.aliases = [*card.aliases, "Zorblax"]
    card.save()

    assert len(client.get("/api/v1/records/?hardware=RTX+4090").json()["results"]) == 1


def test_a_citation_has_todays_date(db, client):
    publish("one")
    with time_machine.travel(datetime(2031, 5, 6, 23, 59, tzinfo=UTC)) as clock:
        assert "2031-05-06" in cached(client, "/records/one/").text
        clock.shift(timedelta(minutes=2))
        assert "2031-05-07" in client.get("/records/one/").text


def test_people_who_sign_in_and_strangers_get_nothing_of_each_other(client, moderator):
    publish("one")
    own = browsing_as(moderator)
    own.get("/")  # the first page sets a cookie
    for visitor in (own, client, own, client):
        response = visitor.get("/", headers=GZIP)
        body = response.content if visitor is own else gzip.decompress(response.content)
        assert (b"My contributions" in body) == (visitor is own)
        assert response["Cache-Control"] == ("private, no-cache" if visitor is own else "no-cache")

    cached(client, "/api/v1/records/")
    assert client.get("/api/v1/records/", headers={"Authorization": "Token revoked"}).status_code == 401
    assert client.get("/api/v1/records/", headers={"Host": "elsewhere.example"}).status_code == 400


@pytest.mark.parametrize("address", ["/", "/api/v1/records/", "/records.csv", "/api/v1/log/"])
def test_what_is_public_is_compressed_for_those_who_ask(db, client, address):
    publish("one")
    for _ in range(2):
        plain, packed = client.get(address), client.get(address, headers=GZIP)

        assert gzip.decompress(packed.getvalue()) == plain.getvalue()
        assert (plain.get("Content-Encoding"), packed["Content-Encoding"]) == (None, "gzip")
        assert "Accept-Encoding" in plain["Vary"]
    assert "Content-Encoding" not in client.get(address, headers={"Accept-Encoding": "gzip;q=0, br"})
    if not packed.streaming:
        assert (packed["ETag"], int(packed["Content-Length"])) == (f"W/{plain['ETag']}", len(packed.content))
        assert client.get(address, headers=GZIP | {"If-None-Match": packed["ETag"]}).status_code == 304


def test_what_may_hold_a_secret_is_neither_compressed_nor_shared(moderator):
    own, token = browsing_as(moderator), {"Authorization": f"Token {tokens.create(moderator, 'test')}"}
    responses = [
        *(Client().get(address, headers=GZIP) for address in ("/snapshots/", "/accounts/password/reset/")),
        *(own.get(address, headers=GZIP) for address in ("/accounts/tokens/", "/mine/", "/admin/")),
        Client().get("/api/v1/queue/health/", headers=GZIP | token),
    ]

    for response in responses:
        assert response.status_code == 200
        assert "Content-Encoding" not in response
        assert "private" in response["Cache-Control"]


def careless(request, what):
    made = {
        "nothing": lambda: "",
        "csrf": lambda: get_token(request),
        "nonce": lambda: str(request.csp_nonce),
        "untracked": Job.objects.count,
        "write": lambda: Guide.objects.update(title="Counted"),
        "header": lambda: "",
    }[what]()
    careless.calls += 1
    return HttpResponse(f"{PADDING}{made}", headers={"Vary": "Accept-Language"} if what == "header" else {})


def overtaken(request):
    said = SiteText.objects.count()
    if not said:  # another client's write, which the view's own statements do not include
        connection.connection.cursor().execute(
            "INSERT INTO web_sitetext (place, heading, text, url, link_text) VALUES ('help', '', '', '', '')"
        )
    return HttpResponse(said)


urlpatterns = [path("overtaken/", overtaken), path("<what>/", careless)]


@pytest.fixture
def own_views(db, settings, monkeypatch):
    settings.ROOT_URLCONF, careless.calls = __name__, 0
    monkeypatch.setattr(cacheable, "VIEWS", (__name__,))


@pytest.mark.parametrize("what", ["nothing", "csrf", "nonce", "untracked", "write", "header"])
def test_a_response_is_kept_only_if_nothing_unseen_can_change_it(own_views, client, what):
    responses = [client.get(f"/{what}/", headers=GZIP) for _ in range(2)]

    assert careless.calls == (1 if what == "nothing" else 2)
    assert ("Content-Encoding" in responses[1]) == (what not in ("csrf", "nonce"))


def test_a_write_while_a_page_is_made_ends_that_page(own_views, client):
    assert [client.get("/overtaken/").text for _ in range(2)] == ["0", "1"]


def test_a_table_whose_triggers_are_not_installed_yet_is_not_trusted(db, client):
    TableChange.objects.filter(table_name="web_sitetext").delete()
    client.get("/")

    assert len(ask(client, "/")[1]) > 1


def test_the_least_recently_used_response_makes_room(own_views, client, monkeypatch):
    monkeypatch.setattr(response_cache, "MAX_BYTES", 25_000)  # two of these
    made = []
    for page in "abacab":
        client.get(f"/nothing/?{page}")
        made.append(careless.calls)

    assert made == [1, 2, 2, 3, 3, 4]


@pytest.mark.parametrize("address", ["/?hardware=RTX+4090", "/table/", "/gaps/", "/api/v1/records/"])
def test_a_request_reads_the_logs_head_once(moderator, address):
    store.new_cache_epoch()  # so that nothing is left of earlier tests
    publish()
    client = browsing_as(moderator)
    client.get(address)
    publish()

    assert sum("log_head" in statement for statement in ask(client, address)[1]) == 1


def test_a_reading_follows_a_later_size_that_it_has_seen_and_its_own_writes(moderator):
    publish("one")
    with reading.reading() as reads:
        reads.state = earlier = store.state()._replace(size=0)
        assert reading.log_state() == earlier
        assert store.size() == reading.log_state().size == 1

        with transaction.atomic():
            moderation.retract_record(actor=moderator, record_id="one", seen=1, reason="Faulty.")
            assert queries.totals(queries.Filters()) == (0, 0)
            transaction.set_rollback(True)
        assert queries.totals(queries.Filters()) == (1, 1)


@pytest.mark.postgresql
def test_writers_of_a_tracked_table_do_not_wait_for_each_other(transactional_db):
    def add(place):
        SiteText.objects.create(place=place)
        seen.append(versions.current())
        connection.close()

    seen = [versions.current()]
    with transaction.atomic():
        SiteText.objects.create(place="help")
        other = threading.Thread(target=add, args=["deals"])
        other.start()
        other.join()
    seen.append(versions.current())
    add("workshop")
    jobs.enqueue("anything")

    assert len(set(seen)) == 4
    assert versions.current() == seen[-1]
    assert TableChange.objects.filter(table_name="web_sitetext").count() == 1


# What `records.queries.cache` may read: a change to these moves the log's head too.
FOLLOW_THE_HEAD = {"records_hardware", "records_knownmodel", "records_snapshot"}
ASKING = {
    "/api/v1/compare/": "?a={record}&b={record}",
    "/compare/": "?a={record}",
    **dict.fromkeys(["/worksheet/worksheet.txt", "/worksheet/worksheet.csv"], "?ids={record}"),
    **dict.fromkeys(
        ["/changes/feed.xml", "/api/v1/changes/", "/api/v1/changes/sources/"], "?since=1&until=1"
    ),
}


@pytest.mark.sqlite
def test_every_cacheable_route_is_made_only_of_what_the_cache_watches(db, tmp_path):
    world, access, wrong, checked = World(tmp_path), table(ACCESS), [], 0
    tomorrow = datetime.now(UTC).replace(hour=0, minute=0) + timedelta(days=1)
    another = {
        "headers": {"User-Agent": "Other", "Accept-Language": "fr", "Accept": "*/*"},
        "REMOTE_ADDR": "::2",
    }

    def spy(execute, statement, *more):
        used = {name for name in reading.ordinary_tables() if f'"{name}"' in statement}
        if untracked := used - cacheable.tracked_tables():
            wrong.append(f"{address} reads {untracked}: list its model in highvram/http/cacheable.py")
        used -= {"reviews_rawoutput"} if '"is_logged" IS NULL' in statement else set()  # no write adds one
        in_cache = used - FOLLOW_THE_HEAD and "with_cache" in [
            frame.name for frame in traceback.extract_stack()
        ]
        if in_cache:
            wrong.append(f"{address} reads {used} inside a cache that goes only by the log's head")
        return execute(statement, *more)

    for route in routes():
        if route.name.startswith("/admin/") or not cacheable.is_cacheable(resolve(world.address(route)).func):
            continue
        address, client = (
            world.address(route) + ASKING.get(route.name, "").format(record=world.record.id),
            Client(),
        )
        with time_machine.travel(tomorrow) as clock:
            with connection.execute_wrapper(spy):
                first = client.get(address)
            if "no-store" in first["Cache-Control"] or first.cookies or first.streaming:
                wrong.clear()
                continue
            if "stranger" not in access[route.name] or route.name.endswith("download/"):
                assert first.status_code >= 400, address
                continue
            assert (first.status_code, len(ask(client, address)[1]), wrong) == (200, 1, []), address
            clock.shift(timedelta(hours=23, minutes=50))
            assert Client().get(address, **another).text == first.text, (
                f"{address} goes by the hour or the visitor"
            )
            checked += 1

    assert checked > 40

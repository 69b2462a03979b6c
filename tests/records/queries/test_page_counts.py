"""A page counts exactly up to a bound, and past it says so. What it lists is the same either way."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from lxml import html

from records import queries
from records.domain.collections import Mark, Origin, Upstream
from records.log import store
from records.queries import Filters, matches, page_counts, paging, searching, table
from records.queries.page_counts import Over
from records.services import collections
from reviews.services import loading, moderation
from tests.support.builders import a_source, publish, read

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def six_records_and_low_bounds(db, monkeypatch):
    for module in (matches, page_counts):
        monkeypatch.setattr(module, "MAX_COUNTED", 4)
    monkeypatch.setattr(matches, "_SPARE", 1)
    monkeypatch.setattr(searching, "FIRST_SOURCES", 3)
    monkeypatch.setattr(paging, "_NEAREST", 2)
    cards = ["RTX 4090"] * 4 + ["RTX 5090"] * 2
    sources = (a_source(f"r{n}", changes={"profile.hardware.name": card}) for n, card in enumerate(cards))
    loading.publish(read(*sources))


def retract(moderator, name):
    moderation.retract_record(actor=moderator, record_id=name, seen=1, reason="A faulty run.")


def text_at(response, path):
    return " ".join("".join(html.fromstring(response.text).xpath(f"{path}//text()")).split())


@pytest.mark.parametrize("asked", [{"q": "llama"}, {"quantization": "Q4"}, {"q": "llama", "test": "tg128"}])
def test_the_count_follows_the_log_across_the_bound(moderator, asked):
    def totals():
        observations, sources = page_counts.totals(Filters(**asked))
        return f"{observations:,}", sources

    seen = [totals()]
    for name in ("r0", "r5"):
        retract(moderator, name)
        seen.append(totals())
    publish()

    assert [*seen, totals()] == [("over 4", None), ("over 4", None), ("4", 4), ("over 4", None)]
    assert queries.totals(Filters(**asked)) == (5, 5)
    assert page_counts.totals(Filters(**asked, size=3)) == (3, 3)


def test_the_running_counts_have_no_bound_but_know_the_sources_only_of_everything():
    found = [
        page_counts.totals(Filters(**asked))
        for asked in ({}, {"metric": "generation"}, {"hardware": "RTX 4090"})
    ]

    assert found == [(6, 6), (6, None), (4, 4)]
    assert not any(isinstance(observations, Over) for observations, _ in found)


@pytest.mark.parametrize("asked", [Filters(q="llama"), Filters(q="4090")], ids=["uncounted", "counted"])
def test_pages_lead_through_every_match_and_back(asked):
    newest_first = sorted(queries.matching(asked).values_list("since", flat=True), reverse=True)
    pages = [paging.page_of(asked, "", 1)]
    while pages[-1].following:
        pages.append(paging.page_of(asked, pages[-1].following, 1))

    assert [position for page in pages for position in page.positions] == newest_first
    assert [paging.page_of(asked, "", 1, before=page.preceding) for page in pages[1:]] == pages[:-1]


def test_a_facet_shows_numbers_only_where_they_are_exact(client):
    facet = "//section[h2='{}']/ul".format

    wide, narrowed = client.get("/?q=llama"), client.get("/?q=llama&hardware=RTX+5090")

    assert text_at(wide, "//*[@id='totals']") == "Over 4 observations"
    assert text_at(wide, facet("Runtime")) == "llama.cpp"
    assert text_at(narrowed, "//*[@id='totals']") == "2 observations 2 sources"
    assert text_at(narrowed, facet("Runtime")) == "llama.cpp 2"
    assert text_at(narrowed, facet("Hardware")) == "RTX 4090 × 1 RTX 5090 × 1"


def test_counts_by_collection_and_upstream_follow_marks_and_records(moderator):
    asked = [Filters(collection="logs"), Filters(upstream="current"), Filters(upstream="removed")]
    seen = [[page_counts.totals(each) for each in asked]]
    with store.writing() as log:
        origin = Origin(file_key="file", revision=None, stated=[])
        collections.describe_sources(log, "logs", {"post-r0": origin, "post-r1": origin}, store.Cause())
        collections.mark(log, "logs", {"r0": Mark(Upstream.REMOVED)}, store.Cause())
    seen.append([page_counts.totals(each) for each in asked])
    retract(moderator, "r1")
    seen.append([page_counts.totals(each) for each in asked])

    assert seen == [[(0, 0), (6, 6), (0, 0)], [(2, 2), (5, 5), (1, 1)], [(1, 1), (4, 4), (1, 1)]]


@pytest.mark.parametrize("query", ["", "q=llama&"])
def test_the_table_says_when_it_has_only_the_newest_and_a_test_s_own_page_has_all(client, monkeypatch, query):
    monkeypatch.setattr(table, "MAX_ON_PAGES", 2)
    [group] = client.get("/api/v1/table/").json()["groups"]

    page, own = client.get(f"/table/?{query}"), client.get(f"/table/?{query}group={group['id']}")

    assert "only the newest 2 observations" in page.text
    assert [f"/records/r{n}/" in page.text for n in range(6)] == [False] * 4 + [True] * 2
    assert "only the newest" not in own.text
    assert all(f"/records/r{n}/" in own.text for n in range(6))
    assert sum(len(row["records"]) for row in group["rows"]) == 6


def test_a_search_for_a_common_name_is_known_to_be_over_the_bound_without_reading_a_record(moderator):
    def totals(text):
        with CaptureQueriesContext(connection) as captured:
            found = page_counts.totals(Filters(q=text))
        return f"{found.observations:,}", any('"search"' in query["sql"] for query in captured)

    assert [totals(text) for text in ("llama 7b", "rtx", "rtx 40", "llama rtx", "llama tg128")] == [
        ("over 4", False),
        ("over 4", False),
        ("4", True),
        ("over 4", False),
        ("over 4", True),
    ]
    retract(moderator, "r0"), retract(moderator, "r1")
    assert totals("llama 7b") == ("4", True)


def test_the_newest_matches_are_found_past_a_long_run_of_other_entries_without_sorting_them_all(monkeypatch):
    monkeypatch.setattr(paging, "_FEW", 0)
    monkeypatch.delattr(paging, "matching_revisions")
    with store.writing() as log:
        origin = Origin(file_key="file", revision=None, stated=[])
        collections.describe_sources(log, "logs", {f"source{n}": origin for n in range(99)}, store.Cause())

    assert paging.page_of(Filters(hardware="RTX 4090"), "", 2).positions == (3, 2)

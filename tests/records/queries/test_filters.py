"""A name's count and the filter on that name rest on one rule, so they agree."""

import pytest

from highvram.api.records import RecordQuery
from highvram.web.public import params
from records import queries
from records.queries import conditions, name_groups
from records.queries.catalogue import cached_catalogue
from records.queries.counts import spelling_counts
from records.queries.filters import FILTER_NAMES, Filters
from tests.support.builders import publish
from tests.support.desk import QUEUE, Desk, submit
from tests.support.markup import Page

NAME, SYSTEM = "profile.hardware.name", "profile.hardware.system"


def test_hardware_counts_the_records_that_name_it_only_as_their_system(db):
    publish(changes={NAME: "Framework Desktop"})
    publish(changes={NAME: "Radeon 8060S", SYSTEM: "Framework Desktop (128 GB)"})
    publish(changes={NAME: "Framework Desktop", SYSTEM: "Framework Desktop"})

    listed = name_groups.hardware(spelling_counts(Filters())["hardware"], cached_catalogue()).values()

    counted = {entry.name: entry.records for entry in listed}
    assert counted["Framework Desktop"] == 3
    assert counted == {name: queries.matching(Filters(hardware=name)).count() for name in counted}


@pytest.mark.parametrize("few_lists", [100, 0])
def test_a_tag_counts_what_its_filter_finds(db, monkeypatch, few_lists):
    monkeypatch.setattr(conditions, "_FEW_LISTS", few_lists)
    for tags in (["Café", "x"], ["café"], ["CAFÉ"]):
        publish(changes={"profile.tags": tags})

    listed = name_groups.grouped("tag", spelling_counts(Filters())["tag"], cached_catalogue()).values()

    counted = {entry.name: entry.records for entry in listed}
    assert counted == {"Café": 2, "CAFÉ": 1, "x": 1}
    assert counted == {name: queries.matching(Filters(tag=name)).count() for name in counted}


def test_the_pages_and_the_api_take_every_filter():
    assert set(FILTER_NAMES) <= set(params.NAMES) & set(RecordQuery().fields)


@pytest.mark.parametrize("blank", [",", " ", ", ;|\t", "\u00a0\u200b\uff0c"])
def test_a_filter_of_only_separators_is_no_filter(client, api, blank):
    publish("cited")
    unfiltered = Page(client.get("/")).text

    for name in FILTER_NAMES:
        assert queries.matching(Filters(**{name: blank})).count() == 1, name
    for name in params.NAMES:
        assert Page(client.get("/", {name: blank})).text == unfiltered, name
        assert [found["id"] for found in api().get("records/", **{name: blank}).json()["results"]] == [
            "cited"
        ]


def test_a_separator_beside_other_text_still_filters(db):
    publish(changes={"profile.tags": ["a,b"]})

    assert [queries.matching(Filters(tag=tag)).count() for tag in ("a,b", ",x")] == [1, 0]


def test_the_admins_lists_take_separators_for_no_filter(moderator, contributor):
    publish("cited")
    submit(contributor)
    lists = {
        QUEUE: ("q", "status", "kind", "claim", "finding"),
        "/admin/records/revision/": ("q", "label", "status", "source"),
        "/admin/records/logentry/": ("kind", "record"),
        "/admin/records/hardware/": ("q", "vendor"),
        "/admin/reviews/decision/": ("q", "action__exact"),
    }

    for address, names in lists.items():
        desk = Desk(moderator)
        assert Page(desk.get(address, dict.fromkeys(names, ","))).links == Page(desk.get(address)).links


def test_a_blank_name_has_no_page_of_every_record(client, db):
    publish()

    assert [client.get(f"/{folder}/,/").status_code for folder in ("hardware", "models")] == [404, 404]

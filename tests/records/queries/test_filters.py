"""A name's count and the filter on that name rest on one rule, so they agree."""

import pytest

from highvram.api.records import RecordQuery
from highvram.web.public import params
from records import queries
from records.queries import name_groups, planning
from records.queries.catalogue import cached_catalogue
from records.queries.counts import spelling_counts
from records.queries.filters import FILTER_NAMES, Filters
from tests.support.builders import publish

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
    monkeypatch.setattr(planning, "_FEW_LISTS", few_lists)
    for tags in (["Café", "x"], ["café"], ["CAFÉ"]):
        publish(changes={"profile.tags": tags})

    listed = name_groups.grouped("tag", spelling_counts(Filters())["tag"], cached_catalogue()).values()

    counted = {entry.name: entry.records for entry in listed}
    assert counted == {"Café": 2, "CAFÉ": 1, "x": 1}
    assert counted == {name: queries.matching(Filters(tag=name)).count() for name in counted}


def test_the_pages_and_the_api_take_every_filter():
    assert set(FILTER_NAMES) <= set(params.NAMES) & set(RecordQuery().fields)

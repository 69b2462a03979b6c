import re
from itertools import pairwise
from urllib.parse import urlsplit

import pytest
from django.db import connection
from django.http import QueryDict
from django.test.utils import CaptureQueriesContext

from highvram.web.public.display import facets
from highvram.web.public.params import Params
from highvram.web.public.views import browse, sources, subjects
from records import queries
from records.queries import paging
from reviews.services import loading, moderation
from tests.support import builders
from tests.support.builders import a_source, publish
from tests.support.markup import accept_the_queue

NAME, COUNT = "profile.hardware.name", "profile.hardware.accelerator_count"


def a_sweep(name, lengths, **options):
    source = a_source(name, **options)
    [profile] = source["profiles"]
    source["profiles"] = [
        profile
        | {
            "workload": {"prompt_tokens": n},
            "observations": [profile["observations"][0] | {"id": f"{name}-{n}"}],
        }
        for n in lengths
    ]
    return source


def test_the_starter_data_is_listed_whole_and_as_printed(starter, read):
    page = read("/")

    assert "43 observations 7 sources" in page.text
    assert "not run by us" in page.text
    assert "11,992.70 ± 107.99" in page.text
    assert "262.0" in page.text
    assert len(set(page.record_ids)) == 43
    assert "30 observations 5 sources" in read("/?snapshot=2").text


def test_every_choice_counts_what_its_link_finds(starter):
    accept_the_queue()
    publish(changes={NAME: "H100", "profile.hardware.edition": "80GB", "profile.model.name": "unknown"})
    publish(changes={NAME: "H100 SXM", "profile.tags": ["Coding"]})

    for asked in (Params(), Params(metric="generation", q="qwen"), Params(snapshot="2")):
        choices = [c for facet in facets.facets(asked, asked.filters()) for c in facet.choices + facet.more]
        assert len(choices) > 10
        for choice in (choice for choice in choices if not choice.chosen):
            followed = Params.read(QueryDict(urlsplit(choice.url).query))
            assert (choice.text, queries.totals(followed.filters())[0]) == (choice.text, int(choice.records))


def test_an_accelerator_count_is_part_of_the_hardware_entry(read):
    publish("two", changes={NAME: "NVIDIA GeForce RTX 3090", COUNT: 2})
    publish("unsaid", changes={NAME: "rtx-3090", COUNT: None})

    assert "RTX 3090 count not reported 1 RTX 3090 × 2 1" in read("/").text
    assert read("/?hardware=RTX+3090&accelerator_count=2").record_ids == ["two"]
    assert read("/hardware/rtx-3090/?accelerator_count=unknown").record_ids == ["unsaid"]
    assert read("/hardware/3090/").record_ids == ["unsaid", "two"]


def test_an_empty_result_claims_nothing(read):
    publish()

    for url in ("/?q=nothing", "/?metric=nonsense", "/?accelerator_count=²", "/hardware/b200/"):
        assert "Absence is no claim" in read(url).text
    assert "before the first entry" in read("/?as_of=2020-01-01").text


@pytest.mark.parametrize(
    ("query", "status", "said"),
    [
        ("as_of=soon", 400, "not a date"),
        ("as_of=2999-01-01", 400, "future"),
        ("snapshot=9", 404, "not sealed"),
    ],
)
def test_a_bad_moment_is_named_and_the_other_filters_are_kept(read, query, status, said):
    publish("kept")
    publish("other")

    page = read(f"/?source=post-kept&{query}", status)

    assert said in page.text
    assert page.record_ids == ["kept"]


def test_a_change_shows_at_once_and_the_past_stays(starter, read, contributor, moderator):
    record_id = "lhl-20250806-rtx4090-fa0-pp512"
    assert "11,992.70" in read("/").text

    builders.correct(contributor, moderator, record_id, {"value": "11000.5"})

    assert "11,992.70" not in read("/").text
    for url in ("/?snapshot=3", "/sources/lhl-20250806/?snapshot=3"):
        assert "11,992.70" in (past := read(url)).text
        assert f"/records/{record_id}/?revision=1" in past.links


@pytest.mark.parametrize(
    ("start", "few"), [("/", 0), ("/hardware/rtx-4090/", 0), ("/models/llama-2-7b/", 100)]
)
def test_paging_shows_each_record_once(read, monkeypatch, start, few):
    monkeypatch.setattr(paging, "_FEW", few)
    monkeypatch.setattr(browse, "PAGE_SIZE", 4)
    monkeypatch.setattr(subjects, "PAGE_SIZE", 4)
    loading.publish(builders.read(*(a_sweep(f"s{n}", range(size)) for n, size in enumerate((3, 2, 9, 1, 4)))))

    seen, pages, url = [], [], start
    while url:
        page = read(url)
        assert 0 < len(page.record_ids) <= 4
        seen, pages, url = seen + page.record_ids, [*pages, page], page.following

    assert (seen[0][:2], seen[-1][:2]) == ("s4", "s0")
    for earlier, later in pairwise(pages):
        assert read(later.all("a", rel="prev")[0]["href"]).record_ids == earlier.record_ids
    assert pages[0].all("a", rel="prev") == []
    assert sorted(seen) == list(queries.matching(queries.Filters()).values_list("record_id", flat=True))


def test_a_large_source_and_the_index_of_sources_are_paged(read, monkeypatch):
    monkeypatch.setattr(sources, "PAGE_SIZE", 3)
    monkeypatch.setattr(sources, "INDEX_SIZE", 1)
    loading.publish(builders.read(a_sweep("a", range(5)), a_sweep("b", range(1))))

    assert read(read("/sources/post-a/").following).record_ids == ["a-3", "a-4"]
    assert "/sources/post-b/" in read("/sources/").links
    assert "/sources/post-a/" in read(read("/sources/").following).links


def test_nothing_is_ordered_by_its_figure(read):
    for name, value in (("a", "20"), ("b", "30"), ("c", "10")):
        publish(name, value=value)

    assert read("/").record_ids == read("/hardware/rtx-4090/").record_ids == ["c", "b", "a"]


def test_each_scope_unit_and_timing_has_its_own_table(read):
    source = a_source("mixed")
    [first] = source["profiles"][0]["observations"]
    others = (
        {"scope": "aggregate"},
        {"timing_definition": "After the first token."},
        {"metric": "time_to_first_token", "unit": "ms"},
        {"metric": "time_to_first_token", "unit": "s"},
        {"statistic": "median"},
    )
    source["profiles"][0]["observations"] += [
        first | other | {"id": f"o{n}"} for n, other in enumerate(others)
    ]
    loading.publish(builders.read(source))

    assert len((page := read("/sources/post-mixed/")).all("table")) == 5
    assert "Generation tokens/s scope not reported" in page.text
    for said in ("tokens/s Generation aggregate", "ms Time to first token", "Generation, median"):
        assert said in read("/").text


def test_a_source_gives_its_dates_silences_output_and_withdrawn_records(read, client, moderator):
    publish("row", published="2025-05", output="| pp512 | <b>1</b> |", notes=["Fans at full."])

    page = read("/sources/post-row/")
    assert "Published 2025-05 Edited Not reported Executed Not reported Accessed Not reported" in page.text
    assert re.search("Not reported ?Driver, .*KV cache type", page.text)
    assert "Fans at full." in page.text
    output = client.get(next(link for link in page.links if "/output/" in link))
    assert (output["Content-Type"], output.content) == ("text/plain; charset=utf-8", b"| pp512 | <b>1</b> |")

    moderation.retract_record(actor=moderator, record_id="row", seen=1, reason="Wrong card.")
    page = read("/sources/post-row/")
    assert page.record_ids == []
    assert "Wrong card." in page.text


def test_report_cards_join_spellings_and_mark_what_changes_a_figure(read):
    model, workload = "profile.model.name", "profile.workload."
    publish("a", changes={model: "Qwen3.8-27B", "qualifier": "up_to", workload + "speculative": "MTP"})
    publish(
        "b", changes={model: "Qwen 3.8 27B", "scope": "aggregate", workload + "offload": "experts in RAM"}
    )
    publish("c", changes={model: "Qwen3.8-27B", workload + "speculative": "off"})

    page = read("/models/qwen3.8-27b/")

    assert page.record_ids == ["c", "b", "a"]
    for said in (
        "up to 100.0 tokens/s",
        "Speculative: MTP",
        "Generation aggregate",
        "Offload: experts in RAM",
    ):
        assert said in page.text
    assert "Speculative: off" not in page.text
    assert "Prompt processing Not reported" in page.text


@pytest.mark.parametrize("name", ["a/b?c#d", "..", "通义千问 7B", "Intel(R) Arc(TM) A770", "unknown", "100%"])
def test_any_name_has_a_page(read, name):
    publish("odd", changes={NAME: name, "profile.model.name": name})

    for folder in ("/hardware/", "/models/"):
        [link] = read(folder).all("a", **{"class": "name"})
        assert read(link["href"]).record_ids == ["odd"]


def test_list_pages_have_fixed_query_counts(client, db):
    urls = "/ /?hardware=4090&q=llama /hardware/ /hardware/rtx-4090/ /models/ /models/llama-2-7b/ /metrics/"
    urls += " /sources/ /sources/post-sweep/ /compare/?a=sweep-0 /sitemap-records-0.xml"

    def counts():
        for url in urls.split():
            with CaptureQueriesContext(connection) as asked:
                assert client.get(url).status_code == 200
            yield url, len(asked)

    loading.publish(builders.read(a_sweep("sweep", range(35))))
    list(counts())  # the catalogue is read once, and outlives a change of records
    publish(changes={"profile.model.name": "Another"})  # what a new name means is read once
    publish()  # so that every list is drawn again
    few = dict(counts())
    more = (
        a_source(changes={"profile.model.name": f"Model {n % 3}" if n % 2 else "Llama 2 7B"})
        for n in range(30)
    )
    loading.publish(builders.read(a_sweep("sweep", range(60)), *more))

    assert dict(counts()) == few
    assert dict(counts())["/"] <= 4

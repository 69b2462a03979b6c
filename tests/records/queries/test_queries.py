from collections import Counter

from records import queries
from records.log import integrity, store
from records.models import Hardware
from records.queries import Filters
from reviews.services import moderation
from tests.support.builders import correct, label, publish


def found(**filters):
    return [record_id for record_id, _ in queries.documents(Filters(**filters), limit=500)]


def test_filters_match_any_spelling_and_agree_with_the_counts(starter):
    for filters, count in [
        ({}, 43),
        ({"hardware": "rtx-3090"}, 9),
        ({"hardware": "NVIDIA GeForce RTX 3090", "accelerator_count": "2"}, 5),
        ({"hardware": "RTX 3090", "accelerator_count": "unknown"}, 4),
        ({"hardware": "Mac Studio"}, 14),
        ({"hardware": "RTX 3090 Ti"}, 0),
        ({"model": "qwen 3.8 flash next", "metric": "corrected_decode"}, 4),
        ({"runtime": "LLAMA.CPP"}, 19),
        ({"source": "lhl-20250806"}, 4),
        ({"q": "rodrimora 5090"}, 8),
        ({"q": "Qwen3.8"}, 12),
        ({"q": "lhl-20250806-rtx4090-fa0"}, 2),
        ({"q": "%"}, 0),
        ({"accelerator_count": "many"}, 0),
    ]:
        assert len(found(**filters)) == queries.totals(Filters(**filters))[0] == count, filters


def test_each_facet_is_counted_under_the_other_filters(starter):
    filters = {"hardware": "RTX 3090", "metric": "generation"}

    counts = queries.facet_counts(Filters(**filters))

    assert counts["metric"] == Counter(generation=7, prompt_processing=2)
    assert counts["hardware"]["NVIDIA GeForce RTX 3090", None, 2] == 5
    assert counts["hardware"]["NVIDIA GeForce RTX 4090", None, 1] == 2
    assert counts == queries.facet_counts(Filters(**filters, size=store.size()))
    assert queries.facet_counts(Filters()) == queries.facet_counts(Filters(size=store.size()))


def test_no_answer_outlives_a_change(contributor, moderator):
    publish("one", changes={"profile.tags": ["coding"]})
    before = store.size()
    assert found(hardware="RTX 4090") == found(q="4090") == found(tag="coding") == ["one"]

    label(moderator, "one")
    assert queries.spellings()["label"] == {"source-checked": 1}
    correct(contributor, moderator, "one", {"profile.hardware.name": "RTX 5090"})
    assert found(hardware="RTX 4090") == found(q="4090") == []
    assert found(hardware="RTX 4090", size=before) == found(q="4090", size=before) == ["one"]

    assert found(hardware="Big Blackwell") == []
    card = Hardware.objects.get(name="RTX 5090")
    card.aliases = ["Big Blackwell"]
    card.save()
    assert found(hardware="Big Blackwell") == ["one"]

    moderation.retract_record(actor=moderator, record_id="one", seen=4, reason="Wrong post.")
    assert queries.totals(Filters()) == (0, 0)
    assert queries.sources() == []
    integrity.verify()


def test_sources_are_listed_by_key_with_their_counts(starter):
    page = queries.sources(after="brozkrut-20231123", limit=2)

    assert [(source["key"], count) for source, count in page] == [
        ("chibop1-20241214", 5),
        ("lhl-20250806", 4),
    ]


def test_a_name_can_match_by_only_some_of_its_editions_or_systems(db):
    for name, hardware in {
        "whole": {"name": "NVIDIA H100 PCIe"},
        "edition": {"name": "H100", "edition": "PCIe"},
        "other-edition": {"name": "H100", "edition": "SXM"},
        "studio": {"name": "M3 Ultra", "system": "Mac Studio 2025"},
        "nameless": {"system": "Mac Studio"},
        "no-system": {"name": "M3 Ultra"},
        "nothing": {},
    }.items():
        publish(name, changes={"profile.hardware": hardware})

    for wanted, ids in {
        "H100 PCIe": ["edition", "whole"],
        "H100": ["edition", "other-edition", "whole"],
        "Mac Studio": ["nameless", "studio"],
        "M3 Ultra": ["no-system", "studio"],
        "unknown": ["nameless", "nothing"],
    }.items():
        assert found(hardware=wanted) == found(hardware=wanted, metric="generation") == ids
        assert queries.totals(Filters(hardware=wanted)) == (len(ids), len(ids))

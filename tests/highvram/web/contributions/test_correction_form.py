import pytest

from records import queries as records
from records.domain.corrections import CORRECTABLE
from records.domain.fields import FIELDS
from reviews.models import Item
from tests.support.builders import a_user, correct, decide, publish
from tests.support.contributions import boxes_in, browsing_as

GROUNDS = {"category": "transcription_error", "reason": "The post says so."}
AWKWARD = {
    "source.title": "  Two\r\nlines ",
    "source.notes": ["One note\nof two lines", "Twice", "Twice"],
    "profile.workload.settings": {"a=b": " c ", "flags": "-x\n-y"},
    "profile.workload.flash_attention": False,
    "profile.workload.context_depth": 0,
    "profile.workload.peak_memory_per_device": [{"value": "1.50", "unit": "GB"}] * 2,
}
SAMPLES = {
    "text": ("Some text", "Some text"),
    "url": ("https://example.org/b", "https://example.org/b"),
    "date": ("2025-05", "2025-05"),
    "figure": ("262.0", "262.0"),
    "count": ("0", 0),
    "flag": ("no", False),
    "quantity": ("24.0GiB", {"value": "24.0", "unit": "GiB"}),
    "list": ("1 GB\r\n\r\n2 GB", ["1 GB", "2 GB"]),
    "map": ("n_batch = 2048\r\nflags=a=b", {"n_batch": "2048", "flags": "a=b"}),
}


@pytest.fixture
def send(contributor):
    """Open a form, type into some boxes, and send it."""
    client = browsing_as(contributor)

    def send(path, typed, opened=None):
        return client.post(path, boxes_in(opened or client.get(path)) | GROUNDS | typed)

    send.client = client
    return send


def proposed():
    return {path: change["new"] for path, change in Item.objects.get().latest().content["changes"].items()}


def test_every_correctable_field_can_be_changed(send):
    typed = {"metric": "time_to_first_token", "unit": "ms", "qualifier": "range", "scope": "aggregate"}
    expected = dict(typed)
    for path in set(CORRECTABLE) - typed.keys():
        typed[path], expected[path] = SAMPLES[FIELDS[path].kind.name]
    expected["profile.workload.peak_memory_per_device"] = [{"value": n, "unit": "GB"} for n in "12"]
    path = f"/records/{publish().id}/correct/"

    assert set(CORRECTABLE) <= boxes_in(send.client.get(path)).keys()
    assert send(path, typed).status_code == 302
    assert proposed() == expected


def test_the_form_comes_filled_in_and_proposes_only_what_was_changed(send):
    record = publish(changes=AWKWARD)
    path = f"/records/{record.id}/correct/"
    form = boxes_in(send.client.get(path))

    assert (form["value"], form["source_url"]) == ("100.0", record.source["url"])
    assert "This changes nothing" in send(path, {}).text
    send(path, {"value": "100.00", "profile.locator": "", "source.notes": form["source.notes"] + "\r\nMore"})
    assert proposed() == {
        "value": "100.00",
        "profile.locator": None,
        "source.notes": [*AWKWARD["source.notes"], "More"],
    }


@pytest.mark.sqlite
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("value", "-3"),
        ("value", ""),
        ("unit", "ms"),
        ("profile.workload.batch_size", "1.5"),
        ("profile.hardware.accelerator_memory", "24"),
        ("profile.hardware.system_memory", "lots"),
        ("profile.workload.settings", "no sign"),
        ("source.title", "a\x00b"),
        ("source_url", "javascript:alert(1)"),
        ("source_url", ""),
        ("reason", " "),
    ],
)
def test_a_fault_is_shown_at_its_box_and_the_rest_is_kept(send, name, text):
    response = send(f"/records/{publish().id}/correct/", {"profile.hardware.driver": "570.1", name: text})

    assert (response.status_code, list(response.context["form"].errors)) == (400, [name])
    assert boxes_in(response)["profile.hardware.driver"] == "570.1"
    assert not Item.objects.exists()


def test_a_double_click_files_one_correction(send):
    path = f"/records/{publish().id}/correct/"
    opened = send.client.get(path)

    receipts = {send(path, {"value": "99.5"}, opened).url for _ in range(2)}

    assert receipts == {f"/mine/{Item.objects.get().pk}/"}


def test_a_conflict_shows_the_record_as_it_is_now_with_the_edits_kept(send, moderator):
    record = publish()
    path = f"/records/{record.id}/correct/"
    opened = send.client.get(path)
    correct(a_user(), moderator, record.id, {"value": "98.0", "source.title": "A better title"})

    refused = send(path, {"value": "99.5"}, opened)

    assert refused.status_code == 409
    assert "98.0" in refused.context["form"].errors["value"][0]
    send(path, {}, refused)
    assert Item.objects.latest("pk").latest().content["changes"] == {"value": {"old": "98.0", "new": "99.5"}}


def test_a_correction_is_amended_in_place(send, moderator):
    receipt = send(f"/records/{publish().id}/correct/", {"value": "99.5", "source.author": "A typo"}).url
    item = decide(moderator, Item.objects.get(), "request_changes")
    author = records.record(item.record_id).source["author"]

    response = send(f"{receipt}amend/", {"source.author": author, "profile.hardware.driver": "570.1"})

    assert (response.url, Item.objects.get().status) == (receipt, "pending")
    assert proposed() == {"value": "99.5", "profile.hardware.driver": "570.1"}

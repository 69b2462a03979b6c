from datetime import date
from urllib.parse import urljoin

import pytest

from highvram.web.public.display import citations
from records.domain.fields import FIELDS
from records.domain.records import Label
from reviews.services import moderation
from tests.support.builders import a_record, a_user, correct, label, publish


def test_a_record_shows_every_field_and_its_value_as_stored(starter, read):
    page = read("/records/lhl-20250806-rtx4090-fa0-pp512/")

    assert "11,992.70 ± 107.99 tokens/s" in page.text
    assert "Value 11992.70" in page.text
    assert "Flash attention No" in page.text
    assert [field.title for field in FIELDS.values() if field.title not in page.text] == []
    assert "11,992.70" in page.all("meta", property="og:title")[0]["content"]


def test_a_record_links_to_the_others_of_its_profile(starter, read):
    stem = "/records/rapid-20260902-m3ultra-qwen38-flashnext-q4-p92"

    assert {f"{stem}-prefill/", f"{stem}-ttft/"} <= set(read(f"{stem}-decode/").links)


def test_a_correction_shows_old_new_and_why_and_the_past_can_be_read(read, contributor, moderator):
    publish("row", value="25.46")
    label(moderator, "row")
    correct(contributor, moderator, "row", {"value": "25.35"}, reason="First token counted.")

    now, then = read("/records/row/"), read("/records/row/?revision=2")

    assert "Corrected on" in now.text
    assert "Value 25.46 →became 25.35 First token counted." in now.text
    assert "Evidence Unreviewed" in now.text
    assert "This is revision 2 of 4" in then.text
    assert "Generation 25.46 tokens/s" in then.text
    assert "Evidence Source-checked" in then.text


def test_people_appear_by_their_credit_and_never_by_account(read):
    contributor, moderator = a_user(name="private-one"), a_user("moderator", "private-two")
    publish("row", submitter=contributor)
    correct(contributor, moderator, "row", {"value": "101"})
    label(moderator, "row", private_note="private-note")
    assert "private-" not in read("/records/row/").html

    for user, credit in ((contributor, "Bench Owner"), (moderator, "Night Desk")):
        user.credit = credit
        user.save()

    page = read("/records/row/")
    assert "Revision 2 was checked against the source by Night Desk" in page.text
    assert "Proposed by Bench Owner, accepted by Night Desk" in page.text


def test_a_self_check_says_so(read, moderator):
    publish("row", submitter=moderator)
    label(moderator, "row")

    assert "Source-checked (self-checked)" in read("/records/row/").text
    assert "Source-checked (self-checked)" in read("/").text


def test_a_label_shows_its_reproduction_and_any_disagreement(read, moderator):
    for name, value, build in (("row", "100", "6098"), ("near", "104", "7000"), ("far", "150", "6098")):
        publish(name, value=value, changes={"profile.runtime.build": build})
        label(moderator, name)
    seen = label(moderator, "row", Label.REPRODUCED, reproduction="near").revision
    moderation.link_disagreement(actor=moderator, record_id="row", other="far", seen=seen)

    page = read("/records/row/")

    assert "Reproduction: 104 tokens/s by author-near, on llama.cpp build 7000" in page.text
    assert "Disagreement: 150 tokens/s by author-far" in page.text
    assert "It reproduces 100 tokens/s" in read("/records/near/").text


def test_retracted_and_merged_ids_resolve_with_their_reason(read, moderator):
    for name in ("gone", "twin", "kept"):
        publish(name)
    moderation.retract_record(actor=moderator, record_id="gone", seen=1, reason="Wrong card.")
    moderation.merge_record(actor=moderator, record_id="twin", into="kept", seen=1, reason="Posted twice.")

    for url in ("/records/gone/", "/records/gone/?revision=1"):
        assert "Retracted. Wrong card." in (page := read(url)).text
        assert "/records/gone/correct/" not in page.links
    assert "Merged into kept. Posted twice." in read("/records/twin/").text
    assert read("/").record_ids == ["kept"]


def test_only_its_submitter_is_offered_a_retraction(read, client, contributor):
    publish("row", submitter=contributor)
    assert "/records/row/retraction/" not in read("/records/row/").links

    client.force_login(contributor)

    assert "/records/row/retraction/" in read("/records/row/").links


@pytest.mark.parametrize(
    ("url", "status", "said"),
    [
        ("/records/absent/", 404, "absent"),
        ("/records/row/?revision=2", 404, "revisions 1 to 1"),
        ("/records/row/?revision=x", 400, "whole number"),
        ("/sources/absent/", 404, "no source"),
        ("/hardware/absent/", 404, "absent"),
        ("/models/absent/", 404, "absent"),
        ("/?after=a:b", 400, "whole number"),
        ("/no/such/page/", 404, "no page at this address"),
    ],
)
def test_an_error_page_names_the_cause_and_offers_a_way_on(read, url, status, said):
    publish("row")

    page = read(url, status)

    assert said in page.text
    assert page.all("input", name="q")


def test_a_citation_credits_the_source_and_pins_the_revision(settings):
    settings.BASE_URL = "https://site.example"
    record = a_record("row", published="2025-08-06", author="a_b & c}", url="https://example.org/{x}")

    assert citations.text(record, date(2026, 10, 8)) == (
        "a_b & c} (2025-08-06). Post row. Generation: 100.0 tokens/s, Llama 2 7B on NVIDIA GeForce RTX 4090 × 1. "
        "https://example.org/{x}. HighVRAM record row, revision 1, unreviewed. "
        "https://site.example/records/row/?revision=1 (accessed 2026-10-08)."
    )
    entry = citations.bibtex(record, date(2026, 10, 8))
    assert r"author = {{a\_b \& c\textbraceright{}}}," in entry
    assert r"\url{https://example.org/%7Bx%7D}" in entry
    assert entry.count("{") == entry.count("}")


def test_a_redacted_record_keeps_its_history_and_no_page_keeps_the_text(read, api):
    publish("row", author="a private name")
    assert "a private name" in read("/").text

    body = {"revision": 1, "reason": "Personal data.", "changes": {"source.author": None}}
    assert api(a_user("admin")).post("records/row/redact/", body).status_code == 200

    assert "erased by a redaction" in read("/records/row/").text
    assert "erased by a redaction" in read("/records/row/?revision=1", 404).text
    for url in ("/", "/records/row/", "/sources/", "/sources/post-row/", "/hardware/rtx-4090/"):
        assert "a private name" not in read(url).html


def test_every_link_from_a_record_leads_somewhere(read, client, moderator):
    publish("row")
    label(moderator, "row")

    links = {urljoin("/records/row/", link) for link in read("/records/row/").links}

    local = (link for link in links if link.startswith("/"))
    assert [link for link in local if client.get(link, follow=True).status_code != 200] == []

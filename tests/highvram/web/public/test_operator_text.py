from django.template import Context, Template

from highvram.web.models import Guide, SiteText
from tests.support.builders import publish


def test_unset_text_and_links_are_hidden(read):
    SiteText.objects.create(place="deals")

    assert read("/").all("aside") == []
    read("/help/", 404)


def test_an_editor_sets_a_link_in_the_admin_and_it_has_history(read, client, editor):
    client.force_login(editor)

    client.post("/admin/web/sitetext/add/", {"place": "workshop", "url": "https://example.org/weekly"})

    page = read("/")
    assert "https://example.org/weekly" in page.links
    assert "Weekly workshop" in page.text
    assert "Deals" not in page.text
    assert SiteText.history.get().history_user_id == editor.pk


def test_a_link_must_be_to_the_web_and_a_guide_needs_a_subject(client, editor):
    client.force_login(editor)

    for body, said in (
        ({"url": "javascript:alert(1)", "model": "m"}, "valid URL"),
        ({"url": "https://example.org"}, "Name the hardware"),
    ):
        assert said in client.post("/admin/web/guide/add/", {"title": "T"} | body).content.decode()
    assert not Guide.objects.exists()


def test_a_newcomer_is_told_what_to_say(read):
    SiteText.objects.create(place="help", text="Post in the forum.")

    assert "/help/" in read("/").links
    for said in ("Post in the forum.", "Goal:", "Present hardware:", "Blocker:"):
        assert said in read("/help/").text


def test_guides_find_their_subject_in_any_spelling(read):
    publish(changes={"profile.hardware.name": "H100 SXM"})
    Guide.objects.create(title="Cooling", url="https://example.org/h", hardware="nvidia h100")
    Guide.objects.create(title="Templates", url="https://example.org/m", model="llama-2-7B")

    assert "https://example.org/h" in read("/hardware/h100-sxm/").links
    assert "https://example.org/h" not in read("/hardware/rtx-4090/").links
    assert "https://example.org/m" in read("/models/llama-2-7b/").links


def test_a_page_of_gaps_asks_for_its_guides_once(db, django_assert_num_queries):
    Guide.objects.create(title="Alone", url="https://example.org/1", gap="B200")
    Guide.objects.create(title="Paired", url="https://example.org/2", gap="rtx 5090 vs RTX 4090")
    template = Template('{% load guides %}{% gap_guides "RTX 4090" "RTX 5090" %}|{% gap_guides "B200" %}')

    with django_assert_num_queries(1):
        pair, alone = template.render(Context()).split("|")

    assert ("Paired" in pair, "Alone" in pair, "Alone" in alone) == (True, False, True)

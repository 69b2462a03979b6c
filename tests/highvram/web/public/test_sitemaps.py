from xml.etree import ElementTree

from django.template.loader import render_to_string

from highvram.web.public.views import sitemaps
from reviews.services import moderation
from tests.support.builders import publish


def test_the_sitemap_lists_every_active_record_and_only_pages_that_exist(
    client, settings, moderator, monkeypatch
):
    monkeypatch.setattr(sitemaps, "RANGE", 2)
    for name in ("a", "b", "gone", "c"):
        publish(name)
    moderation.retract_record(actor=moderator, record_id="gone", seen=1, reason="Wrong card.")

    def listed(path):
        locations = ElementTree.fromstring(client.get(path).content).iterfind(".//{*}loc")
        return [location.text.removeprefix(settings.BASE_URL) for location in locations]

    paths = [path for part in listed("/sitemap.xml") for path in listed(part)]

    assert [path for path in paths if "/records/" in path] == ["/records/a/", "/records/b/", "/records/c/"]
    assert {"/hardware/rtx-4090/", "/models/llama-2-7b/", "/sources/post-a/"} <= set(paths)
    assert [path for path in paths if client.get(path).status_code != 200] == []
    assert f"Sitemap: {settings.BASE_URL}/sitemap.xml" in client.get("/robots.txt").content.decode()


def test_the_pages_for_faults_need_neither_request_nor_database():
    for name in ("500.html", "400.html"):
        assert 'href="/"' in render_to_string(name)

"""Items in given states, and forms filled in as a browser would."""

import io
import zipfile
from html.parser import HTMLParser

from django.test import Client

from records.log import store
from records.snapshots import builder
from reviews.services import filing
from tests.support.builders import a_document, a_source


def a_post(rows=3, **source):
    """One source with one profile, whose rows are named r1, r2 and so on."""
    post = a_source(**source)
    [row] = post["profiles"][0]["observations"]
    post["profiles"][0]["observations"] = [
        row | {"id": f"r{n}", "value": f"{100 + 7 * n}.50"} for n in range(1, rows + 1)
    ]
    return post


def submit(owner, *sources):
    return filing.submit(actor=owner, document=a_document(*sources))


def browsing_as(user):
    client = Client()
    client.force_login(user)
    return client


def everything_exported():
    """The unpacked bytes of a full export, log included."""
    file = io.BytesIO()
    builder.export(file, store.size(), full=True)
    with zipfile.ZipFile(file) as export:
        return b"".join(export.read(name) for name in export.namelist())


class _Boxes(HTMLParser):
    def __init__(self):
        super().__init__()
        self.values, self.inside = {}, None

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag in ("textarea", "select"):
            self.inside = tag, given["name"]
            self.values[given["name"]] = ""
        elif tag == "option" and "selected" in given:
            self.values[self.inside[1]] = given["value"]
        elif tag == "input" and (given["type"] not in ("radio", "checkbox") or "checked" in given):
            self.values[given["name"]] = given.get("value", "").replace("\n", "").replace("\r", "")

    def handle_data(self, text):
        if self.inside and self.inside[0] == "textarea":
            self.values[self.inside[1]] += text.removeprefix("\n").replace("\r\n", "\n").replace("\n", "\r\n")

    def handle_endtag(self, tag):
        if tag in ("textarea", "select"):
            self.inside = None


def boxes_in(response):
    """What a browser would send from the page's main part, if nothing were typed."""
    parser = _Boxes()
    parser.feed(response.text.partition("<main")[2].partition("</main>")[0])
    return parser.values

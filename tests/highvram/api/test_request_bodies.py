"""DRF coerces and trims by default. API v1 keeps the answers that it was released with."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from reviews.intake.limits import MAX_OBSERVATIONS
from reviews.models import Item
from tests.reviews.intake.outputs import TABLE
from tests.support.builders import a_document, a_source, publish

pytestmark = pytest.mark.sqlite

DOCUMENT, WITH_A_BAD_VALUE = a_document(a_source("new")), a_document(a_source("new", value="fast"))
VALUE = "/sources/0/profiles/0/observations/0/value"
TOO_MANY = [{"profiles": [{"observations": [{}] * (MAX_OBSERVATIONS + 1)}]}]


def verdict(answer):
    body = answer.json()
    return answer.status_code, body.get("code"), [error["pointer"] for error in body.get("errors", ())]


def invalid(*pointers):
    return 400, "invalid", list(pointers)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (DOCUMENT, (201, None, [])),
        *((DOCUMENT | {"version": odd}, invalid("/version")) for odd in ("1", 1.0, True, None, 2)),
        *((DOCUMENT | {"format": odd}, invalid("/format")) for odd in (" highvram.submission", "", 1, "\0")),
        *((DOCUMENT | {"sources": odd}, invalid("/sources")) for odd in ([], {}, "text", None)),
        (DOCUMENT | {"sources": [1] * 500}, invalid(*(f"/sources/{place}" for place in range(100)))),
        (WITH_A_BAD_VALUE | {"a/b": 1, "version": "1"}, invalid("/version", "/a~1b", VALUE)),
        ({"sources": TOO_MANY}, (413, "too_large", [])),
        (None, invalid("")),
        ([], invalid("")),
    ],
)
def test_a_submission_is_not_coerced_and_names_all_its_faults(api, contributor, body, expected):
    assert verdict(api(contributor).post("submissions/", json.dumps(body))) == expected


def test_a_json_number_in_a_submission_keeps_its_digits(api, contributor):
    filed = api(contributor).post("submissions/", json.dumps(DOCUMENT).replace('"100.0"', "1.50")).json()

    assert filed["content"]["document"]["sources"][0]["profiles"][0]["observations"][0]["value"] == "1.50"


@pytest.mark.parametrize(
    ("query", "body", "pointer"),
    [
        ("on_behalf_of=", DOCUMENT, "/on_behalf_of"),
        ("on_behalf_of=+{name}", DOCUMENT, "/on_behalf_of"),
        ("on_behalf_of=nobody", WITH_A_BAD_VALUE, "/on_behalf_of"),
        ("add_to=", DOCUMENT, "/add_to"),
        ("add_to=+post-old", DOCUMENT, "/add_to"),
        ("add_to=", WITH_A_BAD_VALUE, VALUE),
    ],
)
def test_a_query_is_not_trimmed_and_empty_is_not_absent(api, contributor, moderator, query, body, pointer):
    publish("old")

    answer = api(moderator).post(f"submissions/?{query.format(name=contributor.username)}", body)

    assert verdict(answer) == invalid(pointer)
    assert not Item.objects.filter(filed_by=moderator).exists()


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ({"text": TABLE, "name": 5}, (200, None, [])),
        ({"text": f"{TABLE}\n\ud800"}, (200, None, [])),
        ({"text": ""}, (400, "unreadable", [])),
        *(({"text": odd}, invalid("/text")) for odd in (5, True, None, [TABLE])),
    ],
)
def test_pasted_output_must_be_text_and_its_reader_judges_the_rest(api, body, expected):
    assert verdict(api().post("parse/", json.dumps(body))) == expected


@pytest.mark.parametrize(
    ("fields", "files", "expected"),
    [
        ({"text": TABLE}, {}, (200, None, [])),
        ({"text": "junk", "file": "junk"}, {"other": TABLE}, (200, None, [])),
        ({"text": TABLE}, {"file": ""}, (400, "unreadable", [])),
        ({"text": ""}, {}, (400, "unreadable", [])),
        ({"file": TABLE}, {}, invalid("/file")),
    ],
)
def test_an_upload_is_a_file_under_any_name_or_else_text(db, client, fields, files, expected):
    uploads = {name: SimpleUploadedFile("run.md", text.encode()) for name, text in files.items()}

    assert verdict(client.post("/api/v1/parse/", fields | uploads)) == expected


@pytest.mark.parametrize(("refuse", "expected"), [([None], invalid("/refuse/0")), (None, (200, None, []))])
def test_a_refused_row_cannot_be_null(api, contributor, moderator, refuse, expected):
    item = api(contributor).post("submissions/", DOCUMENT).json()
    decision = {"action": "accept", "version": 1, "refuse": refuse}

    assert verdict(api(moderator).post(f"submissions/{item['id']}/decisions/", decision)) == expected

"""The readers behind the commands and the API."""

import io
import json
import zipfile
from unittest import mock
from urllib.parse import urlencode

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from highvram.api import parse
from records.infra.rate_limits import Limit
from records.models import Revision
from reviews.intake.files import read_sources
from reviews.models import Item, RawOutput
from reviews.services import loading
from tests.reviews.intake import outputs
from tests.support.builders import correct, publish

URL = "/api/v1/parse/"
PARTLY_READABLE = outputs.TABLE.replace("88.20", "inf")


def command(*args):
    printed = io.StringIO()
    with mock.patch("highvram.management.base.must_be_ready"):  # the test database has no data folder
        call_command(*args, stdout=printed, stderr=printed)
    return printed.getvalue()


@pytest.mark.sqlite
def test_parse_needs_no_site_and_names_skipped_rows_on_standard_error(site):
    result = site.attempt("parse", "-", stdin=PARTLY_READABLE)

    assert (result.returncode, result.stderr) == (0, "Skipped line 6: 'inf' is not a measurement.\n")
    assert json.loads(result.stdout) == outputs.read(PARTLY_READABLE).document
    assert not site.home.exists()


def test_parse_fails_when_nothing_can_be_read(tmp_path):
    (tmp_path / "run.txt").write_text(outputs.HEADER)

    with pytest.raises(CommandError, match="line 1: This table has a header but no rows"):
        command("parse", tmp_path / "run.txt")


def test_loading_output_and_then_its_parsed_document_publishes_it_once(db, tmp_path):
    (tmp_path / "run.txt").write_text(
        PARTLY_READABLE + "A private answer.\n" + outputs.OLLAMA, encoding="utf-8"
    )
    (tmp_path / "run.json").write_text(json.dumps(outputs.read((tmp_path / "run.txt").read_bytes()).document))

    first, again = (command("load", tmp_path / name, "--publish") for name in ("run.txt", "run.json"))

    assert "Skipped line 6" in first
    assert ("Published 4 new" in first, "Published 0 new" in again) == (True, True)
    assert "private" not in RawOutput.objects.get().content


def test_one_bad_cell_loads_nothing(db, tmp_path):
    (tmp_path / "a.csv").write_text("metric,value,unit\ngeneration,1,t/s\ngeneration,-1,t/s\n")

    with pytest.raises(CommandError, match="cell B3"):
        command("load", tmp_path / "a.csv", "--publish")

    assert not Revision.objects.exists()


def test_a_snapshot_reads_back_and_adds_nothing_to_its_own_site(starter, contributor, moderator, tmp_path):
    awkward = ["=1+1", "'quoted", " padded ", "n/a", "two\r\nlines", "\tTabbed", "e\u0301\xa0", '"a", b']
    for text in awkward:
        publish(title=text, notes=[text], changes={"profile.hardware.os": text, "value": "1.234"})
    correct(contributor, moderator, "lhl-20250806-rtx4090-fa0-pp512", {"value": "11992.00"})
    command("export", "-o", tmp_path / "now.zip")
    archive, items = zipfile.ZipFile(tmp_path / "now.zip"), Item.objects.count()

    for data in (
        archive.read("observations.csv"),
        archive.read("observations.json"),
        (tmp_path / "now.zip").read_bytes(),
    ):
        for load in (loading.publish, loading.queue):
            loaded = load(read_sources(io.BytesIO(data), "-"))
            assert (loaded.observations, loaded.added) == (43 + len(awkward), 0)
        assert outputs.read(data) == outputs.read(archive.read("observations.json"))
    assert Item.objects.count() == items


def test_a_stranger_may_send_output_raw_or_as_json_or_in_a_form_and_nothing_is_kept(db, client):
    answers = [
        client.post(URL, PARTLY_READABLE, content_type="text/plain"),
        client.post(URL, PARTLY_READABLE, content_type="application/x-www-form-urlencoded"),
        client.post(URL, {"text": PARTLY_READABLE}, content_type="application/json"),
        client.post(URL, {"file": SimpleUploadedFile("run.log", PARTLY_READABLE.encode("utf-16"))}),
        client.post(URL, {"text": PARTLY_READABLE}),
        client.post(
            URL, urlencode({"text": PARTLY_READABLE}), content_type="application/x-www-form-urlencoded"
        ),
    ]

    skipped = [{"line": 6, "reason": "'inf' is not a measurement."}]
    for answer in answers:
        assert answer.json() == {"document": outputs.read(PARTLY_READABLE).document, "skipped": skipped}
    assert not Item.objects.exists()


def test_what_parse_answers_can_be_submitted(api, contributor):
    for text, figures in (outputs.EVERY_TOOL["table"], outputs.EVERY_TOOL["ollama-api"]):
        document = api().post("parse/", {"text": text}).json()["document"]

        answer = api(contributor).post("submissions/", document)

        assert answer.status_code == 201
        assert Item.objects.get(pk=answer.json()["id"]).rows.count() == len(figures)


@pytest.mark.sqlite
@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        (b"", 400, "unreadable"),
        (outputs.HEADER, 400, "unreadable"),
        ('{"text": 5}', 400, "invalid"),
        ('{"text": "\\ud800"}', 400, "unreadable"),
        ("[" * 1000, 400, "malformed_json"),
        (b"a" * (10 * 2**20 + 1), 413, "too_large"),
    ],
    ids=range(6),
)
def test_the_api_refuses_with_a_problem_document(db, client, body, status, code):
    answer = client.post(URL, body, content_type="application/json")

    assert (answer.status_code, answer.json()["code"]) == (status, code)


def test_the_api_is_rate_limited(api, monkeypatch):
    monkeypatch.setattr(parse, "READINGS", Limit("files read", 1))

    assert [api().post("parse/", {"text": outputs.TABLE}).status_code for _ in range(2)] == [200, 429]


@pytest.mark.sqlite
@pytest.mark.parametrize(("suffix", "start"), [("csv", b"\xef\xbb\xbfsource_url,"), ("xlsx", b"PK")])
def test_anyone_can_download_the_template(api, suffix, start):
    answer = api().get(f"parse/template.{suffix}")

    assert answer.content.startswith(start)
    assert f"highvram-template.{suffix}" in answer["Content-Disposition"]

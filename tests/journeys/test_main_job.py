"""The main job, in real processes: starter data, a check, a real correction, and snapshots."""

import json
import zipfile

import pytest

from highvram import starter
from reviews.intake.document import document_of, sparse
from tests.support.environment import eventually

DECODE = "rapid-20260902-m3ultra-qwen38-flashnext-q4-p92-decode"


def exported(site, name, *options):
    site.run("export", "-o", name, *options)
    return site.home.parent / name


def value_in(path, record_id):
    records = json.loads(zipfile.ZipFile(path).read("observations.json"))["observations"]
    return next((record["value"], record["label"]) for record in records if record["id"] == record_id)


def earlier_rapid_report(path):
    """The report as it was before its author took the first token out of decode."""
    source = next(starter.sources("cited-snapshot-2.json"))
    path.write_text(json.dumps(sparse(document_of([source]))).replace('"25.35"', '"25.46"'))
    return path


@pytest.mark.smoke
def test_a_real_correction_replays_and_history_keeps_the_old_figure(site, tmp_path):
    site.run("init")
    report = earlier_rapid_report(tmp_path / "rapid.json")
    site.run("load", report, "--publish")
    moderator, contributor = site.token("mod", "moderator"), site.token("reader", "contributor")
    site.serve()
    site.api(f"records/{DECODE}/label/", {"label": "source-checked", "revision": 1}, moderator)
    before = exported(site, "before.zip").read_bytes()

    correction = {"record": DECODE, "revision": 2, "changes": {"value": "25.35"}}
    correction |= {"source_url": "https://example.org/fix", "reason": "The first token was counted."}
    item = site.api("corrections/", correction, contributor)
    site.api(f"corrections/{item['id']}/decisions/", {"action": "accept", "version": 1}, moderator)

    assert site.api(f"corrections/{item['id']}/", token=contributor)["status"] == "accepted"
    *_, corrected, dropped = site.api(f"records/{DECODE}/history/")["results"]
    assert corrected["changes"] == {"value": {"old": "25.46", "new": "25.35"}}
    assert corrected["reason"] == "The first token was counted."
    assert (dropped["kind"], dropped["new"], dropped["automatic"]) == (
        "record.relabelled",
        "unreviewed",
        True,
    )
    assert "0 new records" in site.run("load", report, "--publish")

    site.api("snapshots/", {}, moderator, expect=[202])
    download = eventually(lambda: site.api("snapshots/")["results"][0]["download"], "the worker to seal")
    site.run("rebuild")
    site.run("verify")
    sealed = exported(site, "sealed.zip", "--snapshot", 1)
    assert site.fetch(download) == (200, sealed.read_bytes())
    assert value_in(sealed, DECODE) == ("25.35", "unreviewed")
    assert exported(site, "again.zip", "--at", 13).read_bytes() == before
    assert value_in(tmp_path / "again.zip", DECODE) == ("25.46", "source-checked")
    assert "Traceback" not in site.log.read_text()

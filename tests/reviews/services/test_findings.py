"""The checks as they run on filed items."""

import copy

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from highvram import starter as starter_data
from records.domain.errors import Throttled
from records.queries.catalogue import read_catalogue
from reviews.checks import duplicates
from reviews.checks.suite import check_source
from reviews.intake.document import contents
from reviews.models import Item
from reviews.queries import duplicate_candidates
from reviews.services import conversation, filing, items, loading
from tests.support.builders import a_document, a_source, a_user, decide, propose, publish, read

CITED = ("cited-snapshot-2.json", "cited-snapshot-3-additions.json")


def submit(actor, *sources, **options):
    return filing.submit(actor=actor, document=a_document(*(sources or [a_source(**options)])))


def found(item, code):
    item.refresh_from_db()
    return [finding for finding in item.findings if finding["code"] == code]


def a_sweep(name, values):
    source = a_source(name)
    [profile] = source["profiles"]
    source["profiles"] = [
        profile
        | {
            "workload": profile["workload"] | {"context_depth": depth},
            "observations": [profile["observations"][0] | {"id": f"{name}-{depth}", "value": value}],
        }
        for depth, value in enumerate(values)
    ]
    return source


def test_the_community_reports_give_the_known_findings(starter):
    items = {item.latest().content["document"]["sources"][0]["key"][:7]: item for item in Item.objects.all()}
    keys = {item.pk: key for key, item in items.items()}

    def having(code):
        return {key for key, item in items.items() if found(item, code)}

    copies = {(key, keys[f["items"][0]]) for key, item in items.items() for f in found(item, "duplicate")}
    pairs = {("r003-03", "r003-12"), ("r003-04", "r003-17"), ("r003-04", "r003-10")}
    assert copies == pairs | {(b, a) for a, b in pairs}
    assert having("memory_mismatch") == {"r002-01", "r002-02"}
    assert having("missing_evidence") == {"r004-03", "r003-16", "r003-01", "r004-11", "r004-15"}
    assert having("implausible") == set()
    assert found(items["r004-03"], "missing_evidence")[0]["message"] == (
        "Not reported: model, runtime, quantization."
    )
    assert found(items["r002-02"], "memory_mismatch")[0]["message"] == (
        "This reports 96 GB per accelerator, but the catalogue lists RTX 6000 Ada with 48 GB."
    )
    profiles = items["r003-04"].latest().content["document"]["sources"][0]["profiles"]
    assert {keys[f["items"][0]]: set(f["rows"]) for f in found(items["r003-04"], "duplicate")} == {
        other: {row["id"] for row in profiles[place]["observations"]}
        for other, place in (("r003-17", 0), ("r003-10", 8))
    }


def test_the_cited_records_raise_no_alarm(db):
    sources = [list(contents([source])) for name in CITED for source in starter_data.sources(name)]
    rows, names = [row for source in sources for row in source], read_catalogue()

    codes = {finding.code for source in sources for finding in check_source(source, names)}

    assert len(rows) == 43
    assert codes == {"uncheckable"}
    assert all(row is other for row, other in duplicates.matches(rows, rows, names))


def test_a_rounded_copy_names_the_published_record(contributor):
    publish("original", value="186.21")

    item = submit(contributor, value="186.2", changes={"profile.hardware.name": "rtx-4090"})

    [finding] = found(item, "duplicate")
    assert finding["records"] == ["original"]
    assert "186.21 tokens/s" in finding["message"]


def test_a_repasted_figure_is_found_under_the_tools_own_names(contributor):
    publish("original", value="186.21", changes={"dispersion": "0.13"})
    unnamed = {"profile.hardware": {}, "profile.model.name": "llama 7B Q4_0", "dispersion": "0.13"}

    assert found(submit(contributor, value="186.21", changes=unnamed), "duplicate")


def test_a_match_with_another_submission_shows_on_both_and_quotes_neither(contributor):
    first = submit(a_user(), name="secret", value="186.21")
    second = submit(contributor, name="mine", value="186.2")

    [ours], [theirs] = found(second, "duplicate"), found(first, "duplicate")

    assert (ours["items"], ours["rows"]) == ([first.pk], ["mine"])
    assert (theirs["items"], theirs["rows"]) == ([second.pk], ["secret"])
    assert "186.21" not in str(ours)
    assert "secret" not in str(ours)


def test_a_refused_copy_reads_like_a_pending_one(contributor, moderator):
    decide(moderator, submit(a_user(), value="186.21"), "reject")
    submit(a_user(), value="186.21")

    pending, refused = found(submit(contributor, value="186.2"), "duplicate")

    assert pending["message"] == refused["message"]


def test_of_an_accepted_submission_only_refused_rows_count_as_a_submission(contributor, moderator):
    earlier = submit(a_user(), a_sweep("a", ["111.1", "99.9"]))
    decide(moderator, earlier, refuse={"a-1": "Misread."})

    findings = found(submit(contributor, a_sweep("b", ["111.1", "99.9"])), "duplicate")

    assert [(f["rows"], bool(f["records"]), f["items"]) for f in findings] == [
        (["b-1"], False, [earlier.pk]),
        (["b-0"], True, []),
    ]


def test_amending_away_the_match_clears_both_sides(contributor):
    first, second = submit(a_user(), value="186.21"), submit(contributor, value="186.2")

    filing.amend(actor=contributor, item_id=second.pk, seen=1, document=a_document(a_source(value="150.0")))

    assert found(first, "duplicate") == found(second, "duplicate") == []


def test_a_withdrawn_item_is_compared_with_nothing(contributor):
    first, second = submit(a_user(), value="186.21"), submit(contributor, value="186.2")

    conversation.withdraw(actor=contributor, item_id=second.pk, seen=1)

    assert found(first, "duplicate") == []
    assert [f["items"] for f in found(submit(contributor, value="186.2"), "duplicate")] == [[first.pk]]


def test_a_correction_is_checked_as_the_record_would_be(contributor):
    publish("other", value="150.25")
    publish("mine", value="186.21")
    memory = {"profile.hardware.accelerator_memory": {"value": "96", "unit": "GB"}}

    assert propose(contributor, "mine", {"value": "186.2"}).findings == []
    assert found(propose(contributor, "mine", memory), "memory_mismatch")
    assert found(propose(contributor, "mine", {"value": "150.3"}), "duplicate")[0]["records"] == ["other"]
    assert ["other"] in [
        f["records"] for f in found(propose(contributor, "mine", {"value": "18.6"}), "implausible")
    ]


def test_a_copy_is_found_among_many_near_figures(contributor):
    loading.publish(read(a_sweep("crowd", [f"{100 + step / 1000:.3f}" for step in range(300)])))

    item = submit(contributor, value="100.25", changes={"profile.workload.context_depth": 251})

    assert found(item, "duplicate")[0]["records"] == ["crowd-251"]


def test_queries_do_not_grow_with_rows(contributor):
    def queries_for(source):
        with CaptureQueriesContext(connection) as captured:
            submit(contributor, source)
        return sum(query["sql"].startswith("SELECT") for query in captured)

    publish(value="20.5")
    submit(contributor, value="21.5")

    few = queries_for(a_sweep("few", ["90.1", "90.2"]))

    assert queries_for(a_sweep("many", [f"{150 + step / 100:.2f}" for step in range(500)])) == few


def test_comparisons_grow_in_step_with_rows(contributor, monkeypatch):
    compared, is_copy = [], duplicates.is_copy
    monkeypatch.setattr(duplicates, "is_copy", lambda *pair: compared.append(1) or is_copy(*pair))
    source = a_sweep("flat", ["100.0"] * 600)
    submit(a_user(), source)

    item = submit(contributor, copy.deepcopy(source))

    assert len(found(item, "duplicate")[0]["rows"]) == 600
    assert len(compared) <= 600 * 3 * duplicates.MAX_TRIED


def test_running_out_of_lookups_is_said(contributor, monkeypatch):
    monkeypatch.setattr(duplicate_candidates, "MAX_LOOKUPS", 1)
    publish(value="20.5")

    assert len(found(submit(contributor, value="21.5"), "partly_compared")) == 1


def test_among_many_peers_only_a_figure_far_from_all_is_flagged(contributor, monkeypatch):
    monkeypatch.setattr(duplicate_candidates, "PEERS_PER_SETUP", 16)
    loading.publish(read(*(a_source(value=f"{20 + step}.1") for step in range(20)), a_source(value="120.1")))

    def far(value):
        return [said for said in found(submit(contributor, value=value), "implausible") if said["records"]]

    assert not far("125.7")
    assert far("5.7")


def test_a_client_over_its_limit_costs_no_checks(contributor, settings, monkeypatch):
    settings.FILINGS_PER_HOUR = 1
    submit(contributor)
    monkeypatch.delattr(items, "findings_for")

    with pytest.raises(Throttled):
        submit(contributor)

"""The label and comparison rules, without a database."""

from dataclasses import replace

import pytest

from records.domain import corrections, labels, lifecycle
from records.domain.comparability import controlled_pair
from records.domain.errors import Invalid, NotAllowed, Stale
from records.domain.events import Corrected, after
from records.domain.names import Catalogue, Edition, spelling
from records.domain.records import Label, Status
from tests.support.builders import a_record

NAMES = Catalogue(
    Edition(name=name, family=family, aliases=aliases)
    for name, family, aliases in [
        ("RTX 4090", "RTX 4090", ("4090",)),
        ("RTX 5090", "RTX 5090", ()),
        ("H100 PCIe", "H100", ()),
        ("H100 SXM", "H100", ("H100 80GB HBM3",)),
    ]
)
STANDARD = labels.ReproductionPolicy(NAMES)
CHECKED = Label.SOURCE_CHECKED


def relabel(record, label, **options):
    options = {"seen": record.revision, "reason": "Looked again.", "standard": STANDARD} | options
    return after(record, labels.relabel(record, label, **options))


def corrected(record, changes, others=()):
    correction = Corrected(changes=corrections.propose(record, changes), reason="Misread.")
    return [after(target, events) for target, events in corrections.correct(record, correction, others)]


@pytest.mark.parametrize(
    "changes",
    [
        {"source.url": None},
        {"profile.locator": None},
        {"source.url": "http://localhost/run"},
        {"source.url": "http://192.168.1.4/run"},
    ],
)
def test_a_source_check_needs_a_public_url_and_a_locator(changes):
    with pytest.raises(NotAllowed, match="A source check"):
        relabel(a_record(changes=changes), CHECKED)


@pytest.mark.parametrize("status", Status)
@pytest.mark.parametrize("label", Label)
@pytest.mark.parametrize("locator", ["first table", None])
def test_a_source_check_is_offered_exactly_when_it_would_be_allowed(status, label, locator):
    record = replace(a_record(label=label, changes={"profile.locator": locator}), status=status)
    due = (status, label) == (Status.ACTIVE, Label.UNREVIEWED)
    obstacles = labels.source_check_obstacles(record)

    assert labels.awaits_source_check(record) is due
    assert (not obstacles) is (due and locator is not None)
    if obstacles:
        with pytest.raises(NotAllowed) as refused:
            labels.source_check(record, reason="Looked again.")
        assert refused.value.code in obstacles
        assert CHECKED not in labels.next_labels(record) or label is Label.REPRODUCED
    else:
        assert after(record, labels.source_check(record, reason="Looked again.")) == relabel(record, CHECKED)


def test_no_step_is_skipped_repeated_stale_or_unexplained():
    with pytest.raises(NotAllowed, match="source-checked before"):
        relabel(a_record(), Label.REPRODUCED, reproduction=a_record(label=CHECKED))
    with pytest.raises(NotAllowed, match="already"):
        relabel(a_record(label=CHECKED), CHECKED)
    with pytest.raises(Stale):
        relabel(a_record(), CHECKED, seen=2)
    with pytest.raises(Invalid, match="reason"):
        relabel(a_record(label=CHECKED), Label.UNREVIEWED, reason=" ")
    with pytest.raises(NotAllowed, match="Name the record"):
        relabel(a_record(label=CHECKED), Label.REPRODUCED)


@pytest.mark.parametrize(
    "changes",
    [
        {"value": "110.0"},
        {"value": "90"},
        {"profile.hardware.name": "rtx-4090"},
        {"profile.model.quantization": "q4_0"},
        {"profile.runtime.build": "7000"},
        {"profile.workload.test": "tg 128"},
        {"profile.workload.repetitions": 9},
        {"profile.workload.kv_cache": "q8_0"},
        {"profile.workload.settings": {"threads": "8"}},
    ],
)
def test_another_authors_run_of_the_same_setup_reproduces(changes):
    other = a_record(label=CHECKED, changes=changes)

    record = relabel(a_record(label=CHECKED), Label.REPRODUCED, reproduction=other)

    assert (record.label, record.standing.reproduction) == (Label.REPRODUCED, other.id)


@pytest.mark.parametrize(
    ("ours", "theirs", "why"),
    [
        ({}, {"value": "110.01"}, "more than 10%"),
        ({}, {"source.author": None}, "not known"),
        ({"source.author": "lhl"}, {"source.author": "@LHL"}, "same author"),
        ({"source.url": "https://example.org/a"}, {"source.url": "https://example.org/a"}, "same source"),
        ({}, {"profile.hardware.name": "RTX 5090"}, "Differs in: Hardware"),
        ({"profile.hardware.name": "H100"}, {"profile.hardware.name": "H100 SXM"}, "both: Edition"),
        ({}, {"profile.hardware.accelerator_count": 2}, "Differs in: Accelerator count"),
        *(
            ({path: None}, {path: None}, "Not reported by both")
            for path in (
                "profile.hardware.accelerator_count",
                "profile.model.artifact",
                "profile.model.quantization",
                "profile.runtime.name",
                "profile.workload.generated_tokens",
            )
        ),
        ({"profile.model.sha256": "aa"}, {"profile.model.sha256": "bb"}, "Differs in: Model SHA-256"),
        ({"profile.workload.flash_attention": True}, {"profile.workload.flash_attention": False}, "Flash"),
        ({"profile.workload.settings": {"t": "4"}}, {"profile.workload.settings": {"t": "8"}}, "Settings"),
        ({"scope": "aggregate"}, {"scope": "per_stream"}, "Scope"),
        ({}, {"qualifier": "approximate"}, "Qualifier"),
        ({}, {"metric": "corrected_decode"}, "Metric"),
    ],
)
def test_what_is_not_a_reproduction_says_why(ours, theirs, why):
    record, other = a_record(label=CHECKED, changes=ours), a_record(label=CHECKED, changes=theirs)

    with pytest.raises(NotAllowed, match=why):
        relabel(record, Label.REPRODUCED, reproduction=other)


def test_a_reproduction_must_itself_be_checked_and_active():
    record = a_record(label=CHECKED)

    assert labels.check_reproduction(record, a_record(), STANDARD).obstacles == ("It is not source-checked.",)
    retracted = replace(a_record(label=CHECKED), status=Status.RETRACTED)
    assert labels.check_reproduction(record, retracted, STANDARD).obstacles == ("It is retracted.",)


def test_a_run_outside_the_band_is_a_disagreement_and_changes_no_label():
    record, other = a_record(label=CHECKED), a_record(label=CHECKED, value="70")

    linked = after(record, labels.link_disagreement(record, other, seen=1, reason=None, standard=STANDARD))

    assert (linked.label, linked.standing.disagreements) == (CHECKED, (other.id,))


@pytest.mark.parametrize(
    ("changes", "label"),
    [
        ({"value": "100.00"}, Label.UNREVIEWED),
        ({"timing_definition": "Whole request."}, Label.UNREVIEWED),
        ({"profile.workload.settings.threads": "8"}, Label.UNREVIEWED),
        ({"profile.locator": "second table"}, Label.UNREVIEWED),
        ({"source.url": "https://example.org/moved"}, Label.UNREVIEWED),
        ({"profile.notes": ["Warm."], "profile.tags": ["coding"], "source.notes": ["Edited."]}, CHECKED),
        ({"source.title": "New", "source.author": "other", "source.published": "2025-05"}, CHECKED),
    ],
)
def test_only_a_change_to_the_evidence_takes_the_label_away(changes, label):
    [record] = corrected(a_record(label=CHECKED), changes)

    assert (record.label, record.revision) == (label, 2 if label is CHECKED else 3)


@pytest.mark.parametrize(
    ("changes", "pointer"),
    [
        ({"value": "100.0"}, "/changes"),
        ({"value": None}, "/changes/value"),
        ({"value": "-1"}, "/changes/value"),
        ({"unit": "ms"}, "/changes/unit"),
        ({"id": "other"}, "/changes/id"),
        ({"label": "reproduced"}, "/changes/label"),
        ({"profile.hardware": {}}, "/changes/profile.hardware"),
        ({"source.url": "javascript:alert(1)"}, "/changes/source.url"),
        ({"profile.model.size.value": "3"}, "/changes/profile.model.size.value/unit"),
    ],
)
def test_a_bad_correction_names_its_field(changes, pointer):
    with pytest.raises(Invalid) as refusal:
        corrections.propose(a_record(), changes)

    assert [problem.pointer for problem in refusal.value.problems] == [pointer]


def test_corrections_to_different_fields_merge_and_to_the_same_field_conflict():
    seen = a_record()
    [now] = corrected(seen, {"value": "99"})

    merged = corrections.merged_content(now, corrections.propose(seen, {"statistic": "mean"}))

    assert (merged["value"], merged["statistic"]) == ("99", "mean")
    with pytest.raises(Stale, match="is now '99'"):
        corrections.merged_content(now, corrections.propose(seen, {"value": "98"}))


def test_a_corrected_kv_type_starts_a_new_series():
    shared = {"key": "post", "title": "Post", "author": "a", "url": "https://example.org/post"}
    short = a_record(**shared)
    long = a_record(**shared, changes={"profile.workload.generated_tokens": 512})
    assert short.profile["configuration_id"] == long.profile["configuration_id"]

    [apart] = corrected(long, {"profile.workload.kv_cache": "q8_0"}, [short, long])
    [rejoined] = corrected(short, {"profile.workload.kv_cache": "q8_0"}, [short, apart])

    assert apart.profile["configuration_id"] != short.profile["configuration_id"]
    assert rejoined.profile["configuration_id"] == apart.profile["configuration_id"]


def test_a_record_is_merged_only_into_another_active_one_of_its_metric():
    record = a_record()
    for into in (
        record,
        replace(a_record(), status=Status.MERGED),
        a_record(changes={"metric": "corrected_decode"}),
    ):
        with pytest.raises(NotAllowed):
            lifecycle.merge(record, into, seen=1, reason="A copy.")


CONTROLLED = {
    "profile.model.revision": "abc",
    "profile.workload.context_depth": 0,
    "profile.workload.batch_size": 1,
    "profile.workload.concurrency": 1,
    "profile.workload.peak_memory": {"value": "4.1", "unit": "GiB"},
    "timing_definition": "Decode only.",
}


@pytest.mark.parametrize(
    ("changes", "verdict", "field"),
    [
        ({"profile.workload.peak_memory": {"value": "5", "unit": "GiB"}}, "matched", None),
        ({"profile.hardware.name": "H100", "profile.hardware.edition": "SXM"}, "matched", None),
        ({"profile.hardware.name": "H100"}, "unknown", "profile.hardware.edition"),
        ({"profile.hardware.name": "4090"}, "differs", "profile.hardware.name"),
        ({"profile.workload.peak_memory": None}, "unknown", "profile.workload.peak_memory"),
        ({"profile.model.revision": None}, "unknown", "profile.model.revision"),
        ({"profile.runtime.build": "7000", "timing_definition": None}, "differs", "profile.runtime.build"),
    ],
)
def test_a_controlled_pair_differs_else_is_unknown_else_matches(changes, verdict, field):
    other = a_record(changes=CONTROLLED | {"profile.hardware.name": "RTX 5090"} | changes)

    comparison = controlled_pair(a_record(changes=CONTROLLED).content, other.content, NAMES)

    assert comparison.verdict == verdict
    assert (comparison.differs or comparison.unknown) == ([field] if field else [])


def test_spellings_join_without_joining_different_models():
    assert spelling("Qwen3.8-27B") == spelling("qwen 3.8 27b")
    assert spelling("NVIDIA GeForce RTX 4090") == spelling("rtx4090")
    assert spelling("Qwen2.5 7B") != spelling("Qwen2 57B")
    assert spelling("RTX 3090") != spelling("RTX 3090 Ti")

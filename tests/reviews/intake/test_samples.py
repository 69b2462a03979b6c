"""Real output of each tool, against the readings in ../shared/samples."""

import json

import pytest

from records.domain.errors import Invalid
from reviews.intake import document, reading
from tests.support.environment import ROOT, shared

NAMES = sorted(path.stem for path in (ROOT.parent / "shared" / "samples").glob("*.txt")) or ["absent"]
# Its expected reading skips the three wrapped rows, and allows rejoining them, which we do.
REJOINED = {"llama-bench-md-19": ["318.16", "236.25", "157.40"]}
# Where each stated fact belongs in a profile.
FIELDS = {
    "model": "model.name",
    "quantization": "model.quantization",
    "model_filename": "model.artifact",
    "model_params": "model.parameters",
    "backend": "runtime.backend",
    "commit": "runtime.commit",
    "build": "runtime.build",
    "cpu_name": "hardware.cpu",
    "driver": "hardware.driver",
    "n_gpu_layers": "workload.gpu_layers",
    "flash_attention": "workload.flash_attention",
    "repetitions": "workload.repetitions",
    "batch_size": "workload.batch_size",
    "max_concurrency": "workload.concurrency",
    "n_kv_max": "workload.configured_context",
    "request_rate": "workload.settings.request_rate",
    "dataset": "workload.settings.dataset_name",
    "client_backend": "workload.settings.backend",
    "override_tensor": "workload.settings.ot",
    **{
        name: f"workload.settings.{name}" for name in ("n_batch", "n_ubatch", "type_k", "type_v", "load_mode")
    },
}
MUST_BE_NULL = FIELDS | {
    "hardware_name": "hardware.name",
    "device_names": "hardware.name",
    "device_count": "hardware.accelerator_count",
    "devices_used": "hardware.accelerator_count",
    "vram": "hardware.accelerator_memory",
    **dict.fromkeys(("engine_version", "mlx_version", "ollama_version"), "runtime.version"),
    **{name: f"workload.{name}" for name in ("context_depth", "prompt_tokens", "generated_tokens")},
}


def sample(name):
    expected = json.loads(shared("samples", f"{name}.expected.json").read_text())
    return shared("samples", f"{name}.txt").read_bytes(), expected


def at(profile, path):
    for key in path.split("."):
        profile = (profile or {}).get(key)
    return profile


def test_all_the_samples_are_tried():
    shared("samples")
    assert len(NAMES) >= 43


@pytest.mark.parametrize("name", NAMES)
def test_a_sample_reads_as_expected(name):
    data, expected = sample(name)
    if not expected["observations"]:
        with pytest.raises(Invalid) as refusal:
            reading.read(data)
        assert refusal.value.problems[0].pointer.startswith("line ")
        return

    found = reading.read(data)

    [source] = found.document["sources"]
    rows = [(profile, row) for profile in source["profiles"] for row in profile["observations"]]
    values = [row["value"] for row in expected["observations"]]
    assert [row["value"] for _, row in rows] == values + REJOINED.get(name, [])
    for (profile, row), wanted in zip(rows, expected["observations"], strict=False):
        for key in ("metric", "unit", "dispersion", "scope", "statistic"):
            assert row.get(key) == wanted.get(key), key
        for key in ("prompt_tokens", "generated_tokens", "context_depth"):
            assert at(profile, f"workload.{key}") == wanted[key], key
        assert ("Derived" in row["timing_definition"]) == wanted.get("derived", False)
        facts = expected["facts"] | wanted.get("settings", {})
        if "batch" in wanted:
            facts["batch_size"] = wanted["batch"]
        for key in facts.keys() & FIELDS.keys():
            assert str(at(profile, FIELDS[key])) == str(facts[key]), key
        for key, value in facts.get("other_columns", {}).items():
            assert profile["workload"]["settings"][key] == str(value).lower()
        if size := facts.get("model_size"):
            assert "{value} {unit}".format(**profile["model"]["size"]) == size
        if devices := facts.get("device_names"):
            assert profile["hardware"]["name"] == devices[0]
        for key in MUST_BE_NULL.keys() & set(expected["must_be_null"]):
            assert at(profile, MUST_BE_NULL[key]) is None, key
    assert not found.skipped or "problem" in expected


@pytest.mark.parametrize("name", NAMES)
def test_what_is_kept_of_a_sample_is_evidence_for_the_same_reading(name):
    data, expected = sample(name)
    if not expected["observations"]:
        return
    found = reading.read(data).document
    [source] = found["sources"]

    assert reading.read(source["output"].encode()).document == found
    assert document.read_upload(found)["sources"][0]["output"] == source["output"]
    for private in ("/home/", "rabbit", "How can I help", "128006", "\x1b"):
        assert private not in json.dumps(found, ensure_ascii=False)

"""Each check, as a pure function."""

from decimal import ROUND_HALF_DOWN, ROUND_HALF_UP, Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from records.domain.catalogue.checklist import shipped
from records.domain.metrics import METRICS
from records.domain.names import Catalogue, Edition
from reviews.checks import duplicates, peers
from reviews.checks.finding import MAX_PER_CODE, Finding, condensed
from reviews.checks.suite import check_source
from reviews.intake import document, reading
from tests.support.builders import a_record
from tests.support.environment import shared

NAMES = Catalogue(
    Edition(**{key: row[key] for key in Edition.__dataclass_fields__})
    for row in shipped("hardware.json")["hardware"]
)
_PARTS = {"h": "hardware", "m": "model", "r": "runtime", "w": "workload"}


def row(value="100.0", **fields):
    """`h_name` is `profile.hardware.name`, and so on."""
    changes = {
        f"profile.{_PARTS[key[0]]}.{key[2:]}" if key[1] == "_" else key: new for key, new in fields.items()
    }
    return a_record(value=value, changes=changes).content


def gb(value, unit="GB"):
    return {"value": value, "unit": unit}


def said(code, *rows):
    return [finding.message for finding in check_source(rows, NAMES) if finding.code == code]


def together(first, *others):
    return first, *(other | {"profile": first["profile"]} for other in others)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (row("6.35"), row("6.4")),
        (row("3991.2"), row("3991", h_name="rtx 4090", w_test="HTTP request", w_generated_tokens=None)),
        (row(m_quantization="Q4_K - Medium"), row(m_quantization="q4_K_M")),
        (row(m_quantization="QAT"), row(m_quantization="QAT UD-Q4_K_XL (Q4_0)")),
        (row("20.5", h_name=None), row("20.5", h_name=None)),
    ],
)
def test_copies(a, b):
    assert duplicates.is_copy(a, b, NAMES)
    assert duplicates.is_copy(b, a, NAMES)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (row("6.35"), row("6.36")),
        (row("41.5", m_quantization="Q4_K_M"), row("41.55", m_quantization="Q4_K_XL")),
        (row(h_accelerator_count=2), row(h_accelerator_count=3)),
        (row("186.21"), row("186.21", h_name="RTX 3090")),
        (row("186.21"), row("186.21", m_name="Llama 2 13B")),
        (row(h_name="H100 PCIe"), row(h_name="H100 SXM")),
        (row(w_flash_attention=True), row(w_flash_attention=False)),
        (row(dispersion="0.13"), row(dispersion="0.52")),
        (row("57.6"), row("57.6", h_name=None)),
        (row("50"), row("50", r_name=None)),
    ],
)
def test_not_copies(a, b):
    assert not duplicates.is_copy(a, b, NAMES)
    assert not duplicates.is_copy(b, a, NAMES)


@given(
    st.decimals("0.001", "99999", places=3),
    st.integers(0, 3),
    st.sampled_from([ROUND_HALF_UP, ROUND_HALF_DOWN]),
)
def test_any_rounding_is_looked_for_from_either_side(exact, places, rule):
    rounded = exact.quantize(Decimal(1).scaleb(-places), rule)

    for ours, theirs in ((exact, rounded), (rounded, exact)):
        assert duplicates.rounds_alike(str(ours), str(theirs))
        assert any(low <= float(theirs) <= high for low, high in duplicates.spans(str(ours)))


def test_within_a_source_only_a_verbatim_repeat_is_a_duplicate():
    assert said("duplicate", row("41.6"), row("41.6"))
    assert not said("duplicate", row("41.6"), row("41.61"))


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"h_accelerator_memory": gb("24564", "MiB")}, None),
        ({"h_name": "A40", "h_accelerator_memory": gb("46068", "MiB")}, None),
        ({"h_name": "A100", "h_accelerator_memory": gb("40")}, None),
        ({"h_name": "A100", "h_accelerator_memory": gb("10"), "h_mig": "1g.10gb"}, None),
        ({"h_name": "Unheard Of 9", "h_accelerator_memory": gb("7")}, None),
        ({"h_name": "DGX Spark", "h_system_memory": gb("119", "GiB")}, None),
        ({"h_system_memory": gb("256")}, None),
        ({"w_peak_memory": gb("60"), "w_offload": "experts in RAM"}, None),
        ({"w_peak_memory": gb("60"), "h_accelerator_count": None}, None),
        ({"h_name": "A100", "h_accelerator_memory": gb("10"), "h_mig": "off"}, "A100 with 40 or 80 GB"),
        ({"h_accelerator_memory": gb("48"), "h_accelerator_count": 2}, "the total for 2?"),
        ({"h_name": "RTX 6000 Ada 96GB"}, "96 GB in the hardware's name"),
        ({"h_name": "Apple M2 Max", "h_system_memory": gb("192")}, "192 GB of unified memory"),
        ({"w_peak_memory": gb("60")}, "60 GB in use"),
        ({"metric": "reported_gpu_memory", "unit": "GB"}, "at most 24 GB"),
    ],
)
def test_memory(fields, expected):
    messages = said("memory_mismatch", row(**fields))

    assert [expected in message for message in messages] == [True] if expected else messages == []


@pytest.mark.parametrize(
    ("value", "fields", "beyond"),
    [
        ("186.21", {"m_size": gb("3.56", "GiB")}, False),
        ("801.6", {"m_size": gb("3.56", "GiB")}, True),
        ("801.6", {}, True),
        ("801.6", {"w_speculative": "MTP"}, False),
        ("801.6", {"w_batch_size": 8}, False),
        ("801.6", {"scope": "aggregate"}, False),
        ("801.6", {"h_accelerator_count": 4}, False),
        ("260", {"m_name": "gpt-oss 20B", "m_size": gb("11.27", "GiB")}, False),
        ("260", {"m_name": "Qwen3-30B-A3B"}, False),
        ("260", {"m_name": "Qwen3-32B"}, True),
    ],
)
def test_bandwidth(value, fields, beyond):
    assert any("bandwidth" in message for message in said("implausible", row(value, **fields))) is beyond


def prompt(value, tokens=2000, metric="prompt_processing", **fields):
    return row(value, metric=metric, w_test=None, w_prompt_tokens=tokens, w_generated_tokens=None, **fields)


def first_token(ms):
    return row(ms, metric="time_to_first_token", unit="ms")


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (together(prompt("1000", metric="prompt_ttft_proxy"), first_token("500")), "is 4,000.0 tokens/s"),
        (together(prompt("1000"), first_token("500")), "takes 2.00 s"),
        (together(row(), row("50", metric="time_per_output_token", unit="ms")), "is 20.0 tokens/s"),
        (together(row(scope="per_stream"), row("20", scope="aggregate")), "faster than all together"),
        (together(prompt("20"), row()), "swapped"),
        ([row(w_generated_tokens=256)], "named tg128"),
        ([row("0.00")], "nothing was measured"),
        ([row(dispersion="150")], "spread"),
        ([prompt("1000", w_configured_context=512)], "do not fit"),
        ([prompt("1000", w_cache_state="warm")], "prompt cache"),
        (
            [prompt("1000", 512), prompt("10", 1024), prompt("950", 2048)],
            "10 tokens/s at 1,024 tokens is 1.0% of",
        ),
    ],
)
def test_contradictions(rows, expected):
    [message] = said("implausible", *rows)

    assert expected in message


def test_a_series_may_rise_with_a_fuller_batch_and_fall_with_depth():
    assert not said("implausible", prompt("150", 1), prompt("9000", 512), prompt("400", 131072))


def test_only_like_for_like_records_are_peers():
    def far(*published):
        return list(peers.far_from_peers([row("30")], published, NAMES))

    assert "186.2 tokens/s" in far(row("186.2"))[0].message
    assert not far(row("186.2"), row("35"))
    assert not far(row("186.2", m_quantization="F16"), row("186.2", h_accelerator_count=None))


def test_of_the_real_outputs_only_the_suspect_rows_are_implausible():
    flagged = {}
    for sample in shared("samples").glob("*.txt"):
        if '"metric"' in sample.with_suffix(".expected.json").read_text():
            rows = list(
                document.contents(document.read_upload(reading.read(sample.read_bytes()).document)["sources"])
            )
            values = {each["id"]: each["value"] for each in rows}
            for finding in check_source(rows, NAMES):
                if finding.code in ("implausible", "memory_mismatch", "duplicate"):
                    flagged.setdefault(sample.stem, {})[values[finding.rows[0]]] = finding.message

    assert flagged.keys() == {"llama-bench-md-05", "ollama-api-02"}, flagged
    assert flagged["llama-bench-md-05"].keys() == {"1849.39", "1133.05"}
    assert ["prompt cache" in message for message in flagged["ollama-api-02"].values()] == [True]


figures = st.sampled_from(["0", "0.000000000000000000000001", "1", "262.0", "9" * 24])
counts = st.sampled_from([None, 0, 1, 512, 2**31 - 1])
odd_rows = st.sampled_from(list(METRICS.values())).flatmap(
    lambda metric: st.builds(
        row,
        figures,
        metric=st.just(metric.name),
        unit=st.sampled_from(metric.units),
        scope=st.sampled_from([None, "per_stream", "aggregate"]),
        h_accelerator_count=counts,
        m_name=st.sampled_from([None, "0B-A0B", "Llama 7B"]),
        m_size=st.none() | figures.map(gb),
        w_prompt_tokens=counts,
        w_batch_size=counts,
    )
)


@given(st.lists(odd_rows, min_size=1, max_size=5))
def test_no_well_formed_figure_breaks_a_check(rows):
    for source in (rows, together(*rows)):
        findings = [*check_source(source, NAMES), *peers.far_from_peers(source, rows, NAMES)]

        assert {name for finding in findings for name in finding.rows} <= {each["id"] for each in rows}
    assert len(list(duplicates.matches(rows, rows, NAMES))) >= len(rows)


def test_many_findings_are_condensed_without_losing_a_row():
    findings = condensed(Finding("implausible", f"Message {n // 2}", (f"row-{n}",)) for n in range(200))

    assert len(findings) == MAX_PER_CODE + 1
    assert sum(len(finding.rows) for finding in findings) == 200

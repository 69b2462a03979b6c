import pytest
from hypothesis import given
from hypothesis import strategies as st

from records.domain import display
from records.domain.values import FIGURE_PATTERN
from tests.support.builders import a_record


@pytest.mark.parametrize(
    ("observation", "printed"),
    [
        ({"value": "11992.70", "dispersion": "107.99"}, "11,992.70 ± 107.99 tokens/s"),
        ({"value": "262.0"}, "262.0 tokens/s"),
        ({"value": "0", "dispersion": "0.00"}, "0 ± 0.00 tokens/s"),
        ({"value": "1100", "qualifier": "approximate"}, "about 1,100 tokens/s"),
        ({"value": "260", "qualifier": "up_to"}, "up to 260 tokens/s"),
        ({"value": "20", "qualifier": "at_least"}, "at least 20 tokens/s"),
        ({"value": "1150", "value_high": "1210", "qualifier": "range"}, "1,150–1,210 tokens/s"),
        ({"value": "18", "qualifier": "range"}, "from 18 tokens/s"),
        ({"value": None}, "Not reported"),
    ],
)
def test_a_figure_is_printed_with_its_hedges(observation, printed):
    assert display.figure({"unit": "tokens/s"} | observation) == printed


@given(st.from_regex(FIGURE_PATTERN, fullmatch=True))
def test_separators_are_all_that_a_figure_gains(printed):
    assert display.number(printed).replace(",", "") == printed


def test_zero_and_false_are_not_unknown():
    assert [display.value(raw) for raw in (None, [], {}, 0, False)] == [*["Not reported"] * 3, "0", "No"]


def test_settings_that_look_like_a_quantity_stay_settings():
    pair = {"value": "19109", "unit": "MB"}

    assert display.value(pair, "profile.workload.peak_memory") == "19,109 MB"
    assert display.value(pair, "profile.workload.settings") == "value: 19109; unit: MB"


def test_an_unknown_accelerator_count_is_not_shown_as_one():
    assert display.hardware({"name": "RTX 3090"}) == "RTX 3090"
    assert display.hardware({"name": "RTX 3090", "accelerator_count": 1}) == "RTX 3090 × 1"


def test_a_headline_never_passes_an_aggregate_off_as_a_stream():
    assert display.headline(a_record(changes={"scope": "aggregate"}).content).startswith(
        "Generation (aggregate): "
    )

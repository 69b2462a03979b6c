"""Names as benchmark tools print them meet the names that people write."""

import pytest

from records.domain import display
from records.domain.names import Catalogue
from records.domain.records import Label
from tests.support.builders import label, publish

VULKAN = "AMD Radeon 8060S Graphics (RADV GFX1151)"


@pytest.mark.parametrize(
    ("printed", "written", "same"),
    [
        (VULKAN, "Radeon 8060S Graphics", True),
        ("Radeon RX 7900 XTX (RADV NAVI31)", "AMD Radeon RX 7900 XTX", True),
        ("Radeon RX 7900 XTX (RADV NAVI31)", "Radeon RX 7900 XT (RADV NAVI31)", False),
        ("AMD Radeon Graphics (RADV GFX1151)", "AMD Radeon Graphics (RADV RENOIR)", False),
    ],
)
def test_a_drivers_words_do_not_make_other_hardware(printed, written, same):
    assert (Catalogue().hardware(printed).key == Catalogue().hardware(written).key) is same


@pytest.mark.parametrize(
    ("printed", "listed"),
    [
        ("llama 8B Q4_K - Medium", "llama 8B"),
        ("llama-8b-q4_k-medium", "llama-8b"),
        ("llama 8B TQ2_0 - 2.06 bpw ternary", "llama 8B"),
        ("llama 7B mostly F16", "llama 7B"),
        ("gpt-oss 20B MXFP4 MoE", "gpt-oss 20B"),
        ("Qwen3 8B Q4_0 Uncensored", "Qwen3 8B Q4_0 Uncensored"),
        ("Mistral Small", "Mistral Small"),
    ],
)
def test_a_model_is_listed_without_its_file_type(printed, listed):
    assert Catalogue().model_name(printed) == listed


def test_a_quantization_is_shown_once():
    assert display.model({"name": "llama 7B Q4_0", "quantization": "Q4_0"}) == "llama 7B Q4_0"
    assert display.model({"name": "llama 7B", "quantization": "Q4_0"}) == "llama 7B Q4_0"


def test_a_pasted_run_is_found_beside_a_written_one_and_reproduces_it(starter, api, moderator):
    for name, hardware, model in (("pasted", VULKAN, "llama 7B Q4_0"), ("written", "Strix Halo", "Llama 7B")):
        publish(name, changes={"profile.hardware.name": hardware, "profile.model.name": model})
        label(moderator, name)

    found = api(None).get("records/?hardware=Strix+Halo&model=Llama+7B").json()["results"]
    assert [record["id"] for record in found] == ["pasted", "written"]
    assert label(moderator, "written", Label.REPRODUCED, reproduction="pasted").label is Label.REPRODUCED

"""A key that the two records of any controlled pair share, so that an index can find the candidates."""

from records.domain.fields import Json
from records.domain.ids import fingerprint
from records.domain.names import spelling

_LENGTHS = {
    "prompt_processing": "prompt_tokens",
    "prompt_ttft_proxy": "prompt_tokens",
    "time_to_first_token": "prompt_tokens",
    "generation": "generated_tokens",
    "corrected_decode": "generated_tokens",
}


def pair_key(content: Json) -> str | None:
    """None for a record that lacks what every pair needs. It is projected, so it reads no catalogue."""
    profile = content["profile"]
    workload = profile["workload"]
    if workload["peak_memory"] is None:
        return None
    texts = (content["timing_definition"], profile["model"]["quantization"])
    runtime, load = profile["runtime"]["name"], (workload["batch_size"], workload["concurrency"])
    if None in (*texts, runtime, *load):
        return None
    plain = ["".join(text.casefold().split()) for text in texts]
    length = workload.get(_LENGTHS.get(content["metric"]))
    return fingerprint(content["metric"], content["unit"], plain, spelling(runtime), load, length)[:16]

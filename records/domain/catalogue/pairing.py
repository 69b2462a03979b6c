"""A key that the two records of any controlled pair share, so that an index can find the candidates."""

from records.domain.content import Content, Length
from records.domain.ids import fingerprint
from records.domain.names import spelling

_LENGTHS: dict[str, Length] = {
    "prompt_processing": "prompt_tokens",
    "prompt_ttft_proxy": "prompt_tokens",
    "time_to_first_token": "prompt_tokens",
    "generation": "generated_tokens",
    "corrected_decode": "generated_tokens",
}


def pair_key(content: Content) -> str | None:
    """None for a record that lacks what every pair needs. It is projected, so it reads no catalogue."""
    profile = content["profile"]
    workload = profile["workload"]
    if workload["peak_memory"] is None:
        return None
    timing, quantization = content["timing_definition"], profile["model"]["quantization"]
    runtime, load = profile["runtime"]["name"], (workload["batch_size"], workload["concurrency"])
    if timing is None or quantization is None or runtime is None or None in load:
        return None
    plain = ["".join(text.casefold().split()) for text in (timing, quantization)]
    length = workload[key] if (key := _LENGTHS.get(content["metric"])) else None
    return fingerprint(content["metric"], content["unit"], plain, spelling(runtime), load, length)[:16]

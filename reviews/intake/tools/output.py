"""Raw tool output: every reader that recognises something in it reads it, so one paste may mix tools."""

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple, cast

from records.domain.content import Source
from records.domain.fields import SOURCE
from reviews.domain.content import SubmittedSource
from reviews.intake.skipped import Skipped
from reviews.intake.tools import (
    llama_batched,
    llama_bench,
    llama_bench_records,
    llama_timings,
    mlx,
    ollama,
    paste_repair,
    privacy,
    serving,
)
from reviews.intake.tools.paste import Paste


class Tool(NamedTuple):
    name: str
    hint: re.Pattern[str]  # a quick look, to spare the reader most pastes
    read: Callable[[Paste], None]
    prints_replies: bool = False


TOOLS = (
    Tool("llama-bench", llama_bench.HINT, llama_bench.read),
    Tool("llama-bench", llama_bench_records.HINT, llama_bench_records.read),
    Tool("llama-batched-bench, llama-sweep-bench", llama_batched.HINT, llama_batched.read),
    Tool("llama.cpp timing lines", llama_timings.HINT, llama_timings.read, prints_replies=True),
    Tool("Ollama", ollama.HINT, ollama.read, prints_replies=True),
    Tool("vLLM and SGLang serving benchmarks", serving.HINT, serving.read),
    Tool("MLX-LM", mlx.HINT, mlx.read, prints_replies=True),
)
_LINE_END = re.compile(r"\r{1,2}\n|\r")


class _Attempt(NamedTuple):
    paste: Paste
    has_replies: bool

    @property
    def score(self) -> tuple[int, int]:
        read = self.paste.observations
        return read, -len(self.paste.skipped.listed()) if read else 0


def _attempt(version: paste_repair.Text, *, bounded: bool) -> _Attempt:
    paste, has_replies = Paste(version, bounded=bounded), False
    for tool in TOOLS:
        if tool.hint.search(paste.text):
            before = len(paste.used)
            tool.read(paste)
            has_replies |= tool.prints_replies and len(paste.used) > before
    return _Attempt(paste, has_replies)


def _read(output: str, *, bounded: bool) -> tuple[Paste, str]:
    """The findings, and the output as it may be published. A repaired version counts only if it reads better."""
    versions = paste_repair.versions(output)
    best = _attempt(next(versions), bounded=bounded)
    while not best.paste.observations or best.paste.skipped.listed():
        if (version := next(versions, None)) is None:
            break
        best = max(best, _attempt(version, bounded=bounded), key=lambda attempt: attempt.score)
    return best.paste, privacy.without_generated_text(output, best.paste) if best.has_replies else output


def read_output(text: str, *, bounded: bool) -> tuple[SubmittedSource | None, list[Skipped]]:
    """One source, if anything was measured."""
    if not any(tool.hint.search(text) for tool in TOOLS):
        return None, []
    text = privacy.masked(unicodedata.normalize("NFC", _LINE_END.sub("\n", text)))
    text = "\n".join(map(str.rstrip, text.rstrip().split("\n"))) + "\n"
    paste, output = _read(text, bounded=bounded)
    if not (profiles := paste.profiles()):
        return None, paste.skipped.listed()
    executed = next(iter(paste.days)) if len(paste.days) == 1 else None
    unknown = cast(Source, SOURCE.empty())
    source: SubmittedSource = {
        **unknown,
        "executed": executed,
        "output": output.rstrip() + "\n",
        "profiles": profiles,
    }
    return source, paste.skipped.listed()


def cleaned(output: str) -> str:
    """The output that a document brings, without home paths or generated text, and otherwise as it is."""
    output = privacy.masked(output)
    if not any(tool.hint.search(output) for tool in TOOLS if tool.prints_replies):
        return output
    with_plain_ends = _LINE_END.sub("\n", output)
    _, kept = _read(with_plain_ends, bounded=False)
    return output if kept == with_plain_ends else kept

"""mypy, as the project configures it, catches a wrong key in a record and in an item's content."""

import subprocess
import sys

import pytest

from tests.support.environment import ROOT

pytestmark = pytest.mark.slow

HEADER = """\
from records.domain.records import Record
from reviews.models import Item, ItemVersion

def read(record: Record, item: Item, version: ItemVersion) -> None:
"""
# An expression with a gap for a key, a key that belongs there, and one that does not.
CASES = {
    "record": ("record.content[{}]", "value", "valeu"),
    "profile": ("record.profile[{}]", "hardware", "url"),
    "hardware": ("record.profile['hardware'][{}]", "edition", "quantization"),
    "source": ("record.source[{}]", "url", "link"),
    "submission": ("version.submission[{}]", "add_to", "record"),
    "submitted source": ("version.submission['document']['sources'][0][{}]", "profiles", "profile"),
    "correction": ("version.correction[{}]", "changes", "document"),
    "request": ("version.request[{}]", "reason", "changes"),
    "finding": ("item.findings[0][{}]", "message", "text"),
}


@pytest.fixture(scope="module")
def errors(tmp_path_factory):
    """What mypy says of each expression. One run checks them all, since a run takes many seconds."""
    folder = tmp_path_factory.mktemp("mypy")
    expressions = [gap.format(repr(key)) for gap, *keys in CASES.values() for key in keys]
    snippet = folder / "snippet.py"
    snippet.write_text(HEADER + "".join(f"    print({expression})\n" for expression in expressions))
    result = subprocess.run(
        [sys.executable, "-m", "mypy", "--follow-imports=silent", f"--cache-dir={folder / 'cache'}", snippet],
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert "(checked 1 source file)" in result.stdout, result.stdout + result.stderr
    return {
        expression: [line for line in result.stdout.splitlines() if f"snippet.py:{number}: error:" in line]
        for number, expression in enumerate(expressions, HEADER.count("\n") + 1)
    }


@pytest.mark.parametrize(("gap", "right", "wrong"), CASES.values(), ids=CASES)
def test_mypy_accepts_the_right_key_and_refuses_a_wrong_one(errors, gap, right, wrong):
    assert errors[gap.format(repr(right))] == []
    assert any(f'has no key "{wrong}"' in error for error in errors[gap.format(repr(wrong))])

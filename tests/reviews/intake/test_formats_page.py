import re

from tests.reviews.intake.outputs import read, values
from tests.support.environment import ROOT


def test_the_examples_on_the_formats_page_read_as_it_says():
    examples = re.findall(
        r"```(?:text|csv|json)\n(.*?)```", (ROOT / "docs/formats.md").read_text("utf-8"), re.DOTALL
    )

    assert [values(example) for example in examples] == [
        ["4100.50", "88.20"],
        ["11992.70", "262.0"],
        ["262.0"],
    ]
    assert [row.line for row in read(examples[0]).skipped] == [5]

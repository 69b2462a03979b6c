import pytest

from reviews.services import moderation
from tests.support.builders import correct, label, publish

AWKWARD = {
    "source.title": '=HYPERLINK("x"), "quoted"\r\nand\rmore\n',
    "source.author": "'Ünïcödé \u2028 名前",
    "source.notes": ["-1", "a, b"],
    "profile.workload.settings": {"n_batch": "2048"},
    "profile.workload.context_depth": 0,
    "profile.workload.flash_attention": False,
    "profile.workload.peak_memory": {"value": "21.50", "unit": "GiB"},
}


@pytest.fixture
def history(contributor, moderator):
    """Five records, then every kind of change. Returns a function that makes the changes."""
    publish("awkward", value="262.0", changes=AWKWARD)
    for name in ("corrected", "retracted", "merged", "restored"):
        publish(name, value="25.46")
    label(moderator, "corrected")

    def go_on():
        correct(contributor, moderator, "corrected", {"value": "25.35"}, reason="First token counted.")
        for name in ("retracted", "restored"):
            moderation.retract_record(actor=moderator, record_id=name, seen=1, reason="A <b>faulty</b> run.")
        moderation.merge_record(actor=moderator, record_id="merged", into="awkward", seen=1, reason="A copy.")
        moderation.restore_record(actor=moderator, record_id="restored", seen=2, reason="It was sound.")
        publish("added")

    return go_on

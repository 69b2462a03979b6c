"""Random sequences of commands: replay equals the projection, and no label stands without its evidence."""

import random

from records import queries
from records.domain import events, labels
from records.domain.errors import Refusal
from records.domain.fields import FIELDS, differences
from records.domain.records import Label
from records.log import integrity, store
from records.models import Revision
from records.queries.catalogue import reproduction_policy
from reviews.services import loading, moderation
from tests.support.builders import a_source, correct, label, read

CHANGES = {
    "value": ["100.0", "104", "95.5", "150"],
    "source.author": ["one", "two", "three", "four", None],
    "source.title": ["A", "B"],
    "source.url": ["https://example.org/moved", "https://example.org/again", None],
    "profile.notes": [["Warm."], []],
    "profile.workload.flash_attention": [True, False, None],
    "profile.hardware.name": ["RTX 4090", "4090", "RTX 5090"],
}


def command(chance, ids, contributor, moderator):
    one, other = chance.sample(ids, 2)
    about = {"actor": moderator, "record_id": one, "seen": queries.record(one).revision, "reason": "Because."}
    path = chance.choice(list(CHANGES))
    weighted = [
        (8, lambda: label(moderator, one, reason="Checked.")),
        (14, lambda: label(moderator, one, Label.REPRODUCED, reproduction=other)),
        (1, lambda: label(moderator, one, Label.UNREVIEWED, reason="Doubt.")),
        (5, lambda: correct(contributor, moderator, one, {path: chance.choice(CHANGES[path])})),
        (1, lambda: moderation.link_disagreement(**about, other=other)),
        (1, lambda: moderation.retract_record(**about)),
        (1, lambda: moderation.merge_record(**about, into=other)),
        (6, lambda: moderation.restore_record(**about)),
    ]
    weights, commands = zip(*weighted, strict=True)
    return chance.choices(commands, weights)[0]


def replayed(start):
    states = {}
    for entry, event in store.read(start):
        states[entry.stream] = events.apply(
            states.get(entry.stream), event, revision=entry.revision, actor=entry.actor
        )
    return states


def assert_labels_are_earned(records):
    for record in records.values():
        if record.label is not Label.UNREVIEWED:
            checked = queries.record_at_revision(record.id, record.standing.checked_revision)
            assert not labels.missing_for_source_check(record)
            assert not [
                path for path in differences(checked.content, record.content) if FIELDS[path].is_evidence
            ]
        if record.label is Label.REPRODUCED:
            assert labels.check_reproduction(
                record, records[record.standing.reproduction], reproduction_policy()
            ).reproduces


def an_episode(seed, contributor, moderator):
    """Four fresh records, two of them in one profile. Returns their states by log size."""
    chance, ids, past = random.Random(seed), [f"r{seed}-{number}" for number in range(4)], {}
    sources = [a_source(name) for name in ids[:3]]
    rows = sources[0]["profiles"][0]["observations"]
    rows.append(rows[0] | {"id": ids[3], "value": "101"})
    start = store.size()
    loading.publish(read(*sources))
    for _ in range(50):
        size = store.size()
        try:
            command(chance, ids, contributor, moderator)()
        except Refusal:
            assert store.size() == size
            continue
        records = past[store.size()] = queries.records_by_id(ids)
        assert records == replayed(start)
        first, sibling = records[ids[0]], records[ids[3]]
        assert (first.source, first.profile) == (sibling.source, sibling.profile)
        assert_labels_are_earned(records)
    return past


def test_replay_equals_the_projection_and_every_label_is_earned(contributor, moderator):
    past = {
        size: then for seed in range(10) for size, then in an_episode(seed, contributor, moderator).items()
    }

    integrity.verify()
    rows = list(Revision.objects.order_by("since").values())
    integrity.rebuild()
    assert list(Revision.objects.order_by("since").values()) == rows
    assert {size: queries.records_by_id(then, size) for size, then in past.items()} == past
    automatic = {event.new for _, event in store.read() if getattr(event, "automatic", False)}
    assert automatic == {"unreviewed", "source-checked"}, "the sequences never exercised the automatic rules"

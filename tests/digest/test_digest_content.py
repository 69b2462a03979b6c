"""What an issue says about a range of the log."""

import io
import re
import threading

import orjson
import pytest
from django.core.management import call_command
from django.db import connection
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from digest import drafting, markup, publishing, queries
from digest.content.changes import MAX_CHANGES
from digest.content.schema import figures_in
from digest.editorial import Editorial
from digest.models import Issue
from highvram.management.commands.digest import Command
from highvram.privacy import digests
from records.domain.records import Label
from records.log import store
from records.snapshots import sealing
from tests.support.builders import a_user, correct, label, publish
from tests.support.digests import a_pick, an_issue, edit, markdown, move, publish_many, redact, stored_text

WHY = "The first token was counted in decode."


def run(*args):
    command = Command()
    command.needs_site = lambda options: False  # the test database has no data folder
    call_command(command, *args, stdout=(out := io.StringIO()))
    return out.getvalue()


@pytest.mark.sqlite
def test_the_command_drafts_then_publishes_then_has_nothing_to_say(starter):
    drafted = run()
    assert not Issue.objects.published().exists()

    published = run("--publish")

    assert published == drafted.replace("# Draft digest", "# Digest 1")
    assert "43 observations from 7 sources" in published
    assert "Snapshot 3 was sealed, with 43 records" in published
    link = "http://127.0.0.1:8000/records/lhl-20250806-rtx4090-fa0-pp512/"
    assert f"[11992.70 ± 107.99 tokens/s]({link}) · Prompt processing · unreviewed" in published
    assert "[262.0 tokens/s]" in published
    assert run("--publish") == run() == "Nothing new since Digest 1, so there is no issue.\n"
    assert Issue.objects.count() == 1


@pytest.mark.sqlite
def test_rows_of_a_source_never_read_alike(starter):
    for source in an_issue().content["arrivals"]:
        rows = [(figure["metric"], *figure["setup"]) for figure in source["figures"]]
        assert len(set(rows)) == len(rows)


@pytest.mark.sqlite
def test_a_zero_and_an_unknown_stay_what_they_are(db):
    publish(value="0", changes={"profile.hardware": {}, "profile.workload": {"context_depth": 0}})

    text = markdown(an_issue())

    assert "[0 tokens/s]" in text
    assert "Setup: Hardware not reported · Llama 2 7B Q4_0 · llama.cpp · depth 0\n" in text


@pytest.mark.parametrize("issue_between", [True, False])
def test_a_correction_is_reported_with_old_new_and_why(contributor, moderator, issue_between):
    publish("decode", value="25.46")
    label(moderator, "decode")
    if issue_between:
        an_issue()
    correct(contributor, moderator, "decode", {"value": "25.35"}, reason=WHY)

    text = markdown(an_issue())

    assert "- Value: 25.46 tokens/s → 25.35 tokens/s" in text
    assert f"Reason: {WHY}" in text
    assert ("- Label: source-checked → unreviewed" in text) == issue_between
    assert ("Shown in Digest 1" in text) == issue_between
    assert ("## New observations" in text) != issue_between


def test_changes_are_net(contributor, moderator):
    for name in ("twice", "undone", "back"):
        publish(name, value="10.0")
    an_issue()
    correct(contributor, moderator, "twice", {"value": "11.0"}, reason="First reason.")
    correct(contributor, moderator, "twice", {"value": "12.0"}, reason="Second reason.")
    correct(contributor, moderator, "undone", {"value": "13.0"})
    correct(contributor, moderator, "undone", {"value": "10.0"})
    move(moderator, "retract", "back")
    move(moderator, "restore", "back")

    text = markdown(an_issue())

    assert "10.0 tokens/s → 12.0 tokens/s\n\nReason: First reason.\n\nReason: Second reason." in text
    assert not re.search("11.0|undone|back|Retractions", text)


def test_added_and_then_retracted_is_not_news(contributor, moderator):
    publish("brief")
    correct(contributor, moderator, "brief", {"value": "9.0"})
    move(moderator, "retract", "brief")

    assert an_issue() is None
    publish("lasting")
    issue = an_issue()
    assert "brief" not in markdown(issue)
    assert (issue.start, issue.end) == (0, store.size())
    assert queries.issues_showing(["brief"]) == []


@pytest.mark.sqlite
def test_retractions_merges_restorations_and_labels_are_reported(moderator):
    for name in ("gone", "twin", "kept", "returned", "checked"):
        publish(name)
    move(moderator, "retract", "returned")
    an_issue()
    move(moderator, "retract", "gone", "The post was a joke.")
    move(moderator, "merge", "twin", "Posted twice.", into="kept")
    move(moderator, "restore", "returned", "Retracted by mistake.")
    label(moderator, "checked")

    text = markdown(an_issue())

    assert re.search(r"### Retracted: \[Post gone\].*\n\nReason: The post was a joke.", text)
    assert re.search(r"### Merged: \[Post twin\].*\n\nReason: Posted twice.", text)
    assert "[Merged into kept]" in text
    assert re.search(r"### Restored: \[Post returned\].*\n\nReason: Retracted by mistake.", text)
    assert re.search(
        r"## Label changes\n\n### \[Post checked\].*\n\n- Label: unreviewed → source-checked", text
    )


@pytest.mark.sqlite
def test_a_correction_that_reaches_a_whole_source_is_one_entry(contributor, moderator):
    publish_many(60, per_source=60)
    correct(contributor, moderator, "bulk-0", {"source.author": "Right"})

    text = markdown(an_issue())

    assert text.count("Author: author-bulk-0 → Right") == 1
    assert "60 records corrected" in text
    assert "And 56 more from this source" in text


@pytest.mark.sqlite
def test_corrections_owed_to_readers_are_never_crowded_out(contributor, moderator):
    shown = [f"z-{number}" for number in range(MAX_CHANGES + 2)]
    publish_many(len(shown), name="z", per_source=len(shown))
    an_issue()
    publish_many(MAX_CHANGES + 3, name="a")
    for record_id in [*shown, *(f"a-{number}" for number in range(MAX_CHANGES + 3))]:
        correct(contributor, moderator, record_id, {"value": "5.0"})

    text = markdown(an_issue())

    for number in range(len(shown)):
        assert f"{1000 + number}.0 tokens/s → 5.0 tokens/s" in text
    assert text.count("Shown in Digest 1") == len(shown)
    assert text.rindex("Shown in Digest 1") < text.index("Corrected: [Post a-0]")
    assert "And 3 more records" in text


def test_a_correction_is_still_owed_after_a_redaction_erased_its_event(contributor, moderator):
    publish("wrong", value="25.46")
    publish("gone")
    an_issue()
    correct(contributor, moderator, "wrong", {"value": "25.35"})
    move(moderator, "retract", "gone", "Made up.")
    redact("wrong")
    redact("gone")

    text = markdown(an_issue())

    assert "25.46 tokens/s → 25.35 tokens/s" in text
    assert "Reason: Made up." in text


@pytest.mark.sqlite
def test_a_gap_closes_only_with_a_source_check(moderator):
    publish("h100", changes={"profile.hardware.name": "NVIDIA H100"})
    first = an_issue()
    label(moderator, "h100")
    second = an_issue()

    assert "H100" in first.content["gaps_open"]
    assert "Gaps closed" not in markdown(first)
    assert "H100" not in second.content["gaps_open"]
    assert "## Gaps closed\n\n### H100" in markdown(second)


def test_a_snapshot_alone_is_news(db):
    publish()
    an_issue()
    sealing.seal_now()

    assert "Snapshot 1 was sealed, with 1 record" in markdown(an_issue())


def test_thanks_go_to_those_who_want_credit_and_no_name_is_stored(contributor, moderator):
    shy, corrector = a_user(name="shy-person"), a_user()
    for user, credit in ((contributor, "Basement Lab"), (corrector, "Sharp Eyes")):
        user.credit = credit
        user.save()
    publish("one", submitter=contributor)
    publish("two", submitter=shy)
    correct(corrector, moderator, "two", {"value": "7.0"})
    issue = an_issue()

    assert "Thanks to Basement Lab and Sharp Eyes for" in markdown(issue)
    assert not re.search("Basement|Sharp|shy-person", stored_text())
    contributor.credit = ""
    contributor.save()
    assert "Thanks to Sharp Eyes for" in markdown(issue)


def test_ten_thousand_records_make_a_short_unranked_issue(db, django_assert_max_num_queries):
    publish_many(10_000, per_source=100)

    issue = an_issue()

    text = markdown(issue)
    assert "10,000 observations from 100 sources" in text
    assert "And 8,800 more observations from 88 sources" in text
    assert len(text) < 12_000
    assert len(orjson.dumps(issue.content)) < 25_000
    assert [figure["id"] for figure in figures_in(issue.content)][3:5] == ["bulk-3", "bulk-100"]
    with django_assert_max_num_queries(1):
        assert queries.issues_showing(["bulk-9999"]) == [issue]


def test_the_issues_that_showed_a_record_are_found_oldest_first(editor, moderator):
    publish("old")
    first = an_issue()
    publish("other")
    an_issue()
    edit(editor, picks=[a_pick(record="old")])
    assert queries.issues_showing(["old"]) == [first]

    third = an_issue()

    assert queries.issues_showing(["old", "no-such-record"]) == [first, third]
    assert (str(third), third.get_absolute_url()) == ("Digest 3", "/digest/3/")


def test_a_redaction_reaches_issues_drafts_and_history(contributor, editor, moderator):
    publish("secret-id", title="By secret", changes={"profile.model.name": "secret " + "x" * 150})
    edit(editor, introduction="On secret.", picks=[a_pick("secret", note="secret", record="secret-id")])
    issue = an_issue()
    publishing.amend(
        actor=editor,
        issue_id=issue.pk,
        seen=Editorial.of(issue).fingerprint,
        editorial=Editorial(headline="secret", picks=issue.picks),
        note="Added secret.",
    )
    correct(contributor, moderator, "secret-id", {"source.title": "Clean"}, reason="It said secret.")
    edit(editor, workshop_url="https://example.org/secret")

    digests.scrub(lambda text: text.replace("secret", "[removed]"))

    assert "secret" not in stored_text().replace("secret-id", "")
    assert "/records/secret-id/" in markdown(issue)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("source.author", "Zed"),
        ("source.title", "Notes from 12 Private Lane"),
        ("profile.hardware.name", "zed-laptop"),
        ("profile.model.name", "/home/zed/model"),
    ],
)
@pytest.mark.sqlite
def test_a_redacted_field_leaves_a_published_issue(client, db, path, text):
    publish("exposed", changes={path: text})
    an_issue()
    assert text in client.get("/digest/1/").text

    redact("exposed", {path: "Withheld"})
    an_issue()

    assert text not in stored_text() + client.get("/digest/1/").text + client.get("/digest/feed.xml").text


@pytest.mark.sqlite
def test_a_common_word_is_erased_only_from_what_is_said_of_its_source(db):
    publish("theirs", author="Al", changes={"profile.model.name": "Al"})
    publish("other", author="Al")
    issue = an_issue()

    digests.scrub(str, near=lambda text: text.replace("Al", "[removed]"), related={"post-theirs", "theirs"})

    issue.refresh_from_db()
    assert ["Al" in repr(source) for source in issue.content["arrivals"]] == [False, True]


@pytest.mark.sqlite
def test_a_draft_written_across_a_redaction_is_written_again(db, monkeypatch):
    publish("racing")
    summarise, ends = drafting.summarise, []

    def summarise_then_lose_the_race(start, end, featured):
        content = summarise(start, end, featured)
        ends.append(end)
        if len(ends) == 1:
            redact("racing")
        return content

    monkeypatch.setattr(drafting, "summarise", summarise_then_lose_the_race)

    assert drafting.refresh().end == 2
    assert ends == [1, 2]


def test_under_concurrent_writers_every_event_is_in_exactly_one_issue(transactional_db, moderator):
    writers_done, failures = threading.Event(), []

    def in_a_thread(work, *args):
        def guarded():
            try:
                work(*args)
            except Exception as error:
                failures.append(error)
            finally:
                connection.close()

        thread = threading.Thread(target=guarded)
        thread.start()
        return thread

    def write(writer):
        for number in range(10):
            publish(
                f"w{writer}-{number}",
                key=f"source-{writer}",
                title="T",
                author="A",
                url="https://example.org/",
            )
            issues = Issue.objects.published().count()
            while number == 4 and Issue.objects.published().count() == issues == 0 and not failures:
                writers_done.wait(0.05)

    def keep_publishing():
        while not writers_done.is_set():
            an_issue()

    publishers = [in_a_thread(keep_publishing) for _ in range(2)]
    for writer in [in_a_thread(write, writer) for writer in range(4)]:
        writer.join()
    writers_done.set()
    for publisher in publishers:
        publisher.join()
    an_issue()

    assert failures == []
    issues = list(Issue.objects.order_by("number"))
    assert [issue.number for issue in issues] == list(range(1, len(issues) + 1))
    assert len(issues) > 1
    assert [position for issue in issues for position in range(issue.start, issue.end)] == list(range(40))
    sources = [source for issue in issues for source in issue.content["arrivals"]]
    printed = [figure["id"] for source in sources for figure in source["figures"]]
    assert sorted(printed) == sorted(f"w{writer}-{number}" for writer in range(4) for number in range(10))


@pytest.mark.sqlite
def test_a_lowered_label_is_owed_with_its_reason(moderator):
    publish("doubted")
    label(moderator, "doubted")
    an_issue()
    label(moderator, "doubted", Label.UNREVIEWED, reason="The post was edited.")

    text = markdown(an_issue())

    assert "source-checked → unreviewed\n\nReason: The post was edited." in text
    assert "Shown in Digest 1" in text


@given(st.text(st.sampled_from("ab1 _*`[]()<>&;#!\\~\n\x1b:/amp"), max_size=25))
def test_other_peoples_text_means_only_itself_in_markdown(text):
    parser = MarkdownIt().enable("strikethrough")

    [_, inline, _] = parser.parse(f"### x {markup.literal(text)}")

    assert {token.type for token in inline.children} == {"text"}
    assert "".join(token.content for token in inline.children) == f"x {markup.one_line(text)}".strip()


def test_the_operator_gets_no_error_when_another_publisher_is_quicker_every_time(db, monkeypatch):
    publish()
    release = publishing.publish

    def overtaken(**draft):
        release(**draft)
        publish()
        return release(**draft)

    monkeypatch.setattr(publishing, "publish", overtaken)

    assert publishing.publish_now() is None
    assert Issue.objects.published().count() == 3

"""The weekly draft: once, on time, and after downtime."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import psycopg
import pytest
import time_machine

from digest import queries, schedule
from digest.models import Issue, Week
from records.infra import jobs
from records.models import Job
from tests.support.builders import publish
from tests.support.digests import a_pick, edit, markdown, move, readers
from tests.support.environment import eventually


def tick(moment):
    """What two workers do when beat reaches both."""
    with time_machine.travel(datetime.fromisoformat(moment), tick=False):
        schedule.note_due_week()
        schedule.note_due_week()
        jobs.run_due()


def weeks():
    return list(Week.objects.order_by("name").values_list("name", flat=True))


def test_each_week_is_drafted_once_across_a_53_week_year(db, settings):
    settings.DIGEST_WEEKDAY, settings.DIGEST_AUTO_PUBLISH = 4, True
    for day in ("2026-12-25", "2027-01-01", "2027-01-08"):
        publish(f"for-{day}")
        tick(f"{day}T08:00Z")
        publish(f"after-{day}")
        tick(f"{day}T23:00Z")
        schedule.draft_week(weeks()[-1])  # a job may run twice

    assert weeks() == ["2026-W52", "2026-W53", "2027-W01"]
    assert Issue.objects.count() == 3
    second = markdown(Issue.objects.get(number=2))
    assert "1 January 2027 · week 2026-W53" in second
    assert "after-2026-12-25" in second


@pytest.mark.parametrize(
    ("zone", "weekday", "hour", "start", "expected"),
    [
        ("Europe/Berlin", 0, 8, "2026-10-18", ["2026-10-19T06:00", "2026-10-26T07:00"]),
        # 02:00 does not exist on 28 March, and comes twice on 25 October.
        ("Europe/Berlin", 6, 2, "2027-03-27", ["2027-03-28T01:00", "2027-04-04T00:00"]),
        ("Europe/Berlin", 6, 2, "2026-10-24", ["2026-10-25T00:00", "2026-11-01T01:00"]),
        ("Pacific/Auckland", 0, 0, "2026-12-26", ["2026-12-27T11:00", "2027-01-03T11:00"]),
    ],
)
@pytest.mark.sqlite
def test_the_hour_is_local_across_a_change_of_the_clocks(db, settings, zone, weekday, hour, start, expected):
    settings.DIGEST_TIME_ZONE, settings.DIGEST_WEEKDAY, settings.DIGEST_HOUR = ZoneInfo(zone), weekday, hour
    start = datetime.fromisoformat(start).replace(tzinfo=UTC)
    with time_machine.travel(start, tick=False) as clock:
        for _ in range(9 * 24):
            schedule.note_due_week()
            clock.shift(timedelta(hours=1))

    _, *due = Job.objects.order_by("pk").values_list("due_at", flat=True)
    assert [f"{moment:%Y-%m-%dT%H:%M}" for moment in due] == expected


def test_after_downtime_one_draft_covers_everything_and_keeps_the_editors_text(editor):
    publish("early")
    tick("2027-02-01T08:00Z")
    edit(editor, introduction="Mine.")
    publish("late")

    tick("2027-03-03T12:00Z")

    assert weeks() == ["2027-W05", "2027-W09"]
    assert queries.latest() is None
    assert all(word in markdown(Issue.objects.get()) for word in ("Mine.", "Post early", "Post late"))


@pytest.mark.sqlite
def test_a_quiet_week_makes_no_issue_unless_the_editor_has_picks(editor, settings):
    settings.DIGEST_AUTO_PUBLISH = True
    tick("2027-02-01T08:00Z")
    assert not Issue.objects.exists()

    edit(editor, picks=[a_pick()])
    tick("2027-02-08T08:00Z")

    assert queries.latest().number == 1


@pytest.mark.sqlite
def test_unattended_publishing_mails_only_if_asked_and_leaves_a_bad_pick_to_the_editor(
    editor, moderator, settings, smtp
):
    settings.DIGEST_AUTO_PUBLISH = True
    everyone = readers(1)
    publish("featured")
    tick("2027-02-01T08:00Z")
    assert smtp.recipients == []

    settings.DIGEST_AUTO_SEND = True
    publish()
    with time_machine.travel(datetime(2027, 2, 8, 8, tzinfo=UTC)):
        schedule.note_due_week()
        jobs.run_due()
    assert smtp.recipients == everyone

    edit(editor, picks=[a_pick(record="featured")])
    move(moderator, "retract", "featured")
    tick("2027-02-15T08:00Z")
    assert (queries.latest().number, bool(queries.draft()), Job.objects.count()) == (2, True, 0)


@pytest.mark.sqlite
def test_serve_drafts_on_schedule_and_demo_publishes_one_first_issue(site):
    def items():
        return site.fetch("/digest/feed.xml")[1].count(b"<item>")

    demo = site.serve("demo")
    assert items() == 1
    site.kill(demo)
    site.run("seal")

    # Make the week due again.
    site.run("shell", "-c", "from digest.models import Week; Week.objects.all().delete()")
    site.env["HIGHVRAM_DIGEST_AUTO_PUBLISH"] = "true"
    site.serve("demo")
    eventually(lambda: items() == 2, "the scheduled issue")

    assert site.log.read_text().count("Published Digest") == 1
    assert b"Snapshot 4 was sealed" in site.fetch("/digest/2/")[1]


@pytest.mark.postgresql
def test_beat_and_a_worker_on_redis_draft_on_schedule(site, redis):
    site.env |= {"REDIS_URL": redis.url, "HIGHVRAM_DIGEST_AUTO_PUBLISH": "true"}
    site.run("init", "--starter")
    site.start("beat")
    site.start("worker")

    with psycopg.connect(site.env["DATABASE_URL"], autocommit=True) as database:
        done = "SELECT name FROM digest_week WHERE done_at IS NOT NULL"
        eventually(lambda: database.execute(done).fetchall(), "the week to be done")
        assert database.execute("SELECT number FROM digest_issue").fetchall() == [(1,)]

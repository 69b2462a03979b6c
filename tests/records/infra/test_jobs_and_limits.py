import os
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.contrib.sessions.models import Session
from django.db import connection, transaction
from django.utils import timezone

from highvram.operations import tasks
from highvram.operations.models import Routine
from records.domain.errors import Busy, Throttled
from records.infra import jobs
from records.infra.rate_limits import Limit, client_address
from records.models import Allowance, Job, Revision
from tests.support.builders import a_user, publish
from tests.support.environment import eventually


@pytest.fixture
def does(monkeypatch):
    return lambda function: monkeypatch.setitem(jobs._handlers, "test", function)


def raising(error):
    def handler():
        raise error

    return handler


def run_at_once():
    Job.objects.update(due_at=timezone.now())
    return jobs.run_due()


def in_threads(function, times):
    def closing(_):
        try:
            return function()
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(closing, range(times)))


def test_a_job_is_undone_with_the_change_that_caused_it(db):
    with transaction.atomic():
        jobs.enqueue("test")
        transaction.set_rollback(True)
    assert not Job.objects.exists()


def test_a_failing_job_backs_off_fails_and_is_retried_from_the_admin(db, does, client, moderator):
    does(raising(OSError("No <route> to\0 the mail server")))
    job = jobs.enqueue("test")
    assert (jobs.run_due(), jobs.run_due()) == (1, 0)
    assert [run_at_once() for _ in range(jobs.MAX_ATTEMPTS)] == [1] * (jobs.MAX_ATTEMPTS - 1) + [0]
    retry = {"action": "retry", "_selected_action": job.pk}
    client.force_login(moderator)
    assert client.post("/admin/records/job/", retry).status_code == 403

    client.force_login(a_user("admin"))
    for path in ("/admin/records/job/", f"/admin/records/job/{job.pk}/change/"):
        page = client.get(path).text
        assert "Failed" in page
        assert "No &lt;route&gt; to" in page
    does(lambda: None)
    client.post("/admin/records/job/", retry)

    assert jobs.run_due() == 1
    assert not Job.objects.exists()


def test_waiting_for_the_log_uses_no_attempt(db, does):
    does(raising(Busy("A load holds the log.")))
    jobs.enqueue("test")
    for _ in range(jobs.MAX_ATTEMPTS + 1):
        assert run_at_once() == 1
    assert list(Job.objects.values_list("attempts", "failed_at")) == [(0, None)]


def test_a_job_that_kills_every_worker_rests_but_is_never_given_up(db, does):
    does(raising(SystemExit()))
    jobs.enqueue("test")
    for _ in range(jobs.MAX_ATTEMPTS):
        with pytest.raises(SystemExit):
            run_at_once()
    run_at_once()
    assert (Job.objects.get().error, jobs.run_due()) == ("Its workers keep dying.", 0)

    does(lambda: None)
    with time_machine.travel(timedelta(minutes=6)):
        jobs.run_due()
    assert not Job.objects.exists()


def test_racing_workers_run_each_job_once(transactional_db, does):
    ran = []
    does(lambda number: ran.append(number))
    for number in range(30):
        jobs.enqueue("test", number=number)
    in_threads(jobs.run_due, 8)
    assert sorted(ran) == list(range(30))


def test_a_long_job_keeps_its_lease(transactional_db, does, settings):
    settings.JOB_LEASE_SECONDS, finish = 1, threading.Event()
    does(finish.wait)
    jobs.enqueue("test")
    with ThreadPoolExecutor() as pool:
        pool.submit(in_threads, jobs.run_due, 1)
        try:
            first = eventually(Job.objects.exclude(lease=None).first, "the job to start")
            eventually(
                Job.objects.filter(due_at__gt=first.due_at, lease=first.lease).exists, "a longer lease"
            )
        finally:
            finish.set()
    assert not Job.objects.exists()


def test_verify_runs_once_a_night_and_its_finding_is_kept(db, client):
    publish("only")
    Revision.objects.update(label="reproduced")
    ran = []
    for day, hour in ((1, 12), (1, 23), (2, 2), (2, 3), (2, 4), (5, 1)):
        with time_machine.travel(datetime(2040, 1, day, hour, tzinfo=UTC)):
            tasks.request_verify()
            ran.append(jobs.run_due())

    assert ran == [1, 0, 0, 1, 0, 1]
    assert "highvram_verify_sound 0.0" in client.get("/metrics").text
    client.force_login(a_user("admin"))
    assert "The projection of only" in client.get("/admin/operations/routine/").text
    assert not Routine.objects.get(name="verify").sound


def test_a_limit_is_exact_when_requests_race(transactional_db):
    def passes():
        try:
            Limit("tries", 10).spend("192.0.2.1")
        except Throttled:
            return False
        return True

    assert sum(in_threads(passes, 24)) == 10


def test_expired_limits_and_sessions_are_cleaned_up(db):
    for name, minutes in (("over", 1), ("lasting", 90)):
        Limit(name, 1, timedelta(minutes=minutes)).spend("192.0.2.1")
        Session.objects.create(session_key=name, expire_date=timezone.now() + timedelta(minutes=minutes))
    with time_machine.travel(timedelta(minutes=30)):
        tasks.clean_up()
        with pytest.raises(Throttled, match="60 minutes"):
            Limit("lasting", 1).spend("192.0.2.1")
    assert (Allowance.objects.count(), Session.objects.get().pk) == (1, "lasting")


def test_only_files_that_were_abandoned_half_written_are_cleaned_up(db, settings):
    (folder := settings.MEDIA_ROOT / "snapshots").mkdir(parents=True)
    for name in (".killed.zip.0a.partial", ".busy.zip.0b.partial", "sealed.zip"):
        (folder / name).touch()
        if "busy" not in name:
            os.utime(folder / name, (0, 0))
    tasks.clean_up()
    assert {file.name for file in folder.iterdir()} == {".busy.zip.0b.partial", "sealed.zip"}


@pytest.mark.parametrize(
    ("proxies", "forwarded", "expected"),
    [
        (0, "192.0.2.1", "127.0.0.1"),
        (1, "192.0.2.66, 192.0.2.1", "192.0.2.1"),
        (2, "192.0.2.66, 192.0.2.1, 10.0.0.1", "192.0.2.1"),
        (2, "192.0.2.66", "127.0.0.1"),
        (1, "unknown", "127.0.0.1"),
        (1, "192.0.2.1:51234", "192.0.2.1"),
        (1, "::ffff:192.0.2.1", "192.0.2.1"),
        (1, "[2001:db8:1:2:3:4:5:6]:443", "2001:db8:1:2::"),
    ],
)
def test_a_client_cannot_choose_its_own_address(rf, settings, proxies, forwarded, expected):
    settings.TRUSTED_PROXIES = proxies
    assert client_address(rf.get("/", headers={"X-Forwarded-For": forwarded})) == expected

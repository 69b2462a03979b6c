"""SQLite's writers, when many wait."""

import fcntl
import os
import threading
import time
from pathlib import Path

import pytest
from django.db import connection

from records.domain.errors import Busy
from records.log import store

pytestmark = [pytest.mark.sqlite, pytest.mark.django_db(transaction=True)]


def arriving_one_by_one(count, work):
    def run(number):
        try:
            work(number)
        finally:
            connection.close()

    threads = [threading.Thread(target=run, args=[number]) for number in range(count)]
    for thread in threads:
        thread.start()
        time.sleep(0.2)
    return threads


def test_newcomers_do_not_pass_a_writer_that_has_waited():
    order = []

    def write(number):
        with store.writing():
            order.append("waited")

    with store.writing():
        [thread] = arriving_one_by_one(1, write)
        time.sleep(0.5)  # by now, SQLite would only look ten times a second
    for _ in range(3):
        with store.writing():
            order.append("new")
    thread.join()

    assert order == ["waited", "new", "new", "new"]


def test_time_in_the_queue_counts_towards_the_timeout():
    waits = []

    def give_up(number):
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA busy_timeout = 1500")
            start = time.monotonic()
            with pytest.raises(Busy), store.writing():
                pass
            waits.append((time.monotonic() - start, *cursor.execute("PRAGMA busy_timeout").fetchone()))

    with store.writing():
        for thread in arriving_one_by_one(4, give_up):
            thread.join()

    assert [patience for _, patience in waits] == [1500] * 4
    assert all(1.4 < waited < 3.5 for waited, _ in waits), (
        waits
    )  # one after another, the last would wait 5.4 s


def test_a_writer_is_told_busy_if_the_one_in_front_never_moves():
    refusals = []

    def give_up(number):
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA busy_timeout = 300")
        with pytest.raises(Busy) as refusal, store.writing():
            pass
        refusals.append(refusal.value.code)

    stopped = os.open(Path(connection.settings_dict["NAME"]).parent, os.O_RDONLY)
    try:
        fcntl.flock(stopped, fcntl.LOCK_EX)  # as a process does that is suspended at the front of the queue
        [thread] = arriving_one_by_one(1, give_up)
        thread.join(30)
        assert refusals == ["busy"]
    finally:
        os.close(stopped)
    with store.writing():
        assert store.size() == 0

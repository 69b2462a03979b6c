"""SIGKILL at seeded random moments.

FAULT_KILLS is shared among the kinds of victim, on each database. The long form is
`FAULT_KILLS=500 ./run test --thorough tests/faults/test_kills.py -s`. FAULT_SEED chooses other moments.
"""

import itertools
import json
import math
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.faults.clients import (
    Writers,
    a_new_source,
    assert_each_is_there_once,
    assert_nothing_is_owed,
    catalogue,
    count,
    query,
)
from tests.support.collections import Lab
from tests.support.environment import TEST_DATABASE, eventually

VICTIMS = 11  # the tests below
KILLS = math.ceil(int(os.environ.get("FAULT_KILLS", "22")) / VICTIMS)
RECORDS_IN_A_LOAD = 1100  # more than the store writes in one batch
pytestmark = pytest.mark.timeout(300 + 60 * KILLS)


@pytest.fixture
def chance(request):
    return random.Random(f"{os.environ.get('FAULT_SEED', '1')} {TEST_DATABASE} {request.node.name}")


def moments(chance):
    """Fractions of the work: one at random from each of KILLS equal parts, so that no stretch is missed."""
    parts = [(part + chance.random()) / KILLS for part in range(KILLS)]
    return chance.sample(parts, KILLS)


def report(victim, **figures):
    print(f"\n{TEST_DATABASE}, {victim}: {KILLS} kills, {figures}")


def kill_repeatedly(nursery, chance, command, check):
    """A run that ends before its moment is checked too, but is no kill, and is tried again a little earlier."""
    whole = nursery.start(*command())
    assert whole.wait() == 0, whole.log.read_text()
    check()
    for moment in moments(chance):
        while True:
            victim = nursery.start(*command())
            killed = victim.kill_after(moment * whole.cpu_in_all)
            assert killed or victim.status == 0, victim.log.read_text()
            nursery.run("verify")
            check()
            if killed:
                break
            moment *= 0.9


def a_file_to_load(path, records=RECORDS_IN_A_LOAD):
    path.write_text("".join(json.dumps(a_new_source()) + "\n" for _ in range(records)))
    return path


@pytest.fixture
def _some_records(site, embedded, tmp_path):
    if count(site, "record_revision") < RECORDS_IN_A_LOAD:
        embedded.run("load", a_file_to_load(tmp_path / "records.jsonl"), "--publish")


def test_killing_the_web_server_loses_no_acknowledged_write(site, embedded, chance):
    server = embedded.serve()
    with Writers(site, 3) as writers:
        for _ in range(KILLS):
            writers.wait_for(2)
            time.sleep(chance.uniform(0, 0.2))
            assert server.kill()
            embedded.run("verify")
            assert_each_is_there_once(site, dict(writers.accepted))
            server = embedded.serve()
    assert writers.repeats >= KILLS
    assert_nothing_is_owed(site, writers.accepted)
    assert_each_is_there_once(site, writers.accepted)
    embedded.run("verify")
    report("web server", acknowledged=len(writers.accepted))


@pytest.mark.usefixtures("_some_records")
def test_a_killed_rebuild_changes_nothing_and_a_worker_drops_its_tables(site, embedded, chance):
    def projections():
        return query(site, "SELECT * FROM record_revision ORDER BY since"), catalogue(
            site, "index", "revision_%"
        )

    before = projections()

    def unchanged():
        assert projections() == before

    kill_repeatedly(embedded, chance, lambda: ["rebuild"], unchanged)
    victim = embedded.start("rebuild")
    assert victim.kill_after(math.inf, unless=lambda: catalogue(site, "table", "spare_%"))
    unchanged()
    query(site, "UPDATE records_job SET due_at = created_at RETURNING id")  # as if its wait had passed
    embedded.serve()
    assert_nothing_is_owed(site)
    assert catalogue(site, "table", "spare_%") == []
    report("rebuild", revisions=len(before[0]))


@pytest.mark.thorough
@pytest.mark.usefixtures("_some_records")
def test_a_rebuild_killed_among_writes_loses_none(site, embedded, chance):
    embedded.serve()
    with Writers(site, 1, pause=0.2) as writers:
        kill_repeatedly(
            embedded,
            chance,
            lambda: ["rebuild"],
            lambda: assert_each_is_there_once(site, dict(writers.accepted)),
        )
    assert_nothing_is_owed(site, writers.accepted)
    assert_each_is_there_once(site, writers.accepted)
    embedded.run("verify")
    report("rebuild among writes", acknowledged=len(writers.accepted))


@pytest.mark.usefixtures("_some_records")
@pytest.mark.parametrize("command", ["export", pytest.param("backup", marks=pytest.mark.thorough)])
def test_a_killed_command_leaves_a_whole_file_or_none_and_no_other(site, embedded, chance, tmp_path, command):
    target, temporary = tmp_path / "out/made.zip", Path(site.env["TMPDIR"])
    target.parent.mkdir()

    def whole_or_none():
        # Only a kill in the instant between naming the finished file and renaming it leaves the other name.
        for file in target.parent.iterdir():
            with ZipFile(file) as archive:
                assert archive.testzip() is None
            file.unlink()

    kill_repeatedly(embedded, chance, lambda: [command, "-o", target], whole_or_none)
    embedded.run("export", "-o", target)
    # SQLite makes a temporary file and unlinks it at once. A kill in between leaves it, empty.
    assert [left for left in temporary.iterdir() if left.is_dir() or left.stat().st_size] == []
    report(command)


@pytest.mark.usefixtures("_some_records")
def test_a_killed_seal_lists_nothing_and_a_worker_finishes_it(site, embedded, chance):
    left = []

    def finished_by_a_worker():
        waiting = query(site, "SELECT number, sha256 FROM records_snapshot WHERE status = 'building'")
        assert [number for number, sha256 in waiting if sha256] == []
        left.extend(waiting)
        if count(site, "records_job"):
            server = embedded.serve()
            assert_nothing_is_owed(site)
            server.kill()

    kill_repeatedly(embedded, chance, lambda: ["seal"], finished_by_a_worker)
    embedded.run("verify")
    report("seal", finished_by_a_worker=len(left))


@pytest.mark.usefixtures("_some_records")
def test_the_job_of_a_killed_worker_is_finished_by_the_next(site, with_redis, chance):
    def is_sealed():
        return not count(site, "records_snapshot WHERE status = 'building'")

    def start_a_build(worker):
        """Returns the worker's clock once it has the job."""
        number = site.api("snapshots/", {}, site.moderator)["number"]
        while not count(site, "records_job WHERE lease IS NOT NULL") and not is_sealed():
            time.sleep(0.01)
        return number, worker.cpu()

    with_redis.serve()
    worker, writers, interrupted = with_redis.start("worker"), Writers(site, 1), 0
    for _ in range(2):  # the first build also pays for the worker's start
        _, started = start_a_build(worker)
        eventually(is_sealed, "a whole build")
        work = worker.cpu() - started
        assert_nothing_is_owed(site)
    for moment in moments(chance):
        number, started = start_a_build(worker)
        assert worker.kill_after(started + moment * work, unless=is_sealed)
        interrupted += count(site, "records_job WHERE lease IS NOT NULL")
        writers.write()  # with no worker alive, so its mail waits too
        with_redis.run("verify")
        worker = with_redis.start("worker")
        assert_nothing_is_owed(site, writers.accepted)
        assert count(site, f"log_entry WHERE kind = 'snapshot.sealed' AND stream = 'snapshot/{number}'") == 1
    assert interrupted
    assert_each_is_there_once(site, writers.accepted)
    with_redis.run("verify")
    report("worker", jobs_interrupted=interrupted, acknowledged=len(writers.accepted))


def test_a_killed_load_publishes_all_or_nothing(site, embedded, chance, tmp_path):
    file, sizes = a_file_to_load(tmp_path / "load.jsonl"), [count(site, "log_entry")]

    def all_or_nothing():
        sizes.append(count(site, "log_entry"))
        assert sizes[-1] - sizes[-2] in (0, RECORDS_IN_A_LOAD)
        if sizes[-1] > sizes[-2]:
            a_file_to_load(file)

    kill_repeatedly(embedded, chance, lambda: ["load", file, "--publish"], all_or_nothing)
    embedded.run("load", file, "--publish")
    assert count(site, "log_entry") == sizes[-1] + RECORDS_IN_A_LOAD
    report("load", whole_loads=len(set(sizes)))


def test_a_killed_load_queues_all_or_nothing(site, embedded, chance, tmp_path):
    sources, queued = 30, "reviews_item WHERE file_hash IS NOT NULL"
    file, sizes = a_file_to_load(tmp_path / "queue.jsonl", sources), [count(site, queued)]

    def all_or_nothing():
        sizes.append(count(site, queued))
        assert sizes[-1] - sizes[-2] in (0, sources)
        for table in ("reviews_itemversion", "reviews_row"):
            assert count(site, f"{table} WHERE item_id IN (SELECT id FROM {queued})") == sizes[-1]
        if sizes[-1] > sizes[-2]:
            a_file_to_load(file, sources)

    kill_repeatedly(embedded, chance, lambda: ["load", file], all_or_nothing)
    report("queueing load", whole_loads=len(set(sizes)) - 1)


def test_a_killed_pass_is_published_whole_or_waits_whole(site, embedded, chance, tmp_path):
    lab, revisions, figures = Lab(tmp_path), itertools.count(1), 600
    (file := tmp_path / "lab.toml").write_text(lab.rules)
    own = "reviews_item WHERE id IN (SELECT item_id FROM reviews_pass WHERE collection_id = 'demo-lab')"

    def another_revision():
        number = next(revisions)
        lab.write(*(f"RTX 4090,Model {row},{number},{row + 1}.{number}" for row in range(figures)))
        return ["collect", file, "--from", lab.folder, "--revision", str(number), "--publish"]

    def is_whole():
        passes = count(site, f"{own} AND status = 'accepted'")
        waiting = f"reviews_passchange WHERE item_id IN (SELECT id FROM {own} AND status = 'pending')"
        assert count(site, waiting) == figures * count(site, f"{own} AND status = 'pending'") <= figures
        assert count(site, "record_revision WHERE model LIKE 'Model %'") == passes * figures
        assert count(site, "record_collection WHERE upstream = 'superseded'") == (passes - 1) * figures
        assert (
            count(site, "reviews_filedfigure WHERE until_id IS NULL AND collection_id = 'demo-lab'")
            == figures
        )

    kill_repeatedly(embedded, chance, another_revision, is_whole)
    embedded.run(*another_revision())
    is_whole()
    assert not count(site, f"{own} AND status = 'pending'")
    report("collect", passes=count(site, own))


@pytest.mark.thorough
def test_a_server_killed_as_it_decides_a_pass_does_all_of_it_or_none(site, embedded, chance, tmp_path):
    lab, figures = Lab(tmp_path), 600
    lab.write(*(f"RTX 3090,Decided {row},1,{row + 1}.5" for row in range(figures)))
    (file := tmp_path / "lab.toml").write_text(lab.rules.replace("demo-lab", "decided-lab"))
    embedded.run("collect", file, "--from", lab.folder, "--revision", "1")
    [(item,)] = query(site, "SELECT item_id FROM reviews_pass WHERE collection_id = 'decided-lab'")

    def state():
        [(status, version)] = query(site, f"SELECT status, version FROM reviews_item WHERE id = {item}")
        active = count(
            site, "record_revision WHERE model LIKE 'Decided %' AND until IS NULL AND status = 'active'"
        )
        assert active == (figures if status == "accepted" else 0)
        return status, version

    def decide(status, version):
        """Accepts it, or reverses that. Returns whether the server said that it had."""
        path, body = f"passes/{item}/decisions/", {"action": "accept", "version": version}
        if status == "accepted":
            [(last,)] = query(site, f"SELECT max(id) FROM reviews_decision WHERE item_id = {item}")
            path, body = f"decisions/{last}/reverse/", {"reason": "A mistake."}
        try:
            site.api(path, body, site.moderator)
        except (OSError, HTTPException):
            return False
        return True

    server, started = embedded.serve(), time.monotonic()
    assert decide(*state())
    whole, acknowledged = time.monotonic() - started, 0
    for moment in moments(chance):
        before = state()
        with ThreadPoolExecutor(1) as pool:
            answer = pool.submit(decide, *before)
            time.sleep(1.5 * moment * whole)
            assert server.kill()
        embedded.run("verify")
        assert state() != before or not answer.result()
        acknowledged += answer.result()
        server = embedded.serve()
    if state()[0] == "pending":
        assert decide(*state())
    report("deciding a pass", acknowledged=acknowledged)

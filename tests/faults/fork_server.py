"""Starts the product's commands by forking a process that has already imported Django.

Each is a real process with its own connections. Only the imports are shared, so that a random moment falls in
a command's work and not in Python's start-up, and hundreds of starts are affordable.
"""

import json
import os
import resource
import signal
import subprocess
import sys
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path

from tests.support.environment import ROOT, eventually, is_listening


def limit_file_size(pid, most=resource.RLIM_INFINITY):
    """To that process alone the disk is full: a write beyond this many bytes of any file fails."""
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (most, resource.RLIM_INFINITY))


class Child:
    def __init__(self, nursery, pid, log):
        self.nursery, self.pid, self.log = nursery, pid, log
        self.status = self.cpu_in_all = None

    def ended(self):
        if self.status is None:
            self.status, self.cpu_in_all = self.nursery.ask(reap=self.pid)
        return self.status is not None

    def wait(self):
        eventually(self.ended, "a command to end", seconds=240)
        return self.status

    def cpu(self):
        """Seconds of work so far. Unlike the clock, this says how far it has come on a busy machine too."""
        times = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return sum(map(int, times)) / os.sysconf("SC_CLK_TCK")

    def kill(self):
        """SIGKILL, to it and its children. Returns whether that is what ended it."""
        if self.status is None:
            with suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
        return self.wait() == -signal.SIGKILL

    def kill_after(self, cpu_seconds, unless=lambda: False):
        while not self.ended() and self.cpu() < cpu_seconds and not unless():
            time.sleep(0.01)
        return self.kill()


class Nursery:
    def __init__(self, site, **env):
        self.site, self.children, self.lock = site, [], threading.Lock()
        self.process = subprocess.Popen(
            [sys.executable, "-m", "tests.faults.fork_server"],
            env=site.env | env | {"PYTHONPATH": str(ROOT)},
            cwd=site.home.parent,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def ask(self, **request):
        with self.lock:
            print(json.dumps(request), file=self.process.stdin, flush=True)
            return json.loads(self.process.stdout.readline())

    def start(self, *args, file_size=None):
        log = self.site.home.parent / f"{args[0]}-{self.process.pid}-{len(self.children)}.log"
        log.touch()
        pid = self.ask(start=list(map(str, args)), log=str(log), file_size=file_size)
        self.children.append(Child(self, pid, log))
        return self.children[-1]

    def run(self, *args):
        child = self.start(*args)
        assert child.wait() == 0, child.log.read_text()
        return child.log.read_text()

    def serve(self):
        eventually(lambda: not is_listening(self.site.port), "the last server's processes to end")
        server = self.start("serve", "--port", self.site.port)
        eventually(lambda: server.ended() or is_listening(self.site.port), "the site to listen")
        assert not server.ended(), server.log.read_text()
        return server

    def kill_all(self):
        for child in self.children:
            child.kill()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.kill_all()
        self.process.communicate()


def _become(start, log, file_size):
    from highvram.cli import main

    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for stream in (1, 2):
        os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), stream)
    if file_size is not None:
        limit_file_size(0, file_size)
    sys.argv, status = ["highvram", *start], 0
    try:
        main()
    except SystemExit as end:
        status = int(bool(end.code))
    except BaseException:
        traceback.print_exc()
        status = 1
    sys.stdout.flush()
    os._exit(status)


def _answer(reap=None, **command):
    if reap:
        pid, status, usage = os.wait4(reap, os.WNOHANG)
        return (os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime) if pid else (None, None)
    if pid := os.fork():
        os.setpgid(pid, pid)
        return pid
    os.setpgid(0, 0)
    return _become(**command)


def _serve_requests():
    import gc

    import celery.apps.beat
    import celery.apps.worker  # noqa: F401
    import django

    import highvram

    django.setup()
    from django.db.migrations.loader import MigrationLoader
    from django.urls import get_resolver

    import highvram.management.base
    import highvram.server  # noqa: F401

    assert get_resolver().reverse_dict
    MigrationLoader(None)
    gc.freeze()
    for line in sys.stdin:
        print(json.dumps(_answer(**json.loads(line))), flush=True)


if __name__ == "__main__":
    _serve_requests()

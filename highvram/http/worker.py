"""gunicorn's threaded worker, with fewer requests at work at once and connections shared evenly."""

import socket
import time
from collections import deque
from concurrent.futures import Future
from multiprocessing.sharedctypes import RawArray

from gunicorn.workers.gthread import TConn, ThreadWorker

# Python runs one thread at a time, so more requests at work only slow each other, and the writer that holds the log.
AT_WORK = 1
# After this a request is taken to be waiting, for a lock or a slow client, and another may start beside it.
SLOW_SECONDS = 0.05
THREADS = 8

_SLOTS, _NO_WORKER = 256, 2**30
_connections = RawArray("i", [_NO_WORKER] * _SLOTS)  # of each process; it is made before the fork


class WebWorker(ThreadWorker):  # type: ignore[misc]
    """Starts requests in the order in which they came. All of this runs in the process's main thread."""

    def init_process(self) -> None:
        self.waiting: deque[TConn] = deque()
        self.started: dict[TConn, float] = {}
        super().init_process()

    def enqueue_req(self, conn: TConn) -> None:
        self.waiting.append(conn)

    def finish_request(self, conn: TConn, fs: Future[object]) -> None:
        del self.started[conn]
        super().finish_request(conn, fs)

    def wait_for_and_dispatch_events(self, timeout: float) -> None:
        now = time.monotonic()
        while self.waiting and sum(now - start < SLOW_SECONDS for start in self.started.values()) < AT_WORK:
            self.started[conn := self.waiting.popleft()] = now
            super().enqueue_req(conn)
        _connections[self.age % _SLOTS] = self.nr_conns if self.alive else _NO_WORKER
        super().wait_for_and_dispatch_events(min(timeout, SLOW_SECONDS / 5) if self.waiting else timeout)

    def accept(self, listener: socket.socket) -> None:
        # A kept-alive connection stays with its process, and the first process to wake would take a whole burst.
        if self.nr_conns > min(_connections[:]) + 1:
            time.sleep(0.001)
        super().accept(listener)

    def forget(self) -> None:
        """For the parent process, when this one has ended."""
        _connections[self.age % _SLOTS] = _NO_WORKER

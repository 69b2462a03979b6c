"""Whole responses, kept in each process for as long as all that they were made from is unchanged."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from django.http import HttpResponse
from django.urls import ResolverMatch

from highvram.http import compression
from records.log.appended import Appended, between
from records.log.versions import Version

MAX_BYTES = 64 * 2**20
_MAX_BODY_BYTES = 2 * 2**20
_BYTES_BESIDE_THE_BODY = 10_000  # the most that its address and headers come to


@dataclass
class CachedResponse:
    body: bytes
    headers: dict[str, str]
    route: ResolverMatch | None
    tables: frozenset[str]
    version: Version
    is_changed_by: Callable[[Appended], bool] | None
    gzipped: bytes | None = None

    @property
    def size(self) -> int:
        return len(self.body) + _BYTES_BESIDE_THE_BODY

    def holds_at(self, now: Version) -> bool:
        then, now = self.version, now.of(self.tables)
        if now == then:
            return True
        if not self.is_changed_by or now.marks != then.marks:
            return False
        if not (appended := between(then.log, now.log)) or self.is_changed_by(appended):
            return False
        self.version = now
        return True

    def response(self) -> HttpResponse:
        return HttpResponse(self.body, headers=self.headers)

    def compressed(self, body: bytes) -> bytes:
        self.gzipped = self.gzipped or compression.compressed(body)
        return self.gzipped


class ResponseCache:
    """The least recently used makes room."""

    def __init__(self) -> None:
        self._responses: OrderedDict[Hashable, CachedResponse] = OrderedDict()
        self._size = 0
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> CachedResponse | None:
        with self._lock:
            if found := self._responses.get(key):
                self._responses.move_to_end(key)
            return found

    def put(self, key: Hashable, cached: CachedResponse) -> None:
        if len(cached.body) > _MAX_BODY_BYTES:
            return
        with self._lock:
            if earlier := self._responses.pop(key, None):
                self._size -= earlier.size
                if earlier.body == cached.body:  # most writes leave most pages as they were
                    cached.gzipped = earlier.gzipped
            self._responses[key] = cached
            self._size += cached.size
            while self._size > MAX_BYTES:
                self._size -= self._responses.popitem(last=False)[1].size

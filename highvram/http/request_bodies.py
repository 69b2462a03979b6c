"""Reading request bodies: chunked ones, which Django would not read on its own, and up to the size limit."""

import io
from collections.abc import Iterable
from contextlib import suppress
from typing import IO
from wsgiref.types import InputStream, StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings

from records.domain.errors import TooLarge
from reviews.intake.limits import MAX_BYTES

_MEGABYTE = 1024 * 1024
_MAX_DISCARDED_MB = 100


def with_whole_bodies(application: WSGIApplication) -> WSGIApplication:
    """Django reads as many bytes as Content-Length says, so it would take a chunked body for an empty one."""

    def whole(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        limit, stream = settings.DATA_UPLOAD_MAX_MEMORY_SIZE, environ["wsgi.input"]
        if "chunked" in environ.get("HTTP_TRANSFER_ENCODING", "").lower():
            try:
                body = stream.read(limit + 1)
            except OSError:
                start_response("400 Bad Request", [("Content-Type", "text/plain")])
                return [b"The chunked body is malformed or incomplete.\n"]
            environ.update({"wsgi.input": io.BytesIO(body), "CONTENT_LENGTH": str(len(body))})
        if int(environ.get("CONTENT_LENGTH") or 0) > limit:
            _discard(stream)
        return application(environ, start_response)

    return whole


def _discard(stream: InputStream) -> None:
    """Most clients read no answer until they have sent everything, and would see a broken pipe for the 413."""
    with suppress(OSError):
        for _ in range(_MAX_DISCARDED_MB):
            if not stream.read(_MEGABYTE):
                return


def read_body(stream: IO[bytes]) -> bytes:
    body = stream.read(MAX_BYTES + 1)
    if len(body) > MAX_BYTES:
        raise TooLarge(f"A request can be {MAX_BYTES // 2**20} MB at most.")
    return body

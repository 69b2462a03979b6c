"""Reading a request's body, or an upload, up to the size limit."""

from typing import IO

from records.domain.errors import TooLarge
from reviews.intake.limits import MAX_BYTES


def read_body(stream: IO[bytes]) -> bytes:
    body = stream.read(MAX_BYTES + 1)
    if len(body) > MAX_BYTES:
        raise TooLarge(f"A request can be {MAX_BYTES // 2**20} MB at most.")
    return body

"""The log as others get it: `{"entry", "salt", "body"}`, alike in the API, a full export and a mirror."""

from typing import NamedTuple

from records.domain.errors import Corrupt
from records.domain.fields import Json
from records.proofs import canonical


class Line(NamedTuple):
    """The bytes that were hashed. Salt and body are None once erased."""

    entry: bytes
    salt: bytes | None
    body: bytes | None

    def encode(self) -> bytes:
        salt = b"null" if self.salt is None else b'"%b"' % self.salt.hex().encode()
        return b'{"entry":%b,"salt":%b,"body":%b}\n' % (self.entry, salt, self.body or b"null")

    @classmethod
    def of(cls, parsed: Json, position: int) -> "Line":
        try:
            salt, body = parsed["salt"], parsed["body"]
            if (salt is None) != (body is None):
                raise ValueError
            if body is None:
                return cls(canonical.dumps(parsed["entry"]), None, None)
            return cls(canonical.dumps(parsed["entry"]), bytes.fromhex(salt), canonical.dumps(body))
        except (KeyError, TypeError, ValueError):
            raise Corrupt(f"Entry {position} does not come as an entry, a salt and a body.") from None

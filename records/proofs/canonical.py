"""Canonical JSON (RFC 8785), for the subset that the log allows."""

import orjson

_OPTIONS = orjson.OPT_SORT_KEYS | orjson.OPT_STRICT_INTEGER


def dumps(value: object) -> bytes:
    """For data that the domain has validated, which holds no floats and only ASCII keys."""
    # Copied, because orjson's own bytes keep a buffer many times their length, and batches hold thousands.
    return memoryview(orjson.dumps(value, option=_OPTIONS)).tobytes()


def checked_dumps(value: object) -> bytes:
    """For any other data. orjson matches the RFC only without floats, huge integers and non-ASCII keys."""
    pending = [value]
    while pending:
        part = pending.pop()
        if isinstance(part, float):
            raise ValueError(f"{part} is a float; figures are decimal strings.")
        if isinstance(part, dict):
            if not all(key.isascii() for key in part):
                raise ValueError("Object keys must be ASCII.")
            pending += part.values()
        elif isinstance(part, list | tuple):
            pending += part
    try:
        return dumps(value)
    except orjson.JSONEncodeError as error:
        raise ValueError(str(error)) from None

"""One JSON object per line. Mailed links carry tokens, so a line names a route and never a path."""

import logging
import re
from contextvars import ContextVar
from datetime import UTC, datetime

import orjson

# Keys of `request.META`. No header can set them: a header's key starts with HTTP_.
REQUEST_ID, REFUSAL = "highvram.request_id", "highvram.refusal"
current_request: ContextVar[object] = ContextVar("current_request", default=None)

_URL = re.compile(r"""\b([a-z][a-z0-9+]{1,15}://)(?:[^/\s]*@)?([^/?#\s'"]*)[^\s'"]*""")
_PATH = re.compile(r"""(?<![\w:/])/[^\s'"]+""")
_QUOTE_PATHS = ("django.", "gunicorn.")


def _scrubbed(text: str, request: object) -> str:
    text = _URL.sub(r"\1\2", text)
    if match := getattr(request, "resolver_match", None):
        for argument in map(str, (*match.args, *match.kwargs.values())):
            text = text.replace(argument, "[hidden]") if len(argument) >= 16 else text
    return text


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        request = current_request.get() or getattr(record, "request", None)
        message = _scrubbed(record.getMessage(), request)
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": _PATH.sub("[path]", message) if record.name.startswith(_QUOTE_PATHS) else message,
            "request_id": getattr(request, "META", {}).get(REQUEST_ID),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and record.exc_info[0]:
            line["exception"] = _scrubbed(self.formatException(record.exc_info), request)
        return orjson.dumps(
            {
                key: value.encode(errors="replace").decode() if isinstance(value, str) else value
                for key, value in line.items()
                if value is not None
            }
        ).decode()


class WithoutRepeats(logging.Filter):
    """The request log has every status, so Django's own line is kept only for an unexpected exception."""

    def filter(self, record: logging.LogRecord) -> bool:
        refused = REFUSAL in getattr(getattr(record, "request", None), "META", {})
        return record.name != "django.request" or bool(record.exc_info and not refused)

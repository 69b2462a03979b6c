"""django-environ reads the settings. It has no ranges and its errors show the value, so the checks are here."""

import os
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import TypeVar
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured
from environ import Env

T = TypeVar("T")
_YES, _NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")

env = Env()
# An empty variable is unset. A `$` is escaped, or a token that starts with one would name another variable.
env.escape_proxy = True
env.ENVIRON = {name: text.strip().replace("$", r"\$") for name, text in os.environ.items() if text.strip()}


def bad_setting(name: str, wanted: str) -> ImproperlyConfigured:
    # The value is left out, because it may hold a password.
    return ImproperlyConfigured(f"{name} must be {wanted}.")


def checked(
    name: str, default: str, cast: Callable[[str], T], wanted: str, is_valid: Callable[[T], bool] = bool
) -> T:
    with suppress(ValueError, ArithmeticError, LookupError, OSError):
        value: T = env(name, cast, default, parse_default=True)
        if is_valid(value):
            return value
    raise bad_setting(name, wanted)


def whole_number(name: str, default: int, *, minimum: int = 0, maximum: int = 10**9) -> int:
    wanted = f"a whole number from {minimum} to {maximum:,}"
    return checked(name, str(default), int, wanted, lambda number: minimum <= number <= maximum)


def choice(name: str, default: str, choices: Collection[str]) -> str:
    return checked(name, default, str.lower, f"one of {', '.join(choices)}", choices.__contains__)


def flag(name: str, default: bool) -> bool:
    """`env.bool` would take a mistyped word for false."""
    return choice(name, str(default), _YES + _NO) in _YES


def url(name: str, schemes: Collection[str]) -> str:
    starts = tuple(f"{scheme}://" for scheme in schemes)
    wanted = f"a URL that starts with {' or '.join(starts)}"
    value = checked(name, "", str, wanted, lambda text: not text or text.startswith(starts))
    try:
        urlsplit(value).port  # noqa: B018
    except ValueError:
        raise bad_setting(name, "a well-formed URL; percent-encode any / ? # @ in a password") from None
    return value

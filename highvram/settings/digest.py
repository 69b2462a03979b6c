"""The weekly digest."""

from zoneinfo import ZoneInfo

from highvram.settings.environment import checked, choice, flag, whole_number

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

DIGEST_WEEKDAY = _DAYS.index(choice("HIGHVRAM_DIGEST_WEEKDAY", "monday", _DAYS))
DIGEST_HOUR = whole_number("HIGHVRAM_DIGEST_HOUR", 8, maximum=23)
DIGEST_TIME_ZONE = checked("HIGHVRAM_DIGEST_TIME_ZONE", "UTC", ZoneInfo, "a time zone such as Europe/Berlin")
DIGEST_AUTO_PUBLISH = flag("HIGHVRAM_DIGEST_AUTO_PUBLISH", False)
DIGEST_AUTO_SEND = flag("HIGHVRAM_DIGEST_AUTO_SEND", False)

DIGEST_SIGNUP = flag("HIGHVRAM_DIGEST_SIGNUP", False)
DIGEST_MAILS_PER_MINUTE = whole_number("HIGHVRAM_DIGEST_MAILS_PER_MINUTE", 300, minimum=1, maximum=1_000_000)
DIGEST_CONNECTIONS = whole_number("HIGHVRAM_DIGEST_CONNECTIONS", 2, minimum=1, maximum=32)
# Longer than the wait before a message's last attempt.
DIGEST_OVERDUE_HOURS = whole_number("HIGHVRAM_DIGEST_OVERDUE_HOURS", 6, minimum=2, maximum=720)

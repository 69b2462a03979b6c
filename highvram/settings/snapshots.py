"""Snapshots and exports."""

from highvram.settings.environment import flag, whole_number

WEEKLY_SEAL = flag("HIGHVRAM_WEEKLY_SEAL", False)
EXPORT_HOURS = whole_number("HIGHVRAM_EXPORT_HOURS", 24)
EXPORTS_PER_HOUR = whole_number("HIGHVRAM_EXPORTS_PER_HOUR", 6)
EXPORTS_KEPT = whole_number("HIGHVRAM_EXPORTS_KEPT", 30)

"""Writes to the log. The caller has checked who may make them."""

from records.services.changes import change, correction_events, recheck_reproductions

__all__ = ["change", "correction_events", "recheck_reproductions"]

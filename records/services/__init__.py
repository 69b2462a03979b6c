"""Writes to the log. The caller has checked who may make them."""

from records.services.changes import append_effects, change, recheck_reproductions

__all__ = ["append_effects", "change", "recheck_reproductions"]

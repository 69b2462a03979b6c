"""What differs between two snapshot ZIPs, record by record and field by field."""

import heapq
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from records.domain.content import RecordJson
from records.domain.fields import Json, differences
from records.proofs.chain import Chain
from records.snapshots.format.archive import Archive
from records.snapshots.format.contents import Contents, well_formed
from records.snapshots.format.manifest import EVENTS_FILE
from records.snapshots.format.replay import logged_in

_EARNED = ("label", "self_checked", "revision")
_ABSENT = {"status": "absent", "reason": None}  # not even listed: the archives are of two logs, or reversed


def compare(old_archive: Archive, new_archive: Archive) -> Json:
    """Memory grows with the differences, and not with the snapshots."""
    old, new = Contents(old_archive), Contents(new_archive)
    added, gone, changed = [], [], []
    with well_formed("A record"):
        for before, after in _pairs(old, new):
            if before and after:
                earned = {key: {"old": before.get(key), "new": after.get(key)} for key in _EARNED}
                changes = differences(before, after) | {
                    k: v for k, v in earned.items() if v["old"] != v["new"]
                }
                changed.append({"id": after["id"], "changes": changes, "reasons": []})
            elif after:
                facts = {key: after.get(key) for key in ("id", "metric", "value", "unit", "label")}
                added.append(facts | {"source": after["source"]["key"]})
            elif before:
                gone.append(before["id"])
        if EVENTS_FILE in new_archive.members and old.header["origin"] == new.header["origin"]:
            _add_reasons(changed, new_archive, since=old.header["log_size"])
    listed = {row["id"]: row for row in new.withdrawn}
    withdrawn = [{"id": record_id} | listed.get(record_id, _ABSENT) for record_id in gone]
    return {"old": old.header, "new": new.header, "added": added, "withdrawn": withdrawn, "changed": changed}


def _pairs(old: Contents, new: Contents) -> Iterator[tuple[RecordJson | None, RecordJson | None]]:
    """Both sides of each id that is not the same on both."""

    def side(number: int, contents: Contents) -> Iterator[tuple[str, int, RecordJson]]:
        return ((record["id"], number, record) for record, _ in contents.records())

    for _, group in groupby(heapq.merge(side(0, old), side(1, new)), key=itemgetter(0)):
        sides = {number: record for _, number, record in group}
        if sides.get(0) != sides.get(1):
            yield sides.get(0), sides.get(1)


def _add_reasons(changed: list[Json], archive: Archive, *, since: int) -> None:
    by_id = {row["id"]: row for row in changed}
    for entry, event in logged_in(archive, Chain()) if changed else ():
        if event and entry.position >= since and entry.stream in by_id:
            by_id[entry.stream]["reasons"].append(
                {"kind": entry.kind, "time": entry.time, "reason": event.reason}
            )

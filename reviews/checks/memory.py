"""Memory that the named hardware does not have."""

from collections.abc import Iterator, Sequence

from records.domain.catalogue import memory
from records.domain.content import Content
from records.domain.metrics import MEMORY
from records.domain.names import Catalogue
from records.domain.values import Quantity
from reviews.checks.finding import Finding


def _uses(row: Content, *, unified: bool) -> Iterator[tuple[Quantity, int]]:
    """Each amount said to be in use on the accelerators, with the number of devices that held it."""
    workload, count = row["profile"]["workload"], row["profile"]["hardware"]["accelerator_count"]
    yield from ((used, 1) for used in workload["peak_memory_per_device"])
    if not count:
        return
    if row["metric"] == "reported_gpu_memory":
        yield row, count
    # A peak may include the host's memory, when part of the model sat there.
    if unified or not (memory.is_on(workload["offload"]) or workload["placement"]):
        if row["unit"] in MEMORY:
            yield row, count
        if workload["peak_memory"]:
            yield workload["peak_memory"], count


def _overflow(row: Content, names: Catalogue) -> str | None:
    known = names.hardware_of(row)
    if known is None or not (sizes := memory.sizes_of(known)):
        return None
    for used, devices in _uses(row, unified=memory.is_unified(known)):
        if memory.gigabytes(used) > memory.MAX_SHARE * sizes[-1] * devices:
            return (
                f"This reports {memory.written(used)} in use, but the catalogue gives "
                f"{devices} × {known.name} at most {sizes[-1] * devices} GB."
            )
    return None


def memory_mismatch(rows: Sequence[Content], names: Catalogue) -> Iterator[Finding]:
    for row in rows:
        if message := memory.contradiction(row, names) or _overflow(row, names):
            yield Finding("memory_mismatch", message, (row["id"],))

"""Finding the records that might reproduce another, or disagree with it."""

from dataclasses import dataclass

from django.db.models import Q

from records import queries as records
from records.domain import labels
from records.domain.labels import ReproductionCheck
from records.domain.records import Label, Record
from records.queries.catalogue import reproduction_policy

_READ, MAX_CANDIDATES = 150, 20


@dataclass(frozen=True)
class Candidate:
    record: Record
    fit: ReproductionCheck
    reasons: tuple[str, ...]

    @property
    def verdict(self) -> str:
        return "reproduces" if self.fit.reproduces else "disagrees" if self.fit.disagrees else "does_not_fit"


def candidates(record: Record) -> list[Candidate]:
    """Other sources' figures for the same hardware family, model and metric; those that fit come first."""
    policy = reproduction_policy()
    if (hardware := policy.catalogue.hardware_of(record.content)) is None:
        return []
    wanted = records.Filters(
        hardware=hardware.family, model=record.get("profile.model.name"), metric=record.get("metric")
    )
    alike = records.matching(wanted).exclude(source_key=record.source["key"]).order_by()
    value, band = float(record.get("value")), float(policy.band_percent) / 100
    near, unchecked = Q(number__range=(value * (1 - band), value * (1 + band))), Q(label=Label.UNREVIEWED)
    # Read apart, so that a crowd of one kind cannot hide the others.
    groups = (~unchecked & near, ~unchecked & ~near, unchecked & near, unchecked & ~near)
    found = [
        Candidate(
            other,
            check := labels.check_reproduction(record, other, policy),
            _reasons(check, f"{policy.band_percent}%"),
        )
        for group in groups
        for other in records.records_in(alike.filter(group)[:_READ])
    ]
    return sorted(
        found, key=lambda each: (len(each.fit.obstacles), not each.fit.within_band, each.record.id)
    )[:MAX_CANDIDATES]


def _reasons(check: ReproductionCheck, band: str) -> tuple[str, ...]:
    value = f"Its value is within {band}." if check.within_band else f"Its value is more than {band} away."
    return *(check.obstacles or ("Same setup, by another author, and source-checked.",)), value

"""Finding a source by its key, whether it has records or only failures to run."""

from collections.abc import Iterable

from django.db.models import Min

from records.domain import display
from records.domain.content import Profile, Source
from records.domain.errors import NotFound
from records.domain.failures import SUBJECT as FAILURE
from records.domain.ids import PUBLIC_ID
from records.domain.values import shown
from records.models import Revision
from records.queries import failures
from records.queries.cache import cache_until
from records.queries.records import records_at, records_in


def cited(key: str) -> Source:
    """As it is now, whatever the status of what it holds."""
    if PUBLIC_ID.fullmatch(key):
        for record in records_in(Revision.objects.at().filter(source_key=key)[:1]):
            return record.source
        for report in failures.reports_of_sources([key]):
            return report.failure["source"]
    raise NotFound(f"There is no source {shown(key)}.")


def _named(names: Iterable[str | None], plural: str) -> str | None:
    different = list(dict.fromkeys(filter(None, names)))
    return f"{len(different):,} {plural}" if len(different) > 2 else " and ".join(different) or None


def _hardware(profile: Profile) -> str | None:
    described = profile["hardware"]
    is_named = described["name"] or described["edition"] or described["system"]
    return display.hardware({**described, "accelerator_count": None}) if is_named else None


@cache_until(lambda appended, key: key in appended.source_keys or FAILURE in appended.subjects, 512)
def made_title(key: str) -> str:
    kinds = Revision.objects.at().filter(source_key=key).values("hardware", "edition", "system", "model")
    positions = sorted(kinds.annotate(one=Min("since")).values_list("one", flat=True).order_by())
    profiles = [record.profile for record in records_at(positions)] or [
        report.failure["profile"] for report in failures.reports_of_sources([key])
    ]
    models = _named((profile["model"]["name"] for profile in profiles), "models")
    hardware = _named(map(_hardware, profiles), "kinds of hardware")
    return " on ".join(filter(None, (models, hardware))) or "Untitled source"


def title_of(source: Source) -> str:
    """Its own, or else one made of its models and hardware. That is for display, and is never stored."""
    return source["title"] or made_title(source["key"])

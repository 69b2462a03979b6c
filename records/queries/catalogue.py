"""Reading the catalogue that moderators keep in the database."""

from django.conf import settings

from records.domain.labels import ReproductionPolicy
from records.domain.names import Catalogue, Edition
from records.models.catalogue import Hardware, KnownModel
from records.queries.cache import cache_until_catalogue_changes


def read_catalogue() -> Catalogue:
    editions = (
        Edition(
            name=row.name,
            family=row.family,
            aliases=tuple(row.aliases),
            memory_gb=tuple(row.memory_gb),
            unified_memory=row.unified_memory,
            bandwidth_gb_s=row.bandwidth_gb_s,
        )
        for row in Hardware.objects.all()
    )
    return Catalogue(editions, dict(KnownModel.objects.values_list("name", "aliases")))


def reproduction_policy() -> ReproductionPolicy:
    return ReproductionPolicy(read_catalogue(), settings.REPRODUCTION_BAND_PERCENT)


cached_catalogue = cache_until_catalogue_changes()(read_catalogue)

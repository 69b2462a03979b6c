"""The starter data: other people's measurements, transcribed by a model, and published as unreviewed."""

from collections.abc import Iterator
from importlib.resources import files

from django.conf import settings

from records.log import store
from records.models import Snapshot
from records.snapshots import sealing
from reviews.domain.content import SubmittedSource
from reviews.intake.files import read_sources
from reviews.models import Item
from reviews.services import loading

_NOTE = (
    "This is a reconstruction of a snapshot that an earlier system published{original}. The figures are other "
    "people's measurements, transcribed by a model. Nobody here has reproduced them."
)
_CITED = {
    2: ("cited-snapshot-2.json", _NOTE.format(original="")),
    3: (
        "cited-snapshot-3-additions.json",
        _NOTE.format(original=" as cited-2aca936bd67d79e8, under contract 0.2.0"),
    ),
}


def sources(name: str) -> Iterator[SubmittedSource]:
    with files(__name__).joinpath(name).open("rb") as file:
        yield from read_sources(file, name)


def install() -> bool:
    """On an empty site, publish the cited data as Snapshots 2 and 3 and queue the community reports."""
    # The marker lets a run that was interrupted go on, though the site is no longer empty.
    unfinished = settings.HOME / "starter-unfinished"
    if not unfinished.exists() and (store.size() or Item.objects.exists() or Snapshot.objects.exists()):
        return False
    unfinished.touch()
    for number, (name, note) in _CITED.items():
        loading.publish(sources(name))
        if Snapshot.objects.filter(number=number).exists():
            sealing.build(number)
        else:
            sealing.seal_now(note=note, first_number=min(_CITED))
    loading.queue(sources("community-reports.json"))
    unfinished.unlink()
    return True

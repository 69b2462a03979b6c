import pytest

from reviews.models import Item
from reviews.queries.queue_order import following, places, queue

pytestmark = pytest.mark.django_db


def test_pages_and_places_follow_the_one_order():
    kinds = ["submission", "retraction", "submission", "correction", "retraction", "submission"]
    filed = Item.objects.bulk_create(Item(kind=kind) for kind in kinds)
    ordered, everything = [filed[n] for n in (1, 3, 4, 0, 2, 5)], Item.objects.all()

    assert list(queue()) == following(everything, None, 9) == ordered
    for place, item in enumerate(ordered):
        assert following(everything, item, 2) == ordered[place + 1 :][:2]
        assert following(everything, item, 2, backwards=True) == ordered[:place][::-1][:2]
        assert places([item]) == ({item.pk: place + 1}, len(filed))

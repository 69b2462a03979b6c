from itertools import product

import pytest

from records.domain.errors import Forbidden
from reviews.models import Item
from reviews.queries.review_queue import Filters, Queue
from reviews.queries.self_review import require_can_decide
from tests.support.builders import a_user, correct, decide, label, publish
from tests.support.desk import submit

pytestmark = pytest.mark.django_db


def allowed(actor, item):
    try:
        require_can_decide(actor, item)
    except Forbidden:
        return False
    return True


@pytest.mark.parametrize("colleagues", [0, 1, 2, 3, 4])
def test_the_queue_offers_exactly_what_the_rule_allows(moderator, contributor, settings, colleagues):
    people = [None, moderator, contributor, *(a_user("moderator") for _ in range(colleagues))]
    items = Item.objects.bulk_create(
        Item(kind="submission", submitter=submitter, filed_by=filer, appealed_against=against)
        for submitter, filer, against in product(people, repeat=3)
    )
    for settings.ALLOW_SELF_REVIEW in (False, True):
        expected = [item for item in items if allowed(moderator, item)]

        assert Queue(moderator).page(limit=len(items)) == expected
        assert Queue(moderator).count() == len(expected)
        barred = Queue(moderator, Filters(own=True))
        assert barred.page(limit=len(items)) == [item for item in items if item not in expected]


def test_a_superuser_does_not_decide_or_label_their_own_work(moderator):
    root = a_user("admin")
    root.is_superuser = True
    root.save()

    with pytest.raises(Forbidden, match="own work"):
        decide(root, submit(root))
    with pytest.raises(Forbidden, match="own work"):
        label(root, publish(submitter=root).id)


def test_self_review_is_marked_when_the_operator_allows_it_or_nobody_else_is_left(moderator, settings):
    colleague = a_user("moderator")
    settings.ALLOW_SELF_REVIEW = True
    assert label(moderator, publish(submitter=moderator).id).self_checked is True
    assert label(colleague, publish(submitter=moderator).id).self_checked is False

    settings.ALLOW_SELF_REVIEW, colleague.is_active = False, False
    colleague.save()
    assert decide(moderator, submit(moderator)).decisions.get().self_checked


def test_whoever_corrected_a_figure_or_filed_it_for_another_does_not_check_it(moderator, contributor):
    colleague = a_user("moderator")
    correct(moderator, colleague, publish("a").id, {"value": "2"})

    with pytest.raises(Forbidden):
        label(moderator, "a")
    with pytest.raises(Forbidden):
        decide(moderator, submit(moderator, on_behalf_of=contributor))

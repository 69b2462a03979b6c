import pytest
from django.contrib.auth.models import AnonymousUser

from reviews import queries
from reviews.models import Item


@pytest.mark.parametrize(
    "ask", [queries.owned_by, queries.visible_to, lambda user: queries.item_for(user, 1)]
)
def test_a_visitor_who_has_not_signed_in_is_given_no_item(db, ask):
    Item.objects.create(pk=1, kind=Item.Kind.SUBMISSION)

    with pytest.raises(TypeError, match="signed-in"):
        ask(AnonymousUser())

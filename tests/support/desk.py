"""Data for tests of moderation, and a moderator's browser session."""

from django.test import Client

from records import queries as records
from records.log import store
from reviews.models import Decision, Item, Mail, Text
from reviews.services import filing, reversing
from tests.support.builders import PASSWORD, a_document, a_source

QUEUE = "/admin/reviews/item/"


def a_post(name, rows, **source):
    """One source with a profile for each of its rows, which are named `name-1` and on."""
    made = a_source(name, **source)
    made["profiles"] = [
        a_source(
            f"{name}-{row}",
            value=f"{100 + row}.50",
            changes={
                "profile.locator": f"table row {row}",
                "profile.workload.context_depth": 512 * row,
            },
        )["profiles"][0]
        for row in range(1, rows + 1)
    ]
    return made


def submit(actor, *sources, **options):
    return filing.submit(actor=actor, document=a_document(*sources), **options)


def fresh(item):
    return Item.objects.get(pk=item.pk)


def reverse_last(moderator, reason="Wrong click."):
    return reversing.reverse(actor=moderator, decision_id=Decision.objects.latest("pk").pk, reason=reason)


def written():
    """Whatever a decision would add to or change."""
    items = list(Item.objects.order_by("pk").values_list("status", "version"))
    return (
        store.size(),
        items,
        *(model.objects.count() for model in (Decision, Text, Mail, Item.history.model)),
    )


def item_page(item):
    return f"{QUEUE}{item.pk}/change/"


def record_page(record_id):
    return f"/admin/records/revision/{record_id}/change/"


class Desk(Client):
    def __init__(self, user):
        super().__init__()
        self.force_login(user)

    def on_item(self, item, action, **fields):
        return self.post(item_page(item), {"action": action, "version": item.version, **fields})

    def on_record(self, record_id, action, **fields):
        seen = records.record(record_id).revision
        return self.post(record_page(record_id), {"action": action, "revision": seen, **fields})


def sign_in(page, user):
    page.goto("/admin/login/?next=/admin/")
    page.fill("[name=username]", user.username)
    page.fill("[name=password]", PASSWORD)
    with page.expect_navigation():
        page.keyboard.press("Enter")

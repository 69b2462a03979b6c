"""An item as the API gives it out, for the OpenAPI description. `receipts` writes the JSON itself."""

from rest_framework import serializers as shape

from highvram.api.base import Body
from reviews.domain.workflow import State
from reviews.models import Item


def _text_or_null(help_text: str | None = None) -> shape.CharField:
    return shape.CharField(allow_null=True, help_text=help_text)


class ItemFinding(Body):
    code = shape.CharField()
    message = shape.CharField()
    rows = shape.ListField(child=shape.CharField(), required=False)
    records = shape.ListField(child=shape.CharField(), required=False)
    items = shape.ListField(child=shape.IntegerField(), required=False, help_text="For moderators.")


class ItemStep(Body):
    at = shape.DateTimeField()
    kind = shape.CharField(help_text="filed, amended, message, appeal, withdrawal, or a decision's action.")
    version = shape.IntegerField(allow_null=True)
    by = shape.CharField(help_text="contributor, moderator or operator.")
    text = _text_or_null()
    private_note = shape.CharField(required=False, help_text="For moderators, on other people's items.")


class RowOutcome(Body):
    observation = shape.CharField()
    accepted = shape.BooleanField()
    record = _text_or_null()
    reason = _text_or_null()


class ItemSummary(Body):
    id = shape.IntegerField()
    kind = shape.CharField(help_text=", ".join(Item.Kind))
    title = shape.CharField()
    status = shape.CharField(help_text=", ".join(State))
    version = shape.IntegerField()
    created_at = shape.DateTimeField()
    record = _text_or_null("The record that a request is about.")
    turn = _text_or_null("moderator or contributor; null once it is closed.")
    place = shape.IntegerField(allow_null=True, help_text="In the queue, from 1, while it is pending.")
    findings = ItemFinding(many=True)
    timeline = ItemStep(many=True)
    records = shape.ListField(child=shape.CharField(), help_text="What it has published or changed.")
    outcomes = RowOutcome(many=True)


class WholeItem(ItemSummary):
    content = shape.DictField(help_text="What its latest version says.")
    snapshot = shape.IntegerField(allow_null=True, help_text="The first sealed snapshot that shows it.")
    digest = shape.IntegerField(allow_null=True, help_text="The number of the digest that reported it.")
    corrections = shape.ListField(
        child=shape.DictField(),
        help_text="Later events on its records, label changes aside, each with `record`.",
    )


class ItemPage(Body):
    results = ItemSummary(many=True)
    next = _text_or_null()

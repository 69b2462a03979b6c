"""What the moderators' routes take and give."""

from typing import Any

from rest_framework import serializers as shape

from highvram.api.base import Body, Paging, optional_text
from highvram.api.item_actions import Seen
from highvram.api.schema import a_page, an_object, ref
from highvram.receipts.serializers import ItemFields, ItemFinding
from records.domain.fields import Json
from reviews.domain import workflow
from reviews.domain.workflow import State
from reviews.models import Item
from reviews.queries import review_queue

_MAX_ID = 2**62


class Reasons(Body):
    reason = optional_text()
    private_note = optional_text()


class Reversal(Seen, Reasons):
    pass


class SourceCheck(Reasons):
    records = shape.DictField(
        child=shape.IntegerField(), help_text="The revision that you saw, by record id."
    )


class SeenItem(Seen):
    id = shape.IntegerField(min_value=1, max_value=_MAX_ID)


class BulkVerdict(Reasons):
    action = shape.ChoiceField([move.value for move in workflow.DECISIONS])
    items = SeenItem(many=True)


class QueueQuery(Paging):
    status = shape.ChoiceField([*(state.value for state in State), review_queue.ANY_STATE], required=False)
    kind = shape.ChoiceField(Item.Kind.values, required=False)
    claim = shape.ChoiceField(list(review_queue.CLAIMS), required=False)
    finding = shape.SlugField(required=False, help_text="A finding's code, `any` or `none`.")
    appeals = shape.BooleanField(required=False)
    own = shape.BooleanField(required=False, help_text="List instead what you may not decide.")
    q = shape.CharField(required=False, allow_blank=True, max_length=200)
    after = shape.IntegerField(required=False, min_value=0, max_value=_MAX_ID)


class Queued(ItemFields):
    submitter = shape.CharField(source="item.submitter", allow_null=True)
    claimant = shape.SerializerMethodField()
    appeal = shape.SerializerMethodField()
    findings = ItemFinding(source="item.findings", many=True)

    def get_claimant(self, entry: dict[str, Item]) -> str | None:
        return str(entry["item"].claimant) if entry["item"].is_claimed else None

    def get_appeal(self, entry: dict[str, Item]) -> bool:
        return entry["item"].appealed_against_id is not None


class QueuePage(shape.Serializer[Any]):
    results = Queued(many=True)
    next = shape.CharField(allow_null=True)


def _list(of: Json) -> Json:
    return {"type": "array", "items": of}


_TEXT, _INTEGER = {"type": "string"}, {"type": "integer"}
_MAYBE_TEXT, _MAYBE_INTEGER = {"type": ["string", "null"]}, {"type": ["integer", "null"]}
HEALTH = an_object(
    pending=_INTEGER,
    with_contributors=_INTEGER,
    oldest_wait_seconds=_MAYBE_INTEGER,
    median_seconds_to_decision=_MAYBE_INTEGER,
    awaiting_source_check=_INTEGER,
)
BATCH = an_object(decided=_list(_INTEGER), refused=_list(an_object(id=_INTEGER, code=_TEXT, detail=_TEXT)))
REVERSED = an_object(id=_INTEGER, reverses=_INTEGER, item=_MAYBE_INTEGER, record=_MAYBE_TEXT)
IMPACT = an_object(
    fields=_list(an_object(path=_TEXT, seen={}, current={}, proposed={}, conflicts={"type": "boolean"})),
    obstacle=_MAYBE_TEXT,
    records=_list(_TEXT),
    labels=_list(an_object(record=_TEXT, old=_TEXT, new=_TEXT)),
    snapshots=_list(_INTEGER),
    digests=_list(_INTEGER),
)
CANDIDATES = a_page(an_object(record=ref("Record"), verdict=_TEXT, reasons=_list(_TEXT)))
CHECKABLE = a_page(an_object(id=_TEXT, revision=_INTEGER, obstacle=_MAYBE_TEXT))
CHECKED = a_page(ref("Record"))

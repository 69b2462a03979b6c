"""Submissions, corrections and retraction requests: filing them, and following them."""

from collections.abc import Callable
from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.fields import empty
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from highvram.accounts.models import User
from highvram.accounts.on_behalf import resolve_on_behalf_of
from highvram.api.base import (
    Body,
    ExactInteger,
    ExactText,
    Paging,
    actor,
    all_rows,
    filters,
    optional_text,
    page,
    read,
    shared,
)
from highvram.api.item_serializers import ItemPage, WholeItem
from highvram.receipts import receipt, receipts
from highvram.receipts.serializers import ItemSummary
from records.domain.errors import NotFound
from records.domain.fields import Json
from records.infra.actors import require
from reviews import queries
from reviews.domain.permissions import SUBMIT
from reviews.domain.workflow import State
from reviews.intake.document import FORMAT, VERSION, read_upload
from reviews.models import Item
from reviews.services import filing


def route_of(kind: str) -> str:
    return "passes" if kind == Item.Kind.PASS else f"{kind}s"


def item_response(item: Item, user: User, status: int = 200) -> Response:
    headers = {"Location": f"/api/v1/{route_of(item.kind)}/{item.pk}/"} if status == 201 else None
    return Response(shared(WholeItem).to_representation(receipt(item, user)), status=status, headers=headers)


class ItemView(APIView):
    permission_classes = (IsAuthenticated,)
    kind = ""

    def item(self, request: Request, item_id: int) -> Item:
        item = queries.item_for(actor(request), item_id)
        if item.kind != self.kind:
            raise NotFound(f"There is no item {item_id} among the {route_of(self.kind)}.")
        return item


class ItemQuery(Paging):
    status = serializers.ChoiceField([state.value for state in State], required=False)
    mine = serializers.BooleanField(default=False, help_text="For a moderator: only your own.")
    after = serializers.IntegerField(default=0)


class OnBehalf(serializers.Serializer[Any]):
    on_behalf_of = ExactText(
        required=False, help_text="For a moderator: the user name of the person whose work this is."
    )


def _filing_options(shape: type[OnBehalf], request: Request) -> Json:
    given = read(shape, request.query_params)
    if "on_behalf_of" in given:
        given["on_behalf_of"] = resolve_on_behalf_of(actor(request), given["on_behalf_of"])
    return given


class ReadOnlyItemList(ItemView):
    def get(self, request: Request) -> Response:
        """Your own, oldest first. A moderator gets everybody's."""
        query, user = read(ItemQuery, filters(request)), actor(request)
        limit, after = query.pop("limit"), query.pop("after")
        found = queries.owned_by(user) if query.pop("mine") else queries.visible_to(user)
        items = list(found.filter(kind=self.kind, pk__gt=after, **query).order_by("pk")[: limit + 1])
        results = list(map(ItemSummary().to_representation, receipts(items[:limit], user)))
        return page(request, results, after=items[limit - 1].pk if len(items) > limit else None)


class ItemList(ReadOnlyItemList):
    file: Callable[[Request], Item]

    def post(self, request: Request) -> Response:
        """File one. It waits in the queue, and is private until a moderator accepts it."""
        require(actor(request), SUBMIT)
        return item_response(self.file(request), actor(request), status=201)


def _described(kind: str, body: type[Body], *query: type[serializers.Serializer[Any]]) -> Any:
    return extend_schema_view(
        get=extend_schema(operation_id=f"{kind}s_list", parameters=[ItemQuery], responses=ItemPage),
        post=extend_schema(request=body, parameters=list(query), responses={201: WholeItem}),
    )


class Sources(serializers.ListField):
    child = serializers.DictField()

    def run_child_validation(self, data: list[Any]) -> list[Any]:
        return data  # the service reads each source, and unlike DRF it stops at a hundred faults


class SubmissionDocument(Body):
    """Sources, their profiles and their observations. `/submit/schema.json` lists the fields of each."""

    format = ExactText(help_text=FORMAT)
    version = ExactInteger(min_value=VERSION, max_value=VERSION)
    sources = Sources(min_length=1)

    def run_validation(self, data: object = empty) -> Any:
        try:
            return super().run_validation(data)
        except serializers.ValidationError:
            read_upload(data)  # raises, so that one answer names the faults inside the sources too
            raise


class SubmissionQuery(OnBehalf):
    add_to = ExactText(required=False, help_text="The key of a published source to add these to.")


@_described(Item.Kind.SUBMISSION, SubmissionDocument, SubmissionQuery)
class SubmissionList(ItemList):
    def file(self, request: Request) -> Item:
        options = _filing_options(SubmissionQuery, request)
        return filing.submit(actor=actor(request), document=read(SubmissionDocument, request.data), **options)


class Correction(Body):
    record = serializers.CharField()
    revision = serializers.IntegerField(help_text="The revision whose values you saw.")
    changes = serializers.DictField(help_text="Proposed values, by dotted path.")
    source_url = optional_text()
    reason = optional_text()
    category = optional_text()
    all_rows = all_rows()


@_described(Item.Kind.CORRECTION, Correction, OnBehalf)
class CorrectionList(ItemList):
    def file(self, request: Request) -> Item:
        given = {"source_url": None, "reason": None, **_filing_options(OnBehalf, request)}
        given |= read(Correction, request.data)
        record_id, seen = given.pop("record"), given.pop("revision")
        return filing.propose_correction(actor=actor(request), record_id=record_id, seen=seen, **given)


class RetractionRequest(Body):
    record = serializers.CharField()
    reason = optional_text()


@_described(Item.Kind.RETRACTION, RetractionRequest)
class RetractionList(ItemList):
    def file(self, request: Request) -> Item:
        given = read(RetractionRequest, request.data)
        return filing.request_retraction(
            actor=actor(request), record_id=given["record"], reason=given.get("reason")
        )


class CollectionProposal(Body):
    file = ExactText(help_text="The collection file, as TOML.")
    reason = optional_text()


@_described(Item.Kind.PROPOSAL, CollectionProposal)
class ProposalList(ItemList):
    def file(self, request: Request) -> Item:
        return filing.propose_collection(actor=actor(request), **read(CollectionProposal, request.data))


@extend_schema_view(get=extend_schema(operation_id="passes_list", parameters=[ItemQuery], responses=ItemPage))
class PassList(ReadOnlyItemList):
    """Only `collect` and the schedule file these."""


class ItemDetail(ItemView):
    @extend_schema(responses=WholeItem)
    def get(self, request: Request, item_id: int) -> Response:
        """The receipt. To a contributor, another person's item does not exist."""
        return item_response(self.item(request, item_id), actor(request))


_LISTS: dict[str, type[ReadOnlyItemList]] = {
    Item.Kind.SUBMISSION: SubmissionList,
    Item.Kind.CORRECTION: CorrectionList,
    Item.Kind.RETRACTION: RetractionList,
    Item.Kind.PROPOSAL: ProposalList,
    Item.Kind.PASS: PassList,
}
urlpatterns = [
    *(
        path(f"{route_of(kind)}/", view.as_view(kind=kind), name=route_of(kind))
        for kind, view in _LISTS.items()
    ),
    *(
        path(f"{route_of(kind)}/<int:item_id>/", ItemDetail.as_view(kind=kind), name=kind.value)
        for kind in Item.Kind
    ),
]

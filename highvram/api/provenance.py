"""What has happened to cited records, and where a record came from."""

from django.urls import include, path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from highvram.api.base import MAX_PAGE_SIZE, Paging, page, read
from highvram.api.log import position
from highvram.api.schema import FLAG, INTEGER, TEXT, TEXT_OR_NULL, a_list, a_page, an_object
from records.queries import cited_changes, prov

_CHANGE = an_object(
    **dict.fromkeys(("record", "kind", "time", "body_hash"), TEXT),
    **dict.fromkeys(("revision", "index"), INTEGER),
    **dict.fromkeys(("automatic", "erased"), FLAG),
    **dict.fromkeys(
        ("reason", "source_url", "into", "reproduction", "disagreement", "unlinked"), TEXT_OR_NULL
    ),
    changes={"type": "object", "additionalProperties": an_object(old={}, new={})},
    redacted_fields=a_list(TEXT),
)
_CHANGES = an_object(**a_page(_CHANGE)["properties"], not_in_snapshot=a_list(TEXT))


class ChangesQuery(Paging):
    limit = serializers.IntegerField(min_value=1, max_value=MAX_PAGE_SIZE, default=MAX_PAGE_SIZE)
    since = serializers.CharField(
        default="", allow_blank=True, help_text="A snapshot's number or identifier."
    )
    ids = serializers.ListField(
        child=serializers.CharField(allow_blank=True), default=list, help_text="Record ids, between commas."
    )
    after = position(required=False)


class Changes(APIView):
    @extend_schema(operation_id="changes_list", parameters=[ChangesQuery], responses={200: _CHANGES})
    def get(self, request: Request) -> Response:
        """Each later change to a snapshot's records, or to some records, with old value, new value and reason."""
        query = read(ChangesQuery, request.query_params)
        cited, limit = cited_changes.cited(query["since"], query["ids"]), query["limit"]
        found = cited_changes.changes(cited, after=query.get("after", -1), limit=limit + 1)
        response = page(
            request, found[:limit], after=found[limit - 1]["index"] if len(found) > limit else None
        )
        response.data["not_in_snapshot"] = cited.not_in_snapshot
        return response


class Prov(APIView):
    @extend_schema(responses={200: an_object(prefix={"type": "object"}, entity={"type": "object"})})
    def get(self, request: Request, record_id: str) -> Response:
        """A record's history as W3C PROV-JSON."""
        return Response(prov.history_of(record_id))


urlpatterns = [
    path("changes/", Changes.as_view(), name="changes"),
    path("records/<str:record_id>/prov/", Prov.as_view(), name="record-prov"),
    path("", include("highvram.api.log")),
    path("", include("highvram.api.redaction")),
]

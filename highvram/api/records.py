"""Reading published records."""

from typing import Any

import orjson
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from highvram.api.base import Paging, page
from highvram.api.schema import a_page, ref
from records import queries
from records.domain.errors import Invalid
from records.domain.records import ERASED_REASON
from records.proofs.entries import Logged
from records.queries.as_of import size_as_of
from records.queries.cache import cache_until_records_change
from records.queries.filters import CHOICES, FILTER_NAMES, MAX_LENGTH


class RecordQuery(Paging):
    def get_fields(self) -> dict[str, "serializers.Field[Any, Any, Any, Any]"]:
        fields = super().get_fields()
        for name in (*FILTER_NAMES, "as_of", "after"):
            if name in CHOICES:
                fields[name] = serializers.ChoiceField(CHOICES[name], required=False, allow_blank=True)
            else:
                fields[name] = serializers.CharField(required=False, allow_blank=True, max_length=MAX_LENGTH)
        return fields


_QUERY = RecordQuery()  # making its fields takes longer than finding a page


def _find(asked: tuple[tuple[str, object], ...]) -> tuple[list[orjson.Fragment], str | None]:
    """A page of records, and the id that the next starts after."""
    query = _QUERY.run_validation(dict(asked))
    limit, after, as_of = query.pop("limit"), query.pop("after", ""), query.pop("as_of", "")
    try:
        size = size_as_of(as_of) if as_of else None
    except Invalid as error:
        raise Invalid.at("/as_of", error.message) from None
    rows = queries.documents(queries.Filters(**query, size=size), after=after, limit=limit + 1)
    following = rows[limit - 1][0] if len(rows) > limit else None
    return [orjson.Fragment(data) for _, data in rows[:limit]], following


_find_cached = cache_until_records_change()(_find)


class RecordList(APIView):
    @extend_schema(
        operation_id="records_list", parameters=[RecordQuery], responses={200: a_page(ref("Record"))}
    )
    def get(self, request: Request) -> Response:
        """Active records, by id. Names match in any spelling, and `unknown` matches what was not reported."""
        asked = request.query_params
        # What a date means changes with the clock, and long pages would fill the memory.
        find = _find if "as_of" in asked or "limit" in asked else _find_cached
        results, after = find(tuple(asked.items()))
        return page(request, results, after=after)


class RecordDetail(APIView):
    @extend_schema(responses={200: ref("Record")})
    def get(self, request: Request, record_id: str) -> Response:
        """A record, whatever its status."""
        return Response(queries.record(record_id).document())


def event_json(logged: Logged) -> dict[str, object]:
    entry, event = logged
    said: dict[str, object] = event.body() if event else {"reason": ERASED_REASON}
    return {
        "index": entry.position,
        "time": entry.time,
        "kind": entry.kind,
        "revision": entry.revision,
        "actor": entry.actor,
        "decision": entry.decision,
        "erased": event is None,
        **said,
    }


class RecordHistory(APIView):
    @extend_schema(responses={200: a_page(ref("Event"))})
    def get(self, request: Request, record_id: str) -> Response:
        """A record's events, oldest first."""
        return page(request, [event_json(logged) for logged in queries.history(record_id)])


urlpatterns = [
    path("records/", RecordList.as_view(), name="records"),
    path("records/<str:record_id>/", RecordDetail.as_view(), name="record"),
    path("records/<str:record_id>/history/", RecordHistory.as_view(), name="record-history"),
]

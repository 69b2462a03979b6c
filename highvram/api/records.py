"""Reading published records."""

from functools import partial

import orjson
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from highvram.api.base import PAGE_SIZE, Paging, page
from highvram.api.filters import FilterQuery, with_ignored
from highvram.api.schema import a_page, ref
from records import queries
from records.domain import caveats, licences
from records.domain.records import ERASED_REASON
from records.log.appended import Appended
from records.proofs.entries import Logged
from records.queries import beside
from records.queries.cache import cache_until
from records.queries.changed_matches import changes_matches
from records.queries.filters import MAX_LENGTH, Filters
from records.queries.reading import changes_only_if
from records.queries.records import documents_with_sources


class RecordQuery(Paging, FilterQuery):
    after = serializers.CharField(required=False, allow_blank=True, max_length=MAX_LENGTH)


_QUERY = RecordQuery()  # making its fields takes longer than finding a page


def _find(filters: Filters, after: str, limit: int) -> tuple[list[orjson.Fragment], str | None]:
    """A page of records, and the id that the next starts after."""
    rows = documents_with_sources(filters, after=after, limit=limit + 1)
    following = rows[limit - 1][0] if len(rows) > limit else None
    return list(map(orjson.Fragment, beside.json_with_facts(rows[:limit], filters.size))), following


def _changes_page(appended: Appended, filters: Filters, *_: object) -> bool:
    has_facts = not appended.subjects.isdisjoint((caveats.SUBJECT, licences.SUBJECT))
    return has_facts or changes_matches(appended, filters)


_find_cached = cache_until(_changes_page, 32)(_find)


class RecordList(APIView):
    @extend_schema(
        operation_id="records_list",
        parameters=[RecordQuery],
        responses={200: with_ignored(a_page(ref("Record")))},
    )
    def get(self, request: Request) -> Response:
        """Active records, by id. Names match in any spelling, and `unknown` matches what was not reported."""
        filters, query = _QUERY.read(_QUERY.asked(request))
        find = _find if query["limit"] > PAGE_SIZE else _find_cached  # long pages would fill the memory
        results, after = find(filters, query.get("after", ""), query["limit"])
        if filters.size is None:  # a date such as today's takes in later entries
            changes_only_if(partial(_changes_page, filters=filters))
        response = page(request, results, after=after)
        response.data["ignored"] = _QUERY.ignored(request)
        return response


class RecordDetail(APIView):
    @extend_schema(responses={200: ref("Record")})
    def get(self, request: Request, record_id: str) -> Response:
        """A record, whatever its status."""
        return Response(beside.document(queries.record(record_id)))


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

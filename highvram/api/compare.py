"""Whether two records are a controlled pair."""

from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from highvram.api.base import read
from highvram.api.schema import TEXT, TEXT_OR_NULL, a_list, an_object
from records import queries
from records.domain import display
from records.domain.comparability import Verdict, controlled_pair
from records.queries.catalogue import cached_catalogue

_VERDICT = {"type": "string", "enum": [verdict.value for verdict in Verdict]}
_COMPARISON = an_object(
    verdict=_VERDICT,
    differs=a_list(TEXT),
    unknown=a_list(TEXT),
    fields={"type": "object", "additionalProperties": _VERDICT},
    ratio=TEXT_OR_NULL | {"description": "b over a, for a matched pair of active records."},
)


class PairQuery(serializers.Serializer[Any]):
    a = serializers.CharField(max_length=200, help_text="A record id.")
    b = serializers.CharField(max_length=200, help_text="A record id.")


class Compare(APIView):
    @extend_schema(parameters=[PairQuery], responses={200: _COMPARISON})
    def get(self, request: Request) -> Response:
        """Whether two records ran the same test on two kinds of hardware. Two unknowns are never equal."""
        query = read(PairQuery, request.query_params)
        a, b = queries.record(query["a"]), queries.record(query["b"])
        comparison = controlled_pair(a.content, b.content, cached_catalogue())
        return Response(
            {
                "verdict": comparison.verdict,
                "differs": comparison.differs,
                "unknown": comparison.unknown,
                "fields": comparison.fields,
                "ratio": display.ratio(a, b, comparison),
            }
        )


urlpatterns = [path("compare/", Compare.as_view(), name="compare")]

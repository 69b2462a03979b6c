"""The evidence that is wanted."""

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from highvram.api.schema import FLAG, TEXT, a_list, an_object
from records.catalogue.gaps import Gap, gaps

_STATE = {
    "open": FLAG | {"description": "No source-checked or reproduced record answers it."},
    "reported": FLAG | {"description": "An answer is published, but not yet checked."},
    "records": a_list(TEXT) | {"description": "The ids of records that answer it, one for each side."},
    "note": TEXT,
}
_GAPS = an_object(
    hardware=a_list(an_object(name=TEXT, **_STATE)),
    pairs=a_list(an_object(a=TEXT, b=TEXT, requires=a_list(TEXT), **_STATE)),
)


def _state(gap: Gap) -> dict[str, object]:
    ids = [record.id for record in gap.records]
    return {"open": gap.open, "reported": gap.reported, "records": ids, "note": gap.note}


class GapList(APIView):
    @extend_schema(
        operation_id="gaps_list", summary="Wanted hardware and controlled pairs", responses={200: _GAPS}
    )
    def get(self, request: Request) -> Response:
        found = gaps()
        hardware = [{"name": gap.title, **_state(gap)} for gap in found.hardware]
        pairs = [
            {"a": gap.sides[0], "b": gap.sides[1], "requires": gap.requires, **_state(gap)}
            for gap in found.pairs
        ]
        return Response({"hardware": hardware, "pairs": pairs})


urlpatterns = [path("gaps/", GapList.as_view(), name="gaps")]

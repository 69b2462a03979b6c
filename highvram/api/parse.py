"""Reading tool output and spreadsheets for anyone, without keeping them."""

from collections.abc import Callable
from functools import cache
from typing import Any
from urllib.parse import unquote_to_bytes

from django.http import HttpResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.fields import empty
from rest_framework.parsers import MultiPartParser
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from highvram.api.base import ExactText, read
from highvram.http.request_bodies import read_body
from records.domain.errors import Invalid
from records.infra.rate_limits import Limit, client_address
from reviews.intake import jsontext, reading, template
from reviews.intake.skipped import Skipped

READINGS = Limit("files read", 1200)
LARGE_READINGS, LARGE = Limit("large files read", 60), 1 << 20  # each may take seconds
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


class PastedOutput(serializers.Serializer[Any]):
    text = ExactText()


class Upload(serializers.Serializer[Any]):
    file = serializers.FileField(required=False, allow_empty_file=True)
    text = ExactText(required=False, help_text="Pasted output, if there is no file.")

    def validate(self, attrs: dict[str, object]) -> dict[str, object]:
        if not attrs:
            raise serializers.ValidationError({"file": "Send a file as `file`, or pasted output as `text`."})
        return attrs


def _unwrapped(body: bytes) -> bytes:
    """The text of `{"text": …}` or of a form. Any other body, JSON or not, is itself the thing to read."""
    if body.startswith(b"text=") and b"\n" not in body:  # a form
        return unquote_to_bytes(body[5:].partition(b"&")[0].replace(b"+", b" "))
    if b'"text"' not in body[:100]:
        return body
    try:
        given = jsontext.loads(body)
    except Invalid:
        return body
    if not isinstance(given, dict) or "text" not in given or given.keys() - {"text", "name"}:
        return body
    text: str = read(PastedOutput, given)["text"]
    return text.encode(errors="replace")


def _upload(request: Request) -> tuple[bytes, str]:
    if not request.content_type.startswith("multipart/form-data"):
        return _unwrapped(read_body(request.stream) if request.stream else b""), ""
    file = request.FILES.get("file") or next(iter(request.FILES.values()), None)  # under any name
    given = read(Upload, request.POST.dict() | {"file": file or empty})
    return (read_body(given["file"]), given["file"].name) if file else (given["text"].encode(), "")


class SkippedRow(serializers.Serializer[Skipped]):
    line = serializers.IntegerField()
    reason = serializers.CharField()


class Reading(serializers.Serializer[reading.Reading]):
    document = serializers.DictField()
    skipped = SkippedRow(many=True)


class Parse(APIView):
    # Nothing is stored or done in anyone's name, so a session needs no CSRF token here.
    authentication_classes = ()
    permission_classes = (AllowAny,)
    parser_classes = (MultiPartParser,)

    @extend_schema(
        summary="Read tool output, a spreadsheet or a document",
        description="The format is told by content. `document` can be posted to `submissions/` as it is.",
        request={
            "text/plain": OpenApiTypes.STR,
            "application/octet-stream": OpenApiTypes.BINARY,
            "application/json": PastedOutput,
            "multipart/form-data": Upload,
        },
        responses=Reading,
    )
    def post(self, request: Request) -> Response:
        READINGS.spend(client_address(request))
        data, name = _upload(request)
        if len(data) > LARGE:
            LARGE_READINGS.spend(client_address(request))
        return Response(Reading(reading.read(data, name)).data)


def _download(content: Callable[[], bytes], media_type: str, suffix: str) -> type[APIView]:
    once = cache(content)

    class Template(APIView):
        @extend_schema(
            operation_id=f"parse_template_{suffix}",
            summary=f"An empty spreadsheet to fill in, as {suffix}",
            responses={(200, media_type): OpenApiTypes.BINARY},
        )
        def get(self, request: Request) -> HttpResponse:
            disposition = f'attachment; filename="highvram-template.{suffix}"'
            return HttpResponse(once(), content_type=media_type, headers={"Content-Disposition": disposition})

    return Template


urlpatterns = [
    path("parse/", Parse.as_view(), name="parse"),
    path("parse/template.csv", _download(template.as_csv, "text/csv", "csv").as_view(), name="template-csv"),
    path("parse/template.xlsx", _download(template.as_xlsx, XLSX, "xlsx").as_view(), name="template-xlsx"),
]

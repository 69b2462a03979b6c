"""What the API's views share."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, cast

from rest_framework import serializers
from rest_framework.fields import empty
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from highvram.accounts.models import User
from records.domain.fields import SETUP, Json, unknown_key
from records.queries.filters import is_blank

PAGE_SIZE, MAX_PAGE_SIZE = 50, 500


class Body(serializers.Serializer[Any]):
    """The shape of a request. It holds no rules, and refuses a key that it does not know."""

    def to_internal_value(self, data: object) -> Any:
        if isinstance(data, Mapping) and (unknown := [key for key in data if key not in self.fields]):
            raise serializers.ValidationError(
                {key: unknown_key(key, list(self.fields)) for key in unknown[:20]}
            )
        return super().to_internal_value(data)


class ExactText(serializers.CharField):
    """Text as it was sent, even if empty or with NUL in it. Whoever reads it says what is wrong with it."""

    def run_validation(self, data: object = empty) -> Any:
        if data is empty:
            return super().run_validation(data)
        if not isinstance(data, str):
            self.fail("invalid")
        return data

    def get_value(self, dictionary: Mapping[str, object]) -> object:
        return dictionary.get(self.field_name or "", empty)  # DRF takes an empty form field for a missing one


class ExactInteger(serializers.IntegerField):
    """Refuses the "1" and 1.0 that DRF would take for 1."""

    def to_internal_value(self, data: object) -> int:
        if type(data) is not int:
            self.fail("invalid")
        return data


def filters(request: Request) -> dict[str, str]:
    """The query, without the filters that are blank."""
    return {key: value for key, value in request.query_params.dict().items() if not is_blank(value)}


def previewed() -> serializers.CharField:
    words = (
        "The `fingerprint` of the impact that you read. If the impact has changed since, the answer is 409."
    )
    return serializers.CharField(required=False, help_text=words)


def all_rows() -> serializers.ListField:
    words = "Parts of the setup whose changes are for every row of the source that has that part alike."
    return serializers.ListField(child=serializers.ChoiceField(SETUP), required=False, help_text=words)


def optional_text() -> serializers.CharField:
    """Whether it may be left out is the service's to say."""
    return serializers.CharField(required=False, allow_null=True, allow_blank=True)


class Paging(serializers.Serializer[Any]):
    limit = serializers.IntegerField(min_value=1, max_value=MAX_PAGE_SIZE, default=PAGE_SIZE)


@cache
def shared(shape: type[serializers.Serializer[Any]]) -> serializers.Serializer[Any]:
    """One that is given no data of its own. Making its fields takes longer than using them."""
    return shape()


def read(shape: type[serializers.Serializer[Any]], data: object) -> Json:
    if data is None:  # which only `is_valid` has words for
        shape(data=data).is_valid(raise_exception=True)
    return dict(shared(shape).run_validation(data))


def actor(request: Request) -> User:
    """The signed-in user, in a view whose permissions have made sure that there is one."""
    return cast(User, request.user)


def page(request: Request, results: Sequence[object], *, after: str | int | None = None) -> Response:
    """`after` is where the next page starts, if there is one."""
    following = None if after is None else replace_query_param(request.build_absolute_uri(), "after", after)
    return Response({"results": results, "next": following})

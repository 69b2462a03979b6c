"""Compiling an ORM query once, and running it with other values.

The ORM takes ten times as long to write a small query as the database takes to answer it. Only the SQL is cached:
every call asks the database, through Django's cursor, and gets what the queryset would have given.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache, wraps
from typing import Any, NamedTuple, ParamSpec, TypeVar, cast
from uuid import UUID

from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models import Expression, QuerySet
from django.db.models.sql import Query
from django.db.models.sql.compiler import SQLCompiler

from records.infra.db import sql

P = ParamSpec("P")
R = TypeVar("R")

_LIST = "/* values */"
_FIELDS: dict[type, "models.Field[Any, Any]"] = {
    int: models.BigIntegerField(),
    float: models.FloatField(),
    str: models.TextField(),
    UUID: models.UUIDField(),
    datetime: models.DateTimeField(),
}
_COLLECTIONS = (list, tuple, set, frozenset)


class _Argument(NamedTuple):
    place: int
    is_list: bool


class _Placeholder(Expression):
    def __init__(self, argument: _Argument, kind: type) -> None:
        super().__init__(_FIELDS.get(kind, _FIELDS[str]))
        self.argument = argument

    def as_sql(self, compiler: SQLCompiler, connection: object) -> tuple[str, list[Any]]:
        return f"({_LIST})" if self.argument.is_list else "%s", [self.argument]

    def get_group_by_cols(self) -> list[Any]:
        return []


class _Compiler(SQLCompiler):
    statement: sql.Query

    def as_sql(self, with_limits: bool = True, with_col_aliases: bool = False) -> Any:
        return self.statement


class _CompiledQuery(Query):
    compiled_by: SQLCompiler
    statement: sql.Query

    def get_compiler(self, *args: Any, **kwargs: Any) -> SQLCompiler:
        compiler = _Compiler.__new__(_Compiler)
        # It knows which column is which. A connection belongs to one thread.
        own = {"connection": connections[DEFAULT_DB_ALIAS], "statement": self.statement}
        vars(compiler).update(vars(self.compiled_by) | own)
        return compiler


class _Compiled:
    def __init__(self, queryset: "QuerySet[Any, Any]") -> None:
        compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        text, self._params = compiler.as_sql()
        self._pieces, self._queryset = text.split(_LIST), queryset
        self.locks = queryset.query.select_for_update
        queryset.query.__class__ = _CompiledQuery
        cast(_CompiledQuery, queryset.query).compiled_by = compiler

    def rows(self, values: Sequence[Any]) -> list[Any]:
        pieces, params = iter(self._pieces), list[Any]()
        text = next(pieces)
        for param in self._params:
            if not isinstance(param, _Argument):
                params.append(param)
            elif param.is_list:
                params += map(_for_database, values[param.place])
                text += sql.marks(len(values[param.place])) + next(pieces)
            else:
                params.append(_for_database(values[param.place]))
        queryset = self._queryset.all()
        cast(_CompiledQuery, queryset.query).statement = text, params
        return list(queryset)


def _for_database(value: object) -> object:
    if isinstance(value, UUID | datetime):
        return _FIELDS[type(value)].get_db_prep_value(value, connections[DEFAULT_DB_ALIAS])
    return value


def _kind(value: Any) -> Any:
    """What of a value decides the SQL. It raises `KeyError` for one that only the ORM can deal with."""
    kind = type(value)
    if kind in _COLLECTIONS:
        return frozenset(map(_kind, value))
    if value is not None and (kind not in _FIELDS or (kind is int and abs(value) >= 2**63)):
        raise KeyError(kind)
    return kind


def _placeholders(kinds: Sequence[Any]) -> Iterator[Any]:
    for place, kind in enumerate(kinds):
        if isinstance(kind, frozenset):
            yield _Placeholder(_Argument(place, True), next(iter(kind))) if kind else ()
        else:
            yield None if kind is type(None) else _Placeholder(_Argument(place, False), kind)


def cached_query(build: Callable[P, "QuerySet[Any, R]"]) -> Callable[P, list[R]]:
    """Makes a function that returns a queryset into one that returns its rows.

    Its positional arguments are values, of their columns' own types. It may pass them to a filter, or test them for
    None, and no more. Its keyword arguments may choose the query in any way, and are compiled into it.
    """

    @lru_cache(maxsize=512)
    def compiled(*kinds: Hashable, **options: Any) -> _Compiled | None:
        try:
            return _Compiled(build(*_placeholders(kinds), **options))
        except EmptyResultSet:
            return None

    @wraps(build)
    def rows(*values: P.args, **options: P.kwargs) -> list[R]:
        try:
            kinds = list(map(_kind, values))
        except KeyError:
            return list(build(*values, **options))
        query = compiled(*kinds, **cast(dict[str, Hashable], options))
        if query and query.locks and connections[DEFAULT_DB_ALIAS].get_autocommit():
            return list(build(*values, **options))  # so that the ORM refuses it, as it does when it compiles
        return query.rows(values) if query else []

    return rows

"""What a release offers to programs: commands, Python names with their signatures, tasks, jobs and tables."""

import ast
import inspect
import re
from importlib import import_module
from pathlib import Path

from tests.support.environment import ROOT

PACKAGES = ("highvram", "digest", "reviews", "records")
# What serves a route is offered as that route, and plumbing is not offered. `wsgi` imports only with a site.
_NOT_OFFERED = re.compile(
    r"highvram\.(web|desk|api|operations|server|settings\.environment|__main__|wsgi)\b"
    r"|.*\.(admin|migrations)\b"
    r"|records\.(infra\.db|projections\.(counts|lookups)|queries\.cache)\b"
)
_DOTTED_PATH = re.compile(rf"(?:{'|'.join(PACKAGES)})(?:\.\w+)+")
_STARS = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}


def commands():
    """Each of our commands, with the options, choices and positional arguments that it takes."""
    from django.core.management import BaseCommand, load_command_class

    from highvram.cli import own_commands

    def accepted(parser):
        for action in parser._actions:
            names = action.option_strings or [f"<{action.dest}>"]
            yield from names
            yield from (f"{names[-1]}={choice}" for choice in action.choices or ())

    djangos = set(accepted(BaseCommand().create_parser("highvram", "any")))
    parsers = {
        name: load_command_class("highvram", name).create_parser("highvram", name) for name in own_commands()
    }
    return {name: sorted(set(accepted(parser)) - djangos) for name, parser in parsers.items()}


def signature(function):
    """As in `a b= *rest c: d:=3`: a colon marks a keyword-only parameter, and a plain default is spelled out."""

    def spelled(parameter):
        name = _STARS.get(parameter.kind, "") + parameter.name
        name += ":" if parameter.kind is parameter.KEYWORD_ONLY else ""
        if parameter.default is parameter.empty:
            return name
        plain = parameter.default is None or type(parameter.default) in (bool, int, float)
        return f"{name}={parameter.default if plain else ''}"

    try:
        return " ".join(map(spelled, inspect.signature(function).parameters.values()))
    except ValueError:  # a built-in base class, such as Exception
        return None


def _defined_in(path):
    for node in ast.parse(path.read_text()).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.ImportFrom):
            yield from (alias.name for alias in node.names if alias.asname == alias.name)
        elif isinstance(node, ast.Assign | ast.AnnAssign) and "TypeVar(" not in ast.unparse(node):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            yield from (n.id for target in targets for n in ast.walk(target) if isinstance(n, ast.Name))


def _described(name, value):
    ours = str(getattr(value, "__module__", "")).startswith(PACKAGES)
    is_callable = inspect.isclass(value) or inspect.isroutine(value)
    yield name, signature(value) if ours and is_callable else None
    for member in vars(value) if ours and inspect.isclass(value) else ():
        if not member.startswith("_") and hasattr(value, member):
            found = getattr(value, member)
            is_ours = inspect.isroutine(found) and str(getattr(found, "__module__", "")).startswith(PACKAGES)
            yield f"{name}.{member}", signature(found) if is_ours else None


def python_names():
    """`{module: {name: signature}}`. A class is followed by its members; what is not called has null."""
    found = {}
    for path in sorted(path for package in PACKAGES for path in (ROOT / package).rglob("*.py")):
        dotted = ".".join(Path(path).relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        if not _NOT_OFFERED.match(dotted):
            module = import_module(dotted)
            names = {*_defined_in(path), *getattr(module, "__all__", ())} - {"logger"}
            found[dotted] = dict(
                pair
                for name in sorted(names)
                if not name.startswith("_") and hasattr(module, name)
                for pair in _described(name, getattr(module, name))
            )
    return found


def background_work():
    """Stored jobs and queued messages name these, and give these arguments."""
    from highvram.celery import app
    from records.infra import jobs

    return {
        "tasks": sorted(name for name in app.tasks if not name.startswith("celery.")),
        "jobs": {name: signature(function) for name, function in jobs._handlers.items()},
    }


def stored_names():
    """App labels, tables and columns, and the dotted paths that settings and sessions hold."""
    from django.apps import apps

    from highvram import settings

    models = [model for model in apps.get_models() if model.__module__.startswith(PACKAGES)]
    values = {name: value for name, value in vars(settings).items() if name.isupper()}
    return {
        "models": {model._meta.label: model._meta.db_table for model in models},
        "columns": {
            model._meta.db_table: sorted(field.column for field in model._meta.concrete_fields)
            for model in models
        },
        "settings": sorted(name for name in values if not name.startswith("_")),
        "paths": sorted(
            {text for text in re.findall(r"'([\w.]+)'", repr(values)) if _DOTTED_PATH.fullmatch(text)}
        ),
        "authentication_backends": settings.AUTHENTICATION_BACKENDS,
    }

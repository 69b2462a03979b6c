"""A program written against a recorded release keeps working."""

from functools import reduce
from importlib import import_module

import pytest

from tests.compatibility import surface
from tests.compatibility.record import run_program
from tests.compatibility.test_earlier_releases import missing, releases, stored

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def still_takes(old, new):
    """Whether every call that fitted the old signature fits the new one, and means the same."""
    old, new = old.split(), new.split()
    by_position = [parameter for parameter in old if ":" not in parameter and "**" not in parameter]
    added = [parameter for parameter in new if parameter not in old]
    optional = all("=" in parameter or "*" in parameter for parameter in added)
    return new[: len(by_position)] == by_position and set(old) <= set(new) and optional


@pytest.mark.parametrize(
    ("new", "fits"),
    [
        ("a b=1 c:", True),
        ("a b=1 more= c: d:=None", True),
        ("b=1 a c:", False),
        ("a b=2 c:", False),
        ("a b=1 renamed:", False),
        ("a b=1 c: d:", False),
    ],
)
def test_a_changed_signature_would_be_noticed(new, fits):
    assert still_takes("a b=1 c:", new) is fits


@releases
def test_every_python_name_imports_and_takes_the_same_arguments(release):
    broken = []
    for module, names in stored(release, "python").items():
        for name, old in names.items():
            try:
                found = reduce(getattr, name.split("."), import_module(module))
            except (ImportError, AttributeError) as error:
                broken.append(f"{module}.{name}: {error}")
                continue
            if old is not None and not (callable(found) and still_takes(old, surface.signature(found))):
                broken.append(f"{module}.{name} took ({old})")
    assert broken == []


@releases
def test_its_program_prints_the_same(release, site):
    assert run_program(release.name, site) == stored(release, "program")


@releases
def test_its_tasks_and_jobs_still_run_under_their_names(release):
    then, now = stored(release, "names"), surface.background_work()
    assert set(then["tasks"]) <= set(now["tasks"])
    assert [name for name, old in then["jobs"].items() if not still_takes(old, now["jobs"][name])] == []


@releases
def test_its_tables_columns_and_settings_keep_their_names(release):
    then, now = stored(release, "names"), surface.stored_names()
    assert list(missing(then["models"], now["models"])) == []
    assert [t for t, columns in then["columns"].items() if not set(columns) <= set(now["columns"][t])] == []
    assert set(then["settings"]) <= set(now["settings"])
    # A session names its backend, and ends if that path is no longer listed.
    assert set(then["authentication_backends"]) <= set(now["authentication_backends"])
    # An operator's own settings module may look for these in ours.
    assert set(then["paths"]) <= set(now["paths"])

"""The import hook, in a new interpreter, since a module warns only when it is first imported."""

import subprocess
import sys
import warnings
from importlib import import_module
from unittest import mock

import pytest

from records.compat.table import RENAMED
from records.log import store
from reviews.intake import limits
from tests.support.environment import ROOT


def run(code):
    return subprocess.run([sys.executable, "-c", code], cwd=ROOT, text=True, capture_output=True, check=True)


@pytest.fixture
def old():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        yield import_module


@pytest.mark.parametrize(
    ("statement", "new"),
    [
        ("from reviews.workflow import State", "reviews.domain.workflow"),
        ("import records.ledger.merkle", "records.proofs.merkle"),
        ("from records.ledger import notes", "records.proofs.signed_notes"),
        ("from records.domain.labels import Standard", "records.domain.labels.ReproductionPolicy"),
    ],
)
def test_an_old_name_warns_at_the_callers_line_and_names_the_new_one(statement, new):
    said = run(statement).stderr.splitlines()
    assert any(line.startswith("<string>:1: DeprecationWarning") and f"use {new}." in line for line in said)


def test_a_new_name_does_not_warn():
    assert run("from records.domain.labels import ReproductionPolicy").stderr == ""


def test_a_star_import_gives_the_old_names():
    assert run("from records.catalogue.memory import *; print(LEAST, is_on('off'))").stdout == "0.88 False\n"


def test_an_old_name_is_the_same_object_as_the_new(old):
    assert old("records.ledger.store").Cause is store.Cause
    assert old("records.ledger.store").new_edition is store.new_cache_epoch


def test_patching_an_old_name_reaches_the_code_and_is_undone(old):
    size, most = store.size, limits.MAX_BYTES
    with mock.patch("records.ledger.store.size", 1), mock.patch("reviews.intake.limits.MOST_BYTES", 2):
        assert (store.size, limits.MAX_BYTES) == (1, 2)
    assert (store.size, limits.MAX_BYTES) == (size, most)


def test_a_name_that_never_was_is_still_an_error(old):
    with pytest.raises(ImportError):
        old("records.ledger.nothing")
    assert not hasattr(old("records.ledger.store"), "nothing")
    assert not hasattr(limits, "nothing")


def test_no_old_module_is_also_a_file():
    paths = [ROOT / name.replace(".", "/") for name in RENAMED if ":" not in name]
    assert [path for path in paths if path.with_suffix(".py").exists() or any(path.glob("*.py"))] == []

"""Which tests run: on which database, and whether in the everyday run or only in `./run test --all`."""

import pytest

from tests.support.environment import ROOT, TEST_DATABASE, THOROUGH

MARKERS = (
    "slow: takes too long for the everyday run",
    "external: needs a program besides Python, or a package index, so the everyday run leaves it out",
    "thorough: runs only with `./run test --thorough`, so that CI ends in time on a slow machine",
    "smoke: starts a site in real processes, and is in the everyday run all the same",
)
SERVICE_FIXTURES = {"browser", "postgres", "redis"}
# Where the databases differ: SQL, locks, transactions and migrations. `--thorough` repeats every other test too.
ON_BOTH = (
    "tests/compatibility/test_earlier_releases.py::test_its_site_opens_whole",
    "tests/faults/test_kills.py",
    "tests/highvram/http/",
    "tests/highvram/privacy/test_redaction.py",
    "tests/highvram/test_failures.py",
    "tests/highvram/test_query_counts.py",
    "tests/highvram/web/public/test_table.py",
    "tests/highvram/web/public/test_trends.py",
    "tests/records/infra/",
    "tests/records/log/test_moments.py",
    "tests/records/log/test_store.py",
    "tests/records/log/test_tampering.py",
    "tests/records/projections/",
    "tests/records/queries/",
    "tests/records/snapshots/test_sealing.py",
    "tests/reviews/collecting/test_deciding_a_pass.py",
    "tests/reviews/copies/test_keeping.py::test_a_redaction",
    "tests/reviews/copies/test_keeping.py::test_a_collections",
    "tests/reviews/copies/test_watching.py::test_a_changed",
    "tests/reviews/copies/test_watching.py::test_the_schedule",
    "tests/reviews/queries/",
    "tests/reviews/services/",
)


def uses_database(item):
    return bool(
        item.get_closest_marker("django_db")
        or {"db", "transactional_db", "live_server"} & {*item.fixturenames}
    )


def databases_of(item):
    """A test that touches the database can run on both, unless it is marked or drives a browser."""
    if item.get_closest_marker("thorough") and not THOROUGH:
        return []
    if marked := [name for name in ("sqlite", "postgresql") if item.get_closest_marker(name)]:
        return marked
    both = (uses_database(item) or "site" in item.fixturenames) and "browser" not in item.fixturenames
    return ["sqlite", "postgresql"] if both and (THOROUGH or item.nodeid.startswith(ON_BOTH)) else ["sqlite"]


def is_everyday(item):
    markers, fixtures = {marker.name for marker in item.iter_markers()}, {*item.fixturenames}
    if "sqlite" not in databases_of(item) or markers & {"slow", "external"} or fixtures & SERVICE_FIXTURES:
        return False
    # Each command on a real site takes a second or more.
    return (
        "site" not in fixtures or "smoke" in markers or item.path.is_relative_to(ROOT / "tests/compatibility")
    )


class Selection:
    """A pytest plugin. In a parallel run only the workers collect, so they pass the count back."""

    def __init__(self, *, everyday):
        self.everyday, self.left_out = everyday, 0

    @pytest.hookimpl(trylast=True)  # after -k and -m, so that the count is of tests that were asked for
    def pytest_collection_modifyitems(self, config, items):
        kept, dropped = [], []
        for item in items:
            runs = is_everyday(item) if self.everyday else TEST_DATABASE in databases_of(item)
            (kept if runs else dropped).append(item)
        kept.sort(key=lambda item: not item.get_closest_marker("external"))  # the longest must not start last
        config.hook.pytest_deselected(items=dropped)
        items[:], self.left_out = kept, len(dropped)
        if hasattr(config, "workeroutput"):
            config.workeroutput["left_out"] = self.left_out

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node):
        # A worker that crashed has no output.
        self.left_out = getattr(node, "workeroutput", {}).get("left_out", self.left_out)

    def pytest_unconfigure(self, config):
        if self.everyday and self.left_out and not hasattr(config, "workeroutput"):
            print(
                f"Left out {self.left_out} slow or service-dependent test{'s' * (self.left_out != 1)}. "
                "`./run test --all` takes the same arguments and runs them too."
            )

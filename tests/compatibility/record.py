"""Record what every later release must still honour: `python -m tests.compatibility.record`.

It writes releases/<version>/, replacing it if it is there, so run it before a release and never after.
Write programs/<version>.py first: its output is recorded too.
The site's keys, passwords and token are throwaway ones, made for these files alone.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

from tests.compatibility import surface
from tests.support.environment import ROOT, eventually
from tests.support.servers import Postgres
from tests.support.sites import Site

RELEASES = Path(__file__).with_name("releases")
PROGRAMS = Path(__file__).with_name("programs")
DATABASES = ("sqlite", "postgresql")
RETRACTED = "lhl-20250806-rtx4090-fa0-tg128"


def _live(site):
    """The main job, then a little of everything else. Returns an admin's token and the answers to keep."""
    from tests.support.main_job import CHECKED, CORRECTED, run_main_job

    site.run("init", "--starter")
    site.serve()
    admin, _ = run_main_job(site)
    site.api(f"records/{RETRACTED}/retract/", {"revision": 1, "reason": "For the test."}, admin.token)
    *_, question, rejected, accepted = site.api("submissions/?limit=100", token=admin.token)["results"]
    for item, action in ((question, "request_changes"), (rejected, "reject"), (accepted, "accept")):
        decision = {"action": action, "version": 1, "reason": "For the test.", "private_note": "A note."}
        item |= site.api(f"submissions/{item['id']}/decisions/", decision, admin.token)
    redacted = accepted["records"][0]
    redaction = {"revision": 1, "reason": "For the test.", "changes": {"source.title": "A report"}}
    site.api(f"records/{redacted}/redact/", redaction, admin.token)
    site.api("snapshots/", {}, admin.token)
    eventually(lambda: site.api("snapshots/")["results"][0]["download"], "the last seal")

    records = (CHECKED, CORRECTED, RETRACTED, redacted)
    paths = [f"records/{record}/{part}" for record in records for part in ("", "history/")]
    paths += [f"submissions/{item['id']}/" for item in (question, rejected, accepted)]
    return admin.token, {path: site.api(path, token=admin.token) for path in paths}


def _must_hold_no_path(folder, *paths):
    for file in filter(Path.is_file, folder.rglob("*")):
        contents = [file.read_bytes()]
        if file.suffix == ".zip":
            with zipfile.ZipFile(file) as archive:
                contents += map(archive.read, archive.namelist())
        assert not [path for path in paths if any(bytes(path) in content for content in contents)], file


def _write(path, document, url=""):
    path.write_text(json.dumps(document, indent=1, sort_keys=True).replace(url, "") + "\n")


def run_program(version, site):
    """What that release's program prints, on a new site with the starter data."""
    site.run("init", "--starter")
    command = [sys.executable, PROGRAMS / f"{version}.py"]
    result = subprocess.run(command, env=site.env | {"PYTHONPATH": str(ROOT)}, text=True, capture_output=True)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def _record_site(site, made, postgres):
    made.mkdir()
    token, answers = _live(site)
    site.run("export", "--snapshot", 5, "-o", made / "snapshot.zip")
    site.run("export", "--full", "-o", made / "full.zip")
    site.run("backup", "-o", made / "backup.zip")
    expected = {"key": site.run("key").strip(), "throwaway_token": token, "answers": answers}
    _write(made / "site.json", expected, site.url)
    _write(made.parent / "openapi.json", site.api("schema/?format=json"), site.url)

    # The data folder and the database themselves, as an upgrade in place finds them.
    site.kill(*site.processes)
    if url := site.env.get("DATABASE_URL"):
        postgres.dump(url, site.home / "postgresql.dump")
    shutil.make_archive(made / "home", "zip", site.home)


def record(version):
    with tempfile.TemporaryDirectory() as name, Postgres() as postgres:
        temporary = Path(name)
        (made := temporary / "made").mkdir()
        for database in DATABASES:
            env = {"DATABASE_URL": postgres.new_database()} if database == "postgresql" else {}
            with Site(temporary / database, **env) as site:
                _record_site(site, made / database, postgres)
        _write(made / "program.json", run_program(version, Site(temporary / "program")))
        _write(made / "commands.json", surface.commands())
        _write(made / "python.json", surface.python_names())
        _write(made / "names.json", surface.background_work() | surface.stored_names())
        _must_hold_no_path(made, ROOT, temporary)
        shutil.rmtree(RELEASES / version, ignore_errors=True)
        shutil.copytree(made, RELEASES / version, copy_function=shutil.copyfile)


if __name__ == "__main__":
    import django

    argparse.ArgumentParser(description=__doc__).parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    record(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"])

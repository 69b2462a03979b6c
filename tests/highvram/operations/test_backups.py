import json
import sqlite3
import stat
import zipfile

import psycopg
import pytest

from tests.compatibility.record import RELEASES
from tests.faults.clients import count, query
from tests.support.main_job import exported
from tests.support.sites import Site

BACKUP = min(RELEASES.glob("*/sqlite/backup.zip"))
LATER_SETTINGS = """
from highvram.settings import *
INSTALLED_APPS = [*INSTALLED_APPS, "later"]
"""
LATER_MIGRATIONS = {
    "0001_initial": """
class Migration(migrations.Migration):
    dependencies = [("reviews", "0001_initial")]
    operations = [migrations.CreateModel("Mark", [
        ("id", models.AutoField(primary_key=True)), ("item", models.ForeignKey("reviews.Item", models.CASCADE)),
    ])]
""",
    "0002_fill": """
def mark(apps, editor):
    for item in apps.get_model("reviews", "Item").objects.values_list("pk", flat=True):
        apps.get_model("later", "Mark").objects.create(item_id=item)

class Migration(migrations.Migration):
    dependencies = [("later", "0001_initial")]
    operations = [migrations.RunPython(mark)]
""",
    "0003_colour": """
class Migration(migrations.Migration):
    dependencies = [("later", "0002_fill")]
    operations = [migrations.AddField("Mark", "colour", models.TextField(default="red"))]
""",
}


def contents(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewritten(path, changes):
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in contents(BACKUP).items():
            if (data := changes.get(name, lambda same: same)(data)) is not None:
                archive.writestr(name, data)
    return path


def assert_untouched(site):
    assert not site.home.exists()
    if "DATABASE_URL" in site.env:
        assert not count(site, "pg_tables WHERE schemaname = 'public'")


def rows_of(path):
    """jsonb orders an object's keys in its own way, and text sorts differently, so neither order is compared."""

    def plain(value):
        is_json = isinstance(value, str) and value[:1] in ("{", "[") and value[-1:] in ("}", "]")
        return json.loads(value) if is_json else value

    return {
        name: sorted(
            json.dumps([*map(plain, json.loads(line))], sort_keys=True) for line in data.splitlines()
        )
        for name, data in contents(path).items()
        if name.startswith("tables/")
    }


@pytest.mark.postgresql
def test_a_site_moves_from_sqlite_to_postgresql_with_the_same_rows_root_and_exports(site, tmp_path):
    small = Site(tmp_path / "small")
    small.run("restore", BACKUP)
    small.run("backup", "-o", "sqlite.zip")

    site.run("restore", "sqlite.zip")

    site.run("backup", "-o", "postgresql.zip")
    before, after = rows_of(tmp_path / "sqlite.zip"), rows_of(tmp_path / "postgresql.zip")
    assert [name for name in before if before[name] != after[name]] == []
    assert site.run("verify") == small.run("verify")
    assert exported(site, "--full") == exported(small, "--full")
    with pytest.raises(psycopg.IntegrityError, match="append-only"):
        query(site, "DELETE FROM log_entry")


@pytest.mark.sqlite
def test_a_restored_site_is_private_guarded_and_never_overwritten(site):
    site.run("restore", BACKUP)
    site.run("backup", "-o", "again.zip")

    private = [
        site.home,
        site.home / "highvram.sqlite3",
        site.home.parent / "again.zip",
        *site.home.glob("keys/*"),
    ]
    assert [path for path in private if path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)] == []
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        query(site, "DELETE FROM log_entry")
    assert "a site here already" in site.refusal("restore", BACKUP)
    assert "part of the site itself" in site.refusal("backup", "-o", site.home / "highvram.sqlite3")
    site.run("verify")
    (site.home / "keys/signing.key").chmod(0o644)
    assert "Other users can read" in site.attempt("check", "--deploy", "--tag", "security").stderr


def test_a_restore_that_fails_at_its_last_step_leaves_nothing(site, tmp_path):
    forged = {"tables/log_body.jsonl": lambda data: data.replace(b"11992.70", b"19992.70")}
    assert "does not match its hash" in site.refusal("restore", rewritten(tmp_path / "forged.zip", forged))
    assert_untouched(site)


@pytest.mark.sqlite
def test_what_is_not_a_whole_backup_is_refused(site, tmp_path):
    (tmp_path / "cut.zip").write_bytes(BACKUP.read_bytes()[:-500])
    short = {"tables/reviews_decision.jsonl": lambda data: data.partition(b"\n")[2]}
    with zipfile.ZipFile(rewritten(tmp_path / "escapes.zip", {}), "a") as archive:
        archive.writestr("keys/../../escaped", "")
    causes = {
        tmp_path / "cut.zip": "damaged",
        BACKUP.with_name("snapshot.zip"): "not a backup",
        tmp_path / "escapes.zip": "outside itself",
        rewritten(tmp_path / "short.zip", short): "should have",
    }
    for path, cause in causes.items():
        assert cause in site.refusal("restore", path)
        assert_untouched(site)


@pytest.mark.sqlite
def test_restoring_an_earlier_state_keeps_the_newer_checkpoint_and_says_what_to_do(site):
    site.run("restore", BACKUP)
    site.run("seal")
    for file in site.home.glob("highvram.sqlite3*"):
        file.unlink()
    assert "the database is empty" in site.refusal("verify")

    restored = site.attempt("restore", BACKUP)

    assert restored.returncode == 0
    assert "truncated" in restored.stderr
    assert "neworigin" in restored.stderr


def test_a_later_release_migrates_a_backup_and_an_older_one_refuses_the_result(site, tmp_path):
    folder = tmp_path / "code/later/migrations"
    folder.mkdir(parents=True)
    (folder / "__init__.py").touch()
    (tmp_path / "code/later_settings.py").write_text(LATER_SETTINGS)
    for name, text in LATER_MIGRATIONS.items():
        (folder / f"{name}.py").write_text(f"from django.db import migrations, models\n{text}")
    later = Site(site.home)
    later.env = site.env | {"PYTHONPATH": str(tmp_path / "code"), "DJANGO_SETTINGS_MODULE": "later_settings"}

    later.run("restore", BACKUP)

    assert count(site, "later_mark WHERE colour = 'red'") == count(site, "reviews_item") > 0
    later.run("backup", "-o", "later.zip")
    older = Site(tmp_path / "older")
    for refused in (site.refusal("init"), site.refusal("verify"), older.refusal("restore", "later.zip")):
        assert "A newer release wrote this" in refused
    assert_untouched(older)

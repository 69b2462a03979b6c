"""The files in deploy/, and their commands against real PostgreSQL, Redis, S3 and proxy servers."""

import json
import re
import shutil
import subprocess
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
import yaml

from tests.support.environment import ROOT, eventually, needs
from tests.support.main_job import download, run_main_job
from tests.support.servers import Bucket, Proxy
from tests.support.sites import Site

DEPLOY = ROOT / "deploy"
SERVICES = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]


@pytest.mark.external
def test_compose_accepts_the_file_once_the_settings_are_filled_in(tmp_path):
    program = needs(shutil.which("docker-compose"), "docker-compose")
    folder = shutil.copytree(DEPLOY, tmp_path / "deploy", ignore=shutil.ignore_patterns(".env"))

    def config(settings):
        (folder / ".env").write_text(settings)
        command = [program, "-f", "compose.yaml", "config"]
        return subprocess.run(command, cwd=folder, env={}, text=True, capture_output=True)

    blank = (DEPLOY / "settings.env").read_text()
    assert "set it in .env" in config(blank).stderr
    checked = config(f"{blank}HIGHVRAM_BASE_URL=https://example.org\nPOSTGRES_PASSWORD=abc\n")
    assert checked.returncode == 0, checked.stderr
    services = yaml.safe_load(checked.stdout)["services"]
    assert services["worker"]["environment"]["DATABASE_URL"] == "postgresql://highvram:abc@postgres/highvram"
    assert [name for name, service in services.items() if service.get("ports")] == ["proxy"]


def test_the_image_runs_unprivileged_and_is_given_every_package():
    text = (DEPLOY / "Dockerfile").read_text()
    allowed = {
        line[1:] for line in (DEPLOY / "Dockerfile.dockerignore").read_text().split() if line[0] == "!"
    }
    copied = {name for names in re.findall(r"^COPY (\w.*) \S+$", text, re.M) for name in names.split()}
    packages = {path.parent.name for path in ROOT.glob("*/__init__.py")} - {"tests"}
    assert copied == allowed == packages | {"README.md", "pyproject.toml", "requirements.txt"}
    assert re.findall(r"^USER (\d+)", text, re.M) == ["10001"]


@pytest.mark.external
def test_systemd_accepts_the_units(tmp_path):
    program = needs(shutil.which("systemd-analyze"), "systemd-analyze")
    for unit in DEPLOY.glob("systemd/highvram?*"):
        (tmp_path / unit.name).write_text(unit.read_text().replace("/opt/highvram/bin/highvram", "/bin/true"))
    names = ["highvram.target", "highvram@serve.service", "highvram-backup.service", "highvram-backup.timer"]
    checked = subprocess.run(
        [program, "verify", *(tmp_path / name for name in names)], text=True, capture_output=True
    )
    assert checked.returncode == 0, checked.stderr
    assert "highvram" not in checked.stderr
    instances = re.findall(r"highvram@(\w+)", (DEPLOY / "systemd/highvram.target").read_text())
    assert instances == [SERVICES[name]["command"][0] for name in ("web", "worker", "beat")]


def test_the_deployment_check_is_clean_with_an_https_address(tmp_path):
    site = Site(tmp_path / "site", HIGHVRAM_BASE_URL="https://example.org")
    assert "no issues (0 silenced)" in site.run("check", "--deploy", "--fail-level", "WARNING")


@pytest.fixture
def hosts(tmp_path, postgres, redis):
    """Two hosts, each with a data folder of its own, behind one proxy."""
    with ExitStack() as stack:
        bucket, proxy = stack.enter_context(Bucket()), Proxy(tmp_path)
        env = bucket.env | {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url}
        env |= {
            "HIGHVRAM_BASE_URL": proxy.url,
            "HIGHVRAM_LOG_LEVEL": "info",
            "HIGHVRAM_SIGNUPS_PER_HOUR": "6",
        }
        sites = [stack.enter_context(Site(tmp_path / name, **env)) for name in ("one", "two")]
        proxy.upstreams = [f"127.0.0.1:{site.port}" for site in sites]
        stack.enter_context(proxy)
        for site in sites:
            site.reach_through(proxy)
        yield *sites, proxy, bucket


def sign_up(site, number):
    """Claiming to come from an address of its own each time."""
    token = "a" * 32
    fields = f"csrfmiddlewaretoken={token}&username=new{number}&email=new{number}%40example.org"
    headers = {"Cookie": f"csrftoken={token}", "Origin": site.url, "X-Forwarded-For": f"192.0.2.{number}"}
    body = f"{fields}&password1=long+and+rare+1&password2=long+and+rare+1".encode()
    try:
        with site.opener.open(
            urllib.request.Request(f"{site.url}/accounts/signup/", body, headers)
        ) as response:
            return response.status
    except urllib.error.HTTPError as error:
        return error.code


@pytest.mark.postgresql
@pytest.mark.timeout(900)
def test_two_hosts_behind_the_proxy_do_the_main_job(hosts, postgres, tmp_path):
    one, two, proxy, bucket = hosts
    one.run(*SERVICES["init"]["command"], "--starter")
    assert "Copy that site's keys" in two.refusal("init")
    two.env["HIGHVRAM_KEYS"] = str(one.home / "keys")
    processes = [site.serve(*SERVICES["web"]["command"], "--host", "127.0.0.1") for site in (one, two)]
    celery = Site(two.home, command=[two.command[0], "-m", "celery", "-A", "highvram"], PYTHONPATH=str(ROOT))
    celery.env |= two.env
    celery.processes = two.processes
    processes += one.start(*SERVICES["beat"]["command"]), celery.start("worker")

    checker, _ = run_main_job(one)

    assert {cookie.name for cookie in checker.cookies if cookie.secure} >= {"sessionid", "csrftoken"}
    assert "site/snapshots/snapshot-4-" in bucket.listing()
    assert not list(tmp_path.glob("*/files"))
    eventually(lambda: one.fetch("/readyz")[0] == 200, "the worker's heartbeat")
    assert one.fetch("/metrics")[0] == 403

    # One limit for both hosts and all their processes, whatever address the client claims.
    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(sign_up, [one] * 10, range(10))) == [200] * 6 + [429] * 4

    # From the bucket and PostgreSQL to a folder and SQLite.
    two.run("backup", "-o", "backup.zip")
    copy = Site(tmp_path / "copy")
    copy.run("restore", "backup.zip")
    assert copy.run("verify") == one.run("verify")

    link = re.search(r"/accounts/confirm-email/([^/\s]+)/", next(tmp_path.glob("*/mail/*")).read_text())
    assert one.fetch(link[0])[0] == 200
    sealed = download(one, 4)
    processes[0].terminate()
    assert processes[0].wait(60) == 0
    assert [download(one, 4) for _ in range(2)] == [sealed] * 2
    for process in processes[1:]:
        process.terminate()
    assert [process.wait(60) for process in processes] == [0] * 4
    assert one.fetch(link[0])[0] == 502

    logs = "".join(path.read_text() for path in (one.log, two.log, proxy.log))
    secrets = [link[1], checker.token, checker.password, "dummy-secret", *(c.value for c in checker.cookies)]
    assert [secret for secret in [*secrets, "Traceback"] if secret in logs] == []
    for site in (one, two):
        lines = [json.loads(line) for line in site.log.read_text().splitlines() if line.startswith("{")]
        assert len({line["request_id"] for line in lines if line["message"] == "request"}) > 10

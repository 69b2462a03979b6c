import re
import shlex
import shutil
import subprocess
import sys
from importlib import import_module

import pytest

from tests.support.environment import ROOT, needs


def examples_in(page):
    return re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def run_examples(script, site, **env):
    command = ["bash", "-ec", script]
    return subprocess.check_output(command, env=site.env | env, cwd=site.home.parent, text=True)


@pytest.mark.sqlite
@pytest.mark.external
def test_the_api_guides_examples_work(site):
    needs(shutil.which("curl"), "curl")
    site.run("init", "--starter")
    token = site.token("reader", "contributor")
    site.serve()
    direct = 'curl() { command curl --noproxy "*" -sS --fail-with-body "$@"; }\n'

    printed = run_examples(direct + "".join(examples_in("docs/api.md")), site, SITE=site.url, TOKEN=token)

    assert all(part in printed for part in ('"value":"17.87"', '"record.published"', '"status":"pending"'))


@pytest.mark.sqlite
def test_the_readmes_tour_works(site):
    site.run("init", "--starter")
    (site.home.parent / "docs").symlink_to(ROOT / "docs")
    _, tour = examples_in("README.md")

    printed = run_examples(tour.replace("./run", shlex.join(site.command)), site)

    assert all(
        part in printed for part in ('"11111.10"', "Queued 1 new submission", "11992.70", "Snapshot 3")
    )


@pytest.mark.sqlite
def test_the_python_example_works(site):
    site.run("init", "--starter")
    [example] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/architecture.md").read_text(), re.DOTALL)

    printed = subprocess.check_output([sys.executable, "-c", example], env=site.env, cwd=ROOT, text=True)

    assert " 11992.70 tokens/s unreviewed\n" in printed


def test_the_python_api_that_we_offer_is_there():
    section = (
        (ROOT / "docs/architecture.md").read_text().partition("## The Python API")[2].partition("```")[0]
    )
    offered = re.findall(r"^\| `([\w.]+)` \| (.*?) \|", section, re.MULTILINE)

    assert offered
    for module, names in offered:
        assert set(re.findall(r"`(\w+)`", names)) <= vars(import_module(module)).keys(), module


def test_the_files_that_the_architecture_page_names_exist():
    text = (ROOT / "docs/architecture.md").read_text()
    paths = re.findall(r"\b(?:highvram|records|reviews|digest|tests)/[\w/]+(?:\.py)?", text)

    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []

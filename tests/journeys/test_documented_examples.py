import re
import shlex
import shutil
import subprocess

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

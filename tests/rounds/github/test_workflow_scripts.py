"""The workflows' shell scripts, run against a repository on disk."""

import os
import re
import subprocess
from importlib.resources import files

import pytest

from tests.packs.making import commit, git

STAND_INS = """
gh() { echo write; }
assay() {
  if [[ $1 == get-agents ]]; then cat "$2" > named
  else echo run >> assay-frozen/monitors/m.json; fi
}
"""


def run(workflow, numbers, folder, **variables):
    text = files("rounds.github").joinpath("workflows", workflow).read_text()
    scripts = re.findall(r"(?m)^( +)run: \|\n((?:\1 .*\n)*)", text)
    script = STAND_INS + "".join(scripts[number][1] for number in numbers)
    subprocess.run(["bash", "-ec", script], cwd=folder, env=os.environ | variables, check=True)


@pytest.mark.parametrize(
    ("comment", "queue"),
    [
        ("", "issue"),
        ("Thanks.\r\n/Assay choose B\r\n", "issue"),
        ("See github.com/acme/assay", "7"),
        ("> /assay choose B", "7"),
        ("```\n/assay choose B\n```", "7"),
        ("/assay help", "7"),
    ],
)
def test_only_a_choice_can_take_the_place_of_a_queued_one(tmp_path, comment, queue):
    run("assay.yml", [0], tmp_path, COMMENT=comment, GITHUB_RUN_ID="7", GITHUB_OUTPUT="out")
    assert f"queue={queue}\n" in (tmp_path / "out").read_text()


def test_the_repositorys_agents_and_the_issue_reach_the_installer_as_text(tmp_path):
    (tmp_path / ".assay/agents").mkdir(parents=True)
    (tmp_path / ".assay/agents/terse.toml").write_text("")
    issue = 'models: terse+openai:a\n"$(touch ran)"'
    run("assay.yml", [2], tmp_path, HOME=str(tmp_path / "home"), ISSUE=issue)
    assert (tmp_path / "named").read_text() == issue
    assert (tmp_path / "home/.assay/agents/terse.toml").exists()
    assert not (tmp_path / "ran").exists()


def test_drift_history_grows_on_its_own_branch_until_it_is_frozen_anew(tmp_path):
    origin, path = tmp_path / "origin", "assay-frozen/monitors/m.json"

    def check(day):
        git(tmp_path, "clone", "-q", "origin", day)
        run("assay-drift.yml", [2, 3], tmp_path / day)
        return git(origin, "show", f"assay-drift:{path}").split()

    head = commit(origin, {path: "frozen\n"})
    assert check("monday") == ["frozen", "run"]
    assert check("tuesday") == ["frozen", "run", "run"]
    assert git(origin, "rev-parse", "HEAD") == head
    commit(origin, {path: "anew\n"})
    assert check("wednesday") == ["anew", "run"]

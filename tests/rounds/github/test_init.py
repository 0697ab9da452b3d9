"""`assay init --github`, and the workflows that it writes."""

import re
import shutil
import subprocess

import pytest

from tests.rounds.github.stand_in import git

SOURCE = "git+https://github.com/acme/assay@v1.0"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Where the workflows go, when the command is run deep inside a repository."""
    git(tmp_path, "init", "--quiet")
    (tmp_path / "src").mkdir()
    monkeypatch.chdir(tmp_path / "src")
    return tmp_path / ".github/workflows"


def test_it_writes_the_workflows_and_prints_both_secrets_commands(assay, folder, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-to-be-printed")
    said = assay("init", "--github", "--source", "git@github.com:acme/assay@v1.0").out
    secret = re.search(r"gh secret set ASSAY_SECRET --body ([0-9a-f]{64})\n", said)[1]
    assert "gh secret set OPENAI_API_KEY\n" in said
    assert "sk-not" not in said
    assert sorted(path.name for path in folder.iterdir()) == ["assay-drift.yml", "assay.yml"]
    for path in folder.iterdir():
        assert f"'{SOURCE}'" in path.read_text()
        assert secret not in path.read_text()


def test_an_edited_workflow_is_kept(assay, folder):
    first = assay("init", "--github", "--json").json
    (folder / "assay.yml").write_text("mine")
    second = assay("init", "--github", "--json").json
    assert second["kept"] == [str(folder / "assay.yml")]
    assert (folder / "assay.yml").read_text() == "mine"
    assert second["secret"] != first["secret"]


def test_the_address_is_worked_out_without_its_password(assay, folder, monkeypatch):
    monkeypatch.setattr("rounds.github.source._cloned_from", lambda: ("/home/me/assay", "abc1234"))
    assert "gh variable set ASSAY_SOURCE" in assay("init", "--github").out
    installed = ("https://me:pw@git.example/acme/assay.git", "abc1234")
    monkeypatch.setattr("rounds.github.source._installed_from", lambda: installed)
    source = assay("init", "--github", "--json").json["source"]
    assert source == "git+https://git.example/acme/assay.git@abc1234"


@pytest.mark.parametrize(
    "source", ["assay", "../assay", "https://me:pw@x.example/a/b", "https://x.example/a' }} $(x)"]
)
def test_only_a_git_address_is_taken(assay, folder, source):
    assert assay("init", "--github", "--source", source).status == 2
    assert not folder.exists()


def test_no_expression_reaches_a_shell_line(assay, folder):
    assay("init", "--github")
    for path in folder.iterdir():
        scripts = re.findall(r"(?m)^( +)(?:- )?run:(.*\n(?:\1 .*\n)*)", path.read_text())
        assert len(scripts) == 4
        assert not [script for _, script in scripts if "${{" in script]


@pytest.mark.parametrize("options", [[], ["--source", SOURCE]])
def test_actionlint_passes(assay, folder, options):
    if not (actionlint := shutil.which("actionlint")):
        pytest.skip("needs actionlint on PATH")
    assay("init", "--github", *options)
    linted = subprocess.run([actionlint, *folder.iterdir()], capture_output=True, text=True)
    assert (linted.returncode, linted.stdout) == (0, "")

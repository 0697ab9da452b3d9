import json
import re
from dataclasses import dataclass
from pathlib import Path

import pytest
from django.core.management import call_command

from packs.tree import File, write_tree
from tests.rounds.github.stand_in import REPOSITORY, TOKEN, StandIn, git
from tests.rounds.packs import FIXTURE, write_pack

SECRET = "4f1c" * 16
MODELS = "models: openai:aardvark, openai:bumblebee"


@dataclass
class Clone:
    folder: Path

    def push(self, files=None):
        """Commit all that is here, with these files, to main. Returns the commit."""
        tree = {p: f if isinstance(f, File) else File(f.encode()) for p, f in (files or {}).items()}
        write_tree(tree, self.folder)
        git(self.folder, "add", "--all")
        git(self.folder, "commit", "--quiet", "--message", "A change")
        git(self.folder, "push", "--quiet", "origin", "HEAD:main")
        return git(self.folder, "rev-parse", "HEAD").decode().strip()

    def pin(self, commit, repo="/home/wendy/shop", folder="packs/doubling", **options):
        """Add a pack whose fixture is this repository, by the path on its author's machine."""
        files = {"fixture/solution.py": None} | options.pop("files", {})
        manifest = write_pack(self.folder / folder, files=files, **options) / "pack.toml"
        manifest.write_text(
            f'{manifest.read_text()}[fixture]\nrepo = "{repo}"\ncommit = "{commit}"\n'
        )
        return self.push()


@pytest.fixture
def github(tmp_path, monkeypatch):
    git(tmp_path, "init", "--quiet", "--bare", "--initial-branch=main", "shop.git")
    stand_in = StandIn(tmp_path / "shop.git")
    monkeypatch.setenv("GITHUB_API_URL", stand_in.url)
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    monkeypatch.setattr("rounds.github.api.RETRY_SECONDS", (0.01, 0.01, 0.01))
    yield stand_in
    stand_in.close()
    assert stand_in.breaches == []


@pytest.fixture
def bare_clone(github, tmp_path):
    git(tmp_path, "clone", "--quiet", github.bare, "checkout")
    return Clone(tmp_path / "checkout")


@pytest.fixture
def clone(bare_clone):
    """A repository that is the fixture of the one pack in it."""
    bare_clone.fixture = bare_clone.push({"solution.py": FIXTURE, "README.md": "A shop.\n"})
    bare_clone.pin(bare_clone.fixture)
    return bare_clone


@pytest.fixture
def workflow(assay, github, bare_clone, models, tmp_path, monkeypatch):
    """`workflow(event)` is one run of `assay github`, on a machine with an empty database."""
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event.json"))
    monkeypatch.setenv("GITHUB_REPOSITORY", REPOSITORY)
    monkeypatch.setenv("GITHUB_WORKSPACE", str(bare_clone.folder))
    monkeypatch.setenv("ASSAY_SECRET", SECRET)

    def run(event, status=0):
        name, payload = event
        (tmp_path / "event.json").write_text(json.dumps(payload))
        monkeypatch.setenv("GITHUB_EVENT_NAME", name)
        forget_everything()
        ran = assay("github", "--json")
        assert ran.status == status, ran.err
        return ran

    return run


def forget_everything():
    call_command("flush", interactive=False, verbosity=0, inhibit_post_migrate=True)


def labels(board, mark="✅"):
    return re.findall(rf"\*\*Attempt (\w)\*\* \| {mark}", board)


@pytest.fixture
def board(clone, github, workflow):
    """A board that waits for a choice, and the reply that chooses its passing attempt."""
    workflow(github.label(MODELS))
    (text,) = github.said("## Blind board")
    return Waiting(text, labels(text)[0], labels(text, "❌")[0])


@dataclass
class Waiting:
    text: str
    passing: str
    failing: str

    @property
    def choice(self):
        return f"/assay choose {self.passing}"

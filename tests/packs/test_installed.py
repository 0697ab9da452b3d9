"""Slow proofs: the sandbox from an installed wheel, and other people's projects as packs."""

import os
import shutil
import site
import subprocess
import sys
import tarfile

import pytest

from packs.loader import load_pack
from packs.tree import read_tree
from tests.environment import ROOT
from tests.packs.making import commit

pytestmark = pytest.mark.slow

PROBE = """
import os, pathlib, sys
import packs
from packs.hidden_checks import run_command
from packs.pack import builtin_folder
from packs.loader import load_pack
from packs.sandbox import choose_sandbox
from packs.validation import validate

installed = pathlib.Path(packs.__file__).parent
assert installed.is_relative_to(sys.prefix), installed
pack, sandbox = load_pack(builtin_folder("split-the-bill")), choose_sandbox()
assert validate(pack, sandbox).reference_passes

def can_read(path):
    assert path.read_bytes()
    return run_command(pack, pathlib.Path("work"), f"cat {path}", sandbox).status == 0

assert can_read(installed.parent / "neighbour.txt")
for name in ("check.py", "cases.py", "reference/solution.py"):
    assert not can_read(installed / "builtin/split-the-bill" / name)
assert not can_read(installed.parent / "assay_site/settings.py")
assert not can_read(pathlib.Path(os.environ["ASSAY_HOME"], "keys.local"))
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """Assay installed from a wheel. Its dependencies are borrowed from this environment."""
    folder = tmp_path_factory.mktemp("wheel") / "venv"
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/pip", "install", "--no-deps", ROOT)
    (libraries,) = folder.glob("lib/*/site-packages")
    (libraries / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    (libraries / "neighbour.txt").write_text("part of the runtime")
    return folder


def test_an_installed_assay_and_its_home_are_unreadable(venv, each_sandbox, own_home, tmp_path):
    (own_home / "keys.local").write_text("OPENAI_API_KEY=secret")
    (tmp_path / "work").mkdir()
    env = os.environ | {"ASSAY_SANDBOX": each_sandbox.name}
    run(venv / "bin/python", "-c", PROBE, cwd=tmp_path, env=env)


def history_of(archives, repo):
    """A repository with one commit for each release."""
    for archive in archives:
        with tarfile.open(archive) as release:
            release.extractall(archive.with_suffix(".d"), filter="data")
        (folder,) = archive.with_suffix(".d").iterdir()
        commit(repo, read_tree(folder))
    return repo


def assert_sound(assay, repo, folder, failing):
    assert assay("init", folder, "--repo", repo, "--from-commit", "HEAD").status == 0
    assert load_pack(folder).setup
    ran = assay("validate", folder, "--json")
    assert (ran.status, ran.json["reference_passes"]) == (0, True), ran.out
    assert [finding["tone"] for finding in ran.json["findings"]] == ["good", "good"]
    assert failing in ran.json["findings"][0]["details"][0]


def test_a_security_fix_in_jinja_becomes_a_sound_pack(assay, venv, isolating, own_home, tmp_path):
    for version in ("3.1.5", "3.1.6"):
        download = ["download", "--no-deps", "--no-binary", "jinja2", f"jinja2=={version}"]
        run(venv / "bin/pip", *download, cwd=tmp_path)
    repo = history_of(sorted(tmp_path.glob("*.tar.gz")), tmp_path / "repo")
    assert_sound(assay, repo, tmp_path / "jinja", "test_attr_filter")


@pytest.mark.skipif(not shutil.which("npm"), reason="needs Node and npm")
def test_a_security_fix_in_minimist_becomes_a_sound_pack(assay, isolating, own_home, tmp_path):
    run("npm", "pack", "minimist@1.2.5", "minimist@1.2.6", cwd=tmp_path)
    repo = history_of(sorted(tmp_path.glob("*.tgz")), tmp_path / "repo")
    assert_sound(assay, repo, tmp_path / "minimist", "proto pollution")

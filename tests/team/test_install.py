"""Assay as users install it, run from another folder."""

import re
import subprocess
import sys

import pytest

from packs.loader import load_pack
from packs.pack import builtin_folder, builtin_names
from tests.environment import ROOT
from tests.processes import Visitor, printed_link

pytestmark = pytest.mark.slow


def pip(venv, *arguments):
    subprocess.run([venv / "bin/pip", "--quiet", *arguments], check=True)


def test_the_wheel_and_a_git_install_each_serve_the_demo(new_site, tmp_path):
    venv = tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    pip(venv, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("assay-*.whl")
    # Without the test extra, so that an import of something undeclared fails here.
    pip(venv, "install", "--no-compile", "--constraint", ROOT / "requirements.lock", wheel)
    assert_serves_the_demo(new_site(migrated=False), venv)
    pip(venv, "uninstall", "--yes", "assay")
    pip(venv, "install", "--no-deps", f"git+{ROOT.as_uri()}")
    assert_serves_the_demo(new_site(migrated=False), venv)


def assert_serves_the_demo(site, venv):
    site.command = [venv / "bin/assay"]
    server = site.serve(command="demo")
    visitor = Visitor(site.url)
    home = visitor.sign_in(printed_link(server)).text
    assert "Attempt A" in server.log.read_text()
    sections = set(re.findall(r'href="(/[a-z]+/)"', home))
    pages = [visitor.get(section).raise_for_status().text for section in sections]
    assets = set(re.findall(r'"(/static/[^"]+)"', "".join([home, *pages])))
    assert {"/static/site/base.css", "/static/plotly/plotly.min.js"} <= assets
    for asset in assets:
        visitor.get(asset).raise_for_status()
    hashes = {load_pack(builtin_folder(name)).hash for name in builtin_names()}
    assert {row[0] for row in site.query("SELECT hash FROM packs_packversion")} == hashes
    site.stop()

import json
import textwrap

import pytest

from packs.loader import load_pack
from packs.sandbox import NoSandbox, sandbox_named
from packs.store import store
from rounds.harnesses.agents.files import own_folder
from rounds.start import start_round
from tests.rounds.packs import RIGHT, write_pack

OPENING = f"""
import json, os, sys, time, urllib.error, urllib.request
from pathlib import Path

def post(path="/v1/chat/completions", **fields):
    body = {{"model": sys.argv[1], "messages": [{{"role": "user", "content": sys.argv[2]}}]}}
    request = urllib.request.Request(os.environ["URL"] + path, json.dumps(body | fields).encode())
    try:
        return urllib.request.urlopen(request)
    except urllib.error.HTTPError as error:
        return error

def solve():
    Path("solution.py").write_text({RIGHT!r})
"""


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    try:
        sandbox_named("bubblewrap")
    except NoSandbox as error:
        pytest.skip(str(error))
    monkeypatch.setenv("ASSAY_HOME", str(tmp_path / "home"))
    own_folder().mkdir(parents=True)


@pytest.fixture
def define():
    """`define(code)` makes the agent `pocket`, a script that has `post` and `solve`."""

    def define(code, settings=""):
        (own_folder() / "pocket.py").write_text(OPENING + textwrap.dedent(code))
        command = json.dumps(["python3", "./pocket.py", "{model}", "{brief}"])
        text = f'command = {command}\n{settings}\n[env]\nURL = "{{url}}"\n'
        (own_folder() / "pocket.toml").write_text(text)

    return define


@pytest.fixture
def attempt(db, tmp_path, models, run_jobs):
    """`attempt(system, **pack's settings)` is one attempt that has ended."""

    def attempt(system="pocket+openai:chatterbox", **settings):
        version = store(load_pack(write_pack(tmp_path / "doubling", **settings)))
        round_ = start_round(version, system, 1)
        run_jobs()
        return round_.attempts.get()

    return attempt

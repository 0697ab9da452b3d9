import pytest

from packs.loader import load_pack
from packs.store import store
from rounds.providers.scripted import writes
from rounds.start import start_round
from tests.rounds.packs import RIGHT, WRONG, write_pack


@pytest.fixture
def folder(tmp_path):
    return write_pack(tmp_path / "doubling")


@pytest.fixture
def version(db, folder):
    return store(load_pack(folder))


@pytest.fixture
def models(endpoint):
    endpoint.models |= {
        "aardvark": writes({"solution.py": RIGHT}, cost=0.0125),
        "bumblebee": writes({"solution.py": WRONG}),
        "chatterbox": lambda asked: "I would double it.",
    }
    return endpoint.models


@pytest.fixture
def play(version, models, run_jobs):
    """`play("aardvark", "bumblebee")` is a round whose attempts have ended; with `n`, a repeat."""

    def play(*names, n=None, version=version, **options):
        named = [f"openai:{name}" for name in names]
        round_ = start_round(version, named, n, **options)
        run_jobs()
        round_.refresh_from_db()
        return round_

    return play

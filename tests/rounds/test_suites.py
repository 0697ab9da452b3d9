"""`assay eval` on a folder of code packs."""

import pytest

from packs.loader import load_pack
from packs.store import store
from rounds.models import Attempt, Run
from tests.rounds.packs import RIGHT, write_pack

BOTH = ("--models", "openai:aardvark,openai:bumblebee")


@pytest.fixture
def suite(tmp_path, models):
    for name in "abc":
        write_pack(tmp_path / "shop" / name)
    return tmp_path / "shop"


def test_one_cap_holds_and_only_what_is_new_is_attempted(assay, suite, viewer):
    ran = assay("eval", suite, *BOTH, "--max-cost", "0.001", "--json")
    assert (ran.status, ran.json["capped"], Attempt.objects.count()) == (1, True, 2)
    url = Run.objects.get().get_absolute_url()
    assert "budget cap" in viewer.get(url).text
    again = assay("eval", suite, *BOTH, "--json")
    assert (again.status, again.json["run"], Attempt.objects.count()) == (0, ran.json["run"], 6)
    scores = [(each["score"]["value"], each["score"]["n"]) for each in again.json["systems"]]
    assert scores == [(1, 3), (0, 3)]
    page = viewer.get(url).text
    assert "shop is at version" in page
    assert "not complete" not in page
    later = assay("eval", suite, "--models", "openai:bumblebee,openai:chatterbox")
    assert Attempt.objects.count() == 9
    assert "Every system that tried failed a, b, c." in later.out


def test_an_attempt_that_met_an_error_is_made_again(assay, suite, models):
    right = models.pop("aardvark")
    ran = assay("eval", suite / "a", *BOTH, "--fresh", "--json")
    assert (ran.status, ran.json["complete"]) == (1, False)
    models["aardvark"] = right
    assert assay("eval", "--resume", ran.json["run"]).status == 0
    assert Attempt.objects.judged().count() == Attempt.objects.count() == 2


def test_a_flagged_pack_stays_out_until_it_is_accepted(assay, suite):
    files = {
        "reference/solution.py": RIGHT.replace("2", "2 + 0"),
        "brief.md": "Return `n * 2 + 0`.",
    }
    manifest = write_pack(suite / "a", files=files) / "pack.toml"
    manifest.write_text(f'{manifest.read_text()}[history]\ndate = "2024-05-06"\n')
    assert assay("eval", suite / "a", *BOTH).status == 2
    assert "the brief is flagged: a." in assay("eval", suite, *BOTH).out
    assert not store(load_pack(suite / "a")).rounds.exists()
    manifest.write_text(f"{manifest.read_text()}accepted = true\n")
    assert "a 2024-05-06" in assay("eval", suite, *BOTH).out
    assert Attempt.objects.count() == 6


def test_a_race_stops_paying_for_a_model_that_is_clearly_worse(assay, suite):
    ran = assay("eval", suite, *BOTH, "--race", "--n", "4", "--json")
    steps, rival = ran.json["suite"]["dropped"]["openai:bumblebee"]
    assert (ran.status, rival, steps) == (0, "openai:aardvark", 8)
    assert Attempt.objects.count() == 24 - ran.json["suite"]["saved"] == 12 + steps

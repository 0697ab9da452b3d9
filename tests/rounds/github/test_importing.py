"""`assay import` of a scoreboard file, and what the site then shows."""

import copy
import json

import pytest
from bs4 import BeautifulSoup
from django.urls import reverse

from packs.models import PackVersion
from rounds.models import Exposure, Round
from tests.rounds.github.conftest import forget_everything

pytestmark = pytest.mark.slow


@pytest.fixture
def file(github, workflow, board, tmp_path):
    workflow(github.reply(board.choice))
    forget_everything()
    (path := tmp_path / "scores").write_bytes(github.scoreboard())
    return path


def test_a_round_counts_once_however_the_file_is_saved_or_named(assay, file):
    assert assay("import", file, "--dry-run", "--json").json["rounds"] == 1
    assert not Round.objects.exists()
    assert assay("import", file, "--json").json == {"rounds": 1, "already_here": 0, "spent": 1}
    data = json.loads(file.read_text())
    for encoding in ("utf-8-sig", "utf-16"):
        file.write_text(json.dumps(data, indent=2, sort_keys=True), encoding, newline="\r\n")
        again = assay("import", "any-study", file, "--json").json
        assert again == {"rounds": 0, "already_here": 1, "spent": 0}
    (scoreboard,) = assay("scoreboard", "--json").json["scoreboards"]
    right, wrong = scoreboard["models"]
    assert (right["n"], right["chosen"], right["cost_per_pass"]) == (1, 1, 0.025)
    assert wrong["failing_cases"] == [{"case": "Twice 3", "times": 1, "problem": "gave 9"}]
    assert Round.objects.get().revealed_by == "wendy"


def test_every_link_works_on_a_site_that_lacks_the_pack(assay, file, admin):
    assay("import", file)
    round_ = Round.objects.get()
    page = admin.get(round_.get_absolute_url()).text
    assert "It was imported" in page
    assert "openai:aardvark" in page
    starts = [round_.get_absolute_url(), round_.attempts.first().get_absolute_url(), "/"]
    starts += map(reverse, ("rounds:list", "rounds:scoreboard", "packs:list", "site:log"))
    pages = (BeautifulSoup(admin.get(path).text, "html.parser") for path in starts)
    links = {a["href"] for page in pages for a in page.select("a[href^='/']")}
    assert [link for link in links if admin.get(link).status_code >= 400] == []
    assert "imported without its code" in assay("apply", round_.pk).err


def test_reusing_a_spent_pack_warns_everywhere(assay, file, clone, maintainer):
    assay("import", file)
    ran = assay("run", clone.folder / "packs/doubling", "--models", "openai:aardvark", "--json")
    assert "This pack version is spent" in ran.err
    assert ran.json["spent"] is True
    assert ran.json["attempts"][0]["outcome"] == "pass"
    version = PackVersion.objects.get()
    paths = [reverse("rounds:round", args=[ran.json["round"]]), version.get_absolute_url()]
    for path in [*paths, reverse("rounds:new"), reverse("rounds:scoreboard")]:
        assert "is spent." in maintainer.get(path).text, path
    first = Round.objects.revealed().get()
    assert "is spent." not in maintainer.get(first.get_absolute_url()).text


def test_a_damaged_file_is_refused_whole_with_its_cause(assay, file):
    good = json.loads(file.read_text())

    def refusal(text):
        file.write_text(text)
        ran = assay("import", file)
        assert (ran.status, Round.objects.count(), Exposure.objects.count()) == (2, 0, 0)
        return ran.err

    def with_second_round(attempt=(), **changes):
        second = copy.deepcopy(good["rounds"][0]) | {"id": "1" * 32} | changes
        for entry in second["attempts"] or ():
            entry.update(attempt)
        return json.dumps(good | {"rounds": [*good["rounds"], second]})

    assert "not valid JSON" in refusal(json.dumps(good)[:-40])
    assert "newer Assay" in refusal(json.dumps(good | {"assay_scoreboard": 2}))
    assert "has no 'rounds'" in refusal('{"assay_scoreboard": 1, "spent": []}')
    for changes, cause in (
        ({"attempt": {"outcome": "fail"}}, "did not pass"),
        ({"attempt": {"outcome": "great"}}, "outcome"),
        ({"attempt": {"cost": float("nan")}}, "cost"),
        ({"attempt": {"turns": -1}}, "turns"),
        ({"attempt": {"label": "A"}}, "share a label"),
        ({"attempt": {"model": ["x"]}}, "model"),
        ({"url": "javascript:alert(1)"}, "web address"),
        ({"created": "2026-01-01"}, "time zone"),
        ({"status": "ready"}, "status"),
        ({"attempts": None}, "cannot be read"),
    ):
        message = refusal(with_second_round(**changes))
        assert "round 2" in message
        assert cause in message


def test_a_released_files_cut_off_pass_is_in_no_rate(assay, file):
    data = json.loads(file.read_text())
    for attempt in data["rounds"][0]["attempts"]:
        assert attempt.pop("served_by") == attempt["model"].removeprefix("openai:")
        if attempt["outcome"] == "pass":
            attempt["stop"] = "provider"
    file.write_text(json.dumps(data))
    assay("import", file)
    (scoreboard,) = assay("scoreboard", "--json").json["scoreboards"]
    counts = {
        row["model"]: (row["passed"], row["n"], row["chosen"]) for row in scoreboard["models"]
    }
    assert counts == {"openai:aardvark": (0, 0, 1), "openai:bumblebee": (0, 1, 0)}

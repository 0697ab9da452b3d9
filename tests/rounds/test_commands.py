import subprocess
import threading

import pytest
from django.urls import reverse

from rounds.models import Round
from rounds.providers.scripted import Say, call, turns
from tests.rounds.packs import FIXTURE, RIGHT, write_pack

BOTH = "openai:aardvark,openai:bumblebee"


def git(repo, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@localhost"]
    command = ["git", "-C", repo, *identity, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def test_run_is_blind_and_choose_reveals(assay, folder, models):
    ran = assay("run", folder, "--models", BOTH, "--json")
    labels = {attempt["outcome"]: attempt["label"] for attempt in ran.json["attempts"]}
    assert "aardvark" not in ran.out + ran.err and "cost" not in ran.out
    assert assay("choose", ran.json["round"], labels["fail"]).status == 2
    chose = assay("choose", ran.json["round"][:8], labels["pass"], "--json").json
    costs = {attempt["model"]: attempt["cost"] for attempt in chose["attempts"]}
    assert costs == {"openai:aardvark": 0.025, "openai:bumblebee": None}
    assert assay("choose", ran.json["round"], "none").status == 2


def test_the_terminal_shows_the_board_then_the_receipts(assay, folder, models):
    board = assay("run", folder, "--models", "openai:aardvark,", "openai:bumblebee").out
    assert "Twice 3" in board and "✗ 9" in board and "Twice 2" not in board
    receipts = assay("abandon", Round.objects.get().short_id).out
    assert "openai:aardvark" in receipts and "Cost: $0.025." in receipts
    assert "openai:bumblebee" in receipts and "Cost: unknown." in receipts


def test_attempts_run_in_parallel(assay, folder, models):
    everyone = threading.Barrier(3)
    models["m"] = lambda asked: f"Number {everyone.wait(timeout=60)}"
    attempts = assay("run", folder, "--models", "openai:m," * 3, "--json").json["attempts"]
    assert [attempt["outcome"] for attempt in attempts] == ["no_artefact"] * 3


@pytest.mark.slow
def test_repeat_gives_rates_and_feeds_the_scoreboard(assay, folder, models):
    ran = assay("repeat", folder, "--models", BOTH, "--n", 2, "--max-tokens", 900, "--json")
    assert ran.json["url"].endswith(reverse("rounds:round", args=[ran.json["round"]]))
    promised = {
        "model",
        "outcome",
        "stop",
        "completion_tokens",
        "reasoning_tokens",
        "cost",
        "seconds",
    }
    assert ran.status == 0
    assert [promised <= set(attempt) for attempt in ran.json["attempts"]] == [True] * 4
    assert "900 output tokens (set by --max-tokens)" in ran.json["policy"]
    best, worst = ran.json["models"]
    assert (best["passed"], best["n"], worst["passed"]) == (2, 2, 0)
    assert "cannot_check" in best["pass_at_k"]
    assert assay("scoreboard", "doubling", "--json").json["scoreboards"][0]["models"] == [
        best,
        worst,
    ]
    assert "2× Twice 3: gave 9" in assay("scoreboard", folder).out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "split-the-bill"], "no key is set"),
        (["run", "split-the-bill", "--models", "simulated:hasty", "--max-tokens", 0], "from 1"),
        (["repeat", "split-the-bill", "--models", "simulated:hasty", "--n", 0], "from 1"),
        (["repeat", "split-the-bill", "--k", 0], "from 1"),
        (["choose", "feedface", "A"], "no round"),
        (["apply", "what?"], "no round"),
        (["scoreboard", "nothing"], "no pack"),
    ],
)
def test_bad_input_exits_2_with_its_cause(assay, arguments, cause):
    ran = assay(*arguments)
    assert ran.status == 2
    assert cause in ran.err


def test_apply_puts_the_choice_on_a_branch_and_leaves_the_checkout_alone(assay, models, tmp_path):
    repo = tmp_path / "repo"
    (repo / "lib").mkdir(parents=True)
    (repo / "lib/solution.py").write_text(FIXTURE)
    (repo / "lib/old.txt").write_text("old\n")
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        git(repo, *arguments)
    (repo / "lib/old.txt").write_text("unsaved work\n")
    folder = write_pack(tmp_path / "pack", tools=["edit"], files={"fixture/old.txt": "old\n"})
    edits = [
        call("write_file", path="solution.py", content=RIGHT),
        call("write_file", path="docs/new file.md", content="New \r\n"),
        call("delete_file", path="old.txt"),
    ]
    models["m"] = turns(Say(calls=edits), "Done.")
    round_id = assay("run", folder, "--models", "openai:m", "--json").json["round"]
    assert "no chosen attempt" in assay("apply", round_id, "--repo", repo / "lib").err
    assay("choose", round_id, "A")
    assert "do not fit" in assay("apply", round_id, "--repo", repo).err

    applied = assay("apply", round_id, "--repo", repo / "lib", "--json").json
    changed = git(repo, "diff", "--name-status", "HEAD", applied["branch"])
    assert changed == "A\tlib/docs/new file.md\nD\tlib/old.txt\nM\tlib/solution.py\n"
    assert git(repo, "status", "--short") == " M lib/old.txt\n"
    assert assay("apply", round_id, "--repo", repo / "lib", "--json").json == applied
    current = git(repo, "branch", "--show-current").strip()
    assert "other work" in assay("apply", round_id, "--repo", repo / "lib", "--branch", current).err

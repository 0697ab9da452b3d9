"""Released exports, frozen files and GitHub state open whole in an empty site."""

import csv
import io
import json

import pytest

from calibration.models import Monitor
from rating.models import Rater, Study
from tests.documentation import judging
from tests.release.conftest import FORMAT_1
from tests.rounds.conftest import models  # noqa: F401
from tests.rounds.github.conftest import bare_clone, github, workflow  # noqa: F401
from tests.rounds.github.stand_in import git


def rows(text, columns=None):
    """An export's cells, but for the study's description, which later releases add to."""
    table = list(csv.DictReader(io.StringIO(text.lstrip("\ufeff"), newline="")))
    columns = columns or [name for name in table[0] if not name.startswith("assay_")]
    return columns, sorted([row[name] for name in columns] for row in table if row["item"])


@pytest.mark.parametrize("form", ["csv", "jsonl", "json"])
@pytest.mark.parametrize("name", ["answers", "tickets"])
def test_an_export_imports_whole(assay, files, name, form):
    assert assay("import", name, files / f"{name}-export.{form}").status == 0
    columns, released = rows((files / f"{name}-export.csv").read_text())
    assert rows(assay("export", name).out, columns)[1] == released != []


def test_an_export_keeps_rubrics_gold_and_settlements(assay, files):
    assay("import", "tickets", files / "tickets-export.csv")
    study = Study.objects.get()
    topic = study.rubric.criteria.get()
    assert [r.guidelines for r in study.rubrics.order_by("version")][-2:] == [
        "Pick one.",
        "Pick the main topic.",
    ]
    assert topic.label(study.items.get(key="t0").gold["topic"]) == "Billing"
    settled = topic.ratings.get(rater__kind=Rater.Kind.OWNER)
    assert (settled.item.key, topic.label(settled.value)) == ("t1", "Tech")


def test_an_exported_judge_is_not_paid_for_again(assay, files, endpoint):
    assay("import", "answers", files / "answers-export.jsonl")
    ran = assay("run-judge", "answers", "--model", "openai:kind", "--repeats", 2, "--json")
    assert ran.json["complete"] and not endpoint.requests


def test_a_frozen_gate_is_applied_with_its_own_judge(assay, files, endpoint, monkeypatch):
    monkeypatch.chdir(files)
    endpoint.models["kind"] = judging(lambda shown: 5)
    frozen = json.loads((files / "assay-frozen/gates/sums.json").read_text())
    ran = assay("score", "sums", "--docs", "docs", "--gate", "--json").json
    assert ran["gate"]["publish"] == frozen["gate"]["publish"]
    assert ran["judge"]["identity"] == frozen["judge"]["identity"]
    assert "edited" not in ran["gate"]["sentence"]


def test_a_frozen_monitor_keeps_its_runs_and_its_open_alert(assay, files):
    ran = assay("drift-check", "--frozen", files / "assay-frozen", "--json")
    assert ran.status == 1
    assert [(a["metric"], a["run"]) for a in ran.json["alerts"]] == [("quality", "2026-03-09")]
    assert Monitor.objects.get().runs.count() == 10


def test_a_waiting_board_is_decided_and_joins_the_scoreboard(
    assay,
    github,  # noqa: F811
    bare_clone,  # noqa: F811
    workflow,  # noqa: F811
    tmp_path,
):
    state = json.loads((FORMAT_1 / "github-comments.json").read_text())
    github.git("fetch", "--quiet", FORMAT_1 / "github.bundle", "refs/heads/*:refs/heads/*")
    git(bare_clone.folder, "pull", "--quiet", "origin", "main")
    for comment in state["comments"]:
        github.add_comment(comment["issue"], comment["user"]["login"], comment["body"])

    workflow(github.reply(f"/assay choose {state['passing']}", issue=8))
    assert len(github.pulls) == 1
    (file := tmp_path / "scoreboard.json").write_bytes(github.scoreboard())
    assert assay("import", file).status == 0
    (scoreboard,) = assay("scoreboard", "--json").json["scoreboards"]
    counts = {(row["model"], row["passed"], row["n"]) for row in scoreboard["models"]}
    assert counts == {("openai:aardvark", 2, 2), ("openai:bumblebee", 0, 2)}

import json
import random
import re
from collections import Counter

import numpy as np
import pytest

from assay_site import jobs
from rating import holdout
from rating.judges.identity import Judge, judge_behind
from rating.judges.runs import start_run
from rating.models import Item, Look, Rater, Rating, Study
from tests.calibration.tuner.conftest import FLAW, TEMPLATE, audits, flawed_judge, reply, run
from tests.rating.studies import make_study, rate


@pytest.mark.slow
def test_a_harsh_judge_is_mended_with_no_call_and_is_a_judge_like_any_other(
    assay, scores, tmp_path
):
    ran = assay("tune-judge", "answers", "--json", "--export", tmp_path / "judge.json")
    found = ran.json
    assert (ran.status, found["adopted"], found["method"], found["calls"]) == (0, True, "panel", 0)
    assert found["before"]["value"] < 0.45 < 0.75 < found["after"]["value"]
    assert (found["gain"]["low"] > 0, found["after"]["n"]) == (True, 150)
    rows = audits(scores)
    row = rows[found["version"]]
    assert (row["kappa"], row["held_out"]["look"], Look.objects.count()) == (found["after"], 1, 1)
    ours, alone = (
        r["corrected"][0]["corrected"]
        for r in (row, rows["hard"] if "hard" in rows else rows["harsh"])
    )
    assert ours["n"] == 300
    assert ours["high"] - ours["low"] < alone["high"] - alone["low"]

    fit = json.loads((tmp_path / "judge.json").read_text())["criteria"]["quality"]
    said = dict(Rating.objects.filter(item__key="item-399").values_list("rater__identity", "value"))
    theirs = Rating.objects.filter(item__key="item-399", rater__identity="")
    values = np.array([theirs.get(rater__name=member["name"]).value for member in fit["members"]])
    by_hand = fit["intercept"] + fit["weights"] @ (values - fit["centres"])
    assert said[row["identity"]] == pytest.approx(np.clip(by_hand, *fit["levels"]), abs=1e-4)

    (tmp_path / "all.csv").write_text(assay("export", "answers").out)
    assert assay("import", "copy", tmp_path / "all.csv").status == 0
    again = audits(Study.objects.get(name="copy"))[found["version"]]
    assert (again["kappa"], again["held_out"]["look"]) == (row["kappa"], 1)


def test_no_gain_changes_nothing(assay):
    chance, study = random.Random(1), make_study(items=200)
    for name, kind in (("ann", "human"), ("coin", "judge"), ("die", "judge")):
        rate(study, name, [chance.randint(1, 5) for _ in range(200)], kind=kind)
    ran = assay("tune-judge", "answers")
    assert (ran.status, Rater.objects.count(), Rating.objects.count()) == (0, 3, 600)
    assert ran.out.startswith("No gain")


def test_a_judge_on_a_scale_of_its_own_gets_a_cut_off(assay):
    study = make_study(items=120, criteria={"correct": "binary"})
    rate(study, "ann", [int(n % 10 > 6) for n in range(120)])
    rate(study, "marker", [n % 10 for n in range(120)], kind="judge")
    found = assay("tune-judge", "answers", "--json").json
    assert (found["method"], found["adopted"], found["after"]["value"]) == ("new cut-off", True, 1)


@pytest.mark.parametrize("kind", ["pair", "categories"])
@pytest.mark.slow
def test_a_panel_outvotes_its_members(assay, kind):
    chance, study = random.Random(2), make_study(items=500, criteria={"which": kind})
    truth = [chance.choice([1, 2]) for _ in range(500)]
    rate(study, "ann", truth)
    for name in "abcde":
        rate(study, name, [t if chance.random() < 0.8 else 3 - t for t in truth], kind="judge")
    found = assay("tune-judge", "answers", "--json").json
    assert (found["method"], found["adopted"]) == ("panel", True)
    assert audits(study)[found["version"]]["kappa"] == found["after"]


def test_too_few_labels_say_how_many_more(assay):
    study = make_study(items=40)
    for name, kind in (("ann", "human"), ("gpt", "judge")):
        rate(study, name, [n % 5 + 1 for n in range(40)], kind=kind)
    ran = assay("tune-judge", "answers", "--json")
    assert (ran.status, ran.json["more"]) == (1, 20)
    assert "about 20 more items" in ran.json["gain"]["cannot_check"]
    assert assay("tune-judge", "answers", "--criterion", "nope").status == 2


@pytest.mark.slow
def test_a_rescaled_judge_rates_new_items_and_monitors_occasions(assay, endpoint, background_jobs):
    study = make_study(items=80)
    rate(study, "ann", [n % 3 + 3 for n in range(80)])
    endpoint.models["judge"] = lambda asked: str(int(re.search(r"(\d+)", asked.text)[1]) % 3 + 1)
    run(study, "Rate {{text}}")
    found = assay("tune-judge", "answers", "--json").json
    assert (found["version"], found["after"]["value"]) == ("grader v2 (rescaled)", 1)
    assert found["costs"]["cheapest"] == "grader v2 (rescaled)"
    new = Item.objects.create(study=study, key="new", text="Answer 101.")
    flags = ("--judge", "grader v2", "--repeats", 1, "--no-probes")
    assert assay("run-judge", "answers", *flags).status == 0
    judge = judge_behind(rater := Rater.objects.get(version=2))
    jobs.finish(lambda: start_run(study, judge, repeats=1, items=[new.pk], run="monday"))
    assert dict(new.ratings.filter(rater=rater).values_list("run", "value")) == {"": 5, "monday": 5}
    assert len(endpoint.requests) == 82


@pytest.mark.slow
def test_the_search_finds_a_planted_flaw_and_resumes_without_paying_twice(assay, replies, endpoint):
    def rewriter(asked):
        mended = TEMPLATE.replace(FLAW, "Only the facts count.")
        return f"```\n{mended if 'Length is no merit' in asked.text else TEMPLATE}\n```"

    Rating.objects.update(comment="Length is no merit.")
    endpoint.models |= {"judge": flawed_judge, "rewriter": rewriter}
    run(replies, TEMPLATE)
    command = ("tune-judge", "answers", "--model", "openai:rewriter", "--json")
    capped = assay(*command, "--max-tokens", 4500)
    assert (capped.status, capped.json["capped"], Look.objects.count()) == (1, True, 0)
    found = assay(*command).json
    assert (found["method"], found["after"]["value"], found["version"]) == (
        "rewritten",
        1,
        "grader v2 (own prompt)",
    )
    assert found["before"]["value"] < 0.3
    assert FLAW not in Judge(**Rater.objects.get(version=2).settings).template
    assert max(Counter(asked.text for asked in endpoint.requests).values()) == 1
    held = [reply(int(name.rpartition("-")[2])) for name in holdout.stored_split(replies).test]
    taught = [asked.text for asked in endpoint.requests if "People's verdict" in asked.text]
    assert taught
    assert not [
        text for text in held for words in taught if text in words.partition("<reply>Reply")[0]
    ]
    assert audits(replies)["grader v2 (own prompt)"]["verdict"] == "PASS"

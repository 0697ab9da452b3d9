"""One answer from a file, a study, the API, the library and the report."""

import json
from pathlib import Path

import numpy as np
import pytest

from assay.comparison import compare, read_file
from assay_site.models import ApiToken
from rating import results as stored_results
from rating.models import Study
from tests.calibration.systems.conftest import SKILLS, results, tab, write
from tests.portal.api.conftest import COMPARISON, RESULTS, Api

DATA = Path(__file__).parents[3].parent / "shared" / "data"
FIGURES = ("sentence", "findings", "systems", "differences", "ok", "gate", "broke", "fixed")
RNG = np.random.default_rng(4)
CELLS = [(n, system, skill) for n in range(24) for system, skill in SKILLS.items()]


def row(n, system, **more):
    return {"item": f"q{n}", "system": system, **more}


def scores(skill):
    return int(1 + RNG.binomial(4, skill))


CASES = {
    "passes": results(),
    "gaps": [r | {"resolved": ""} if at % 17 == 0 else r for at, r in enumerate(results())],
    "groups": [r | {"group": f"repo{at // 12}"} for at, r in enumerate(results())],
    "plain": [row(n, s, value=round(RNG.normal(p, 0.3), 3), cost=p) for n, s, p in CELLS],
    "trials": [row(n, s, successes=int(RNG.binomial(3, p)), trials=3) for n, s, p in CELLS],
    "people": [
        row(n, s, rater=rater, rater_kind="human", value=scores(p))
        for n, s, p in CELLS
        for rater in ("ann", "bob")
    ],
    "judge": [row(n, s, rater="gpt-4", value=round(RNG.normal(p, 0.3), 3)) for n, s, p in CELLS],
    "votes": [
        {"prompt_id": n, "model_a": a, "model_b": b, "rater": "ann", "winner": winner}
        for n in range(30)
        for a, b in (("large", "medium"), ("small", "large"), ("medium", "small"))
        for winner in [RNG.choice([a, b, "tie", max(a, b, key=SKILLS.get)])]
    ],
}


def figures(answer):
    text = json.dumps({name: answer.get(name) for name in FIGURES})
    return json.loads(text, parse_float=lambda number: round(float(number), 9))


@pytest.mark.parametrize("case", CASES)
@pytest.mark.slow
def test_every_door_gives_the_same_figures(case, assay, viewer, tmp_path):
    path, api = write(tmp_path / "data.csv", CASES[case]), Api(ApiToken.issue("ci"), set())
    roles = ["--column", "system=item_system"] * (case in ("people", "judge"))
    roles += ["--checks", "tests"] * (case == "plain")
    assert assay("import", "s", path, *roles).status == 0
    for options in ({}, {"baseline": "medium", "margin": 0.1}):
        flags = [f"--{name}={value}" for name, value in options.items()]
        library = figures(compare(read_file(path), **options).as_json())
        assert len(library["systems"]) == 3
        assert figures(assay("compare", path, "--json", *flags).json) == library
        assert figures(assay("compare", "s", "--json", *flags).json) == library
        assert figures(api(COMPARISON, study="s", **options).json()) == library
        assert (
            tab(viewer, Study.objects.get(), **options).select_one(".answer").text.strip()
            == library["sentence"]
        )
    assert assay("report", "-o", tmp_path / "report.html").status == 0
    (reported,) = json.loads((tmp_path / "report.json").read_text())["studies"][0]["comparisons"]
    assert figures(reported) == figures(compare(read_file(path)).as_json())
    assert reported["sentence"] in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("case", ["passes", "gaps", "groups", "trials", "repeats"])
def test_results_sent_to_the_api_compare_as_their_file_does(case, db, tmp_path):
    names = {"resolved": "value", "successes": "value"}
    given = results() + results(seed=1) if case == "repeats" else CASES[case]
    rows = [{names.get(k, k): None if v == "" else v for k, v in each.items()} for each in given]
    api = Api(ApiToken.issue("ci"), set())
    assert api(RESULTS, {"results": rows}, study="s").status_code == 201
    assert api(RESULTS, {"results": rows}, study="s").json()["new_ratings"] == 0
    source = read_file(write(tmp_path / "data.csv", rows))
    sent = api(COMPARISON, study="s", baseline="large").json()
    assert figures(sent) == figures(compare(source, baseline="large").as_json())


@pytest.mark.skipif(not DATA.exists(), reason="needs ../shared/data")
def test_gpt_4_fails_on_single_votes_and_still_ranks_as_published(assay, viewer, monkeypatch):
    for name in ("votes.csv", "judges.csv"):
        assert assay("import", "llmfao", DATA / "llmfao" / name).status == 0
    answer = assay("compare", "llmfao", "--json").json
    assert figures(answer) == figures(compare(read_file(DATA / "llmfao/votes.csv")).as_json())
    judge = next(row for row in answer["judges"] if row["judge"] == "gpt-4")
    assert judge["correlation"]["value"] == pytest.approx(0.730918, abs=1e-6)
    assert (judge["verdict"], round(judge["kappa"]["value"], 1)) == ("FAIL", 0.2)
    monkeypatch.setattr(stored_results, "SMALL", 10**6)
    assert "0.73" in tab(viewer, Study.objects.get()).select_one("#judges").text

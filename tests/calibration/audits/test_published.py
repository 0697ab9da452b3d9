"""Public data goes through the real import and calibration, and gives its published figures."""

import csv

import numpy as np
import pytest

from assay import stats
from calibration.audits import slices, summary
from calibration.audits.study_data import Scope
from rating import arrays
from rating.models import Study
from tests.environment import shared_data


@pytest.fixture
def calibrated(assay):
    def run(name, *flags):
        folder = shared_data(name)
        imported = assay("import", name, folder / "ratings.csv", "--items", folder / "items.csv")
        assert imported.status == 0, imported.err
        # Only the values are published, so the intervals may be the quick analytic ones.
        return assay("calibrate", name, "--json", "--resamples", 0, *flags).json

    return run


def published(name):
    with (shared_data(name) / "published.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def keyed(result):
    return {(row["judge"], row["prompt"], row["criterion"]): row for row in result["judges"]}


def every_judge():
    whole = Scope(arrays.load(Study.objects.get()))
    return [judged for each in whole.data.criteria for judged in whole.judges(whole.sheet(each))]


def test_hanna(calibrated):
    result = calibrated("hanna", "--without", "human")
    rows, figures = keyed(result), published("hanna")
    assert (result["without"], result["items"], len(figures)) == (["Human"], 960, 24)
    assert [
        round(100 * abs(rows[figure["judge"], "1", figure["criterion"]]["kendall"]["value"]))
        for figure in figures
    ] == [int(figure["published_tau_x100"]) for figure in figures]
    assert sum(map(summary.strays, every_judge())) == 465


def test_pandalm(calibrated):
    rows = keyed(calibrated("pandalm"))
    small, gpt = (rows[judge, "", "preference"] for judge in ("pandalm-7b", "gpt-3.5-turbo"))
    assert round(100 * small["accuracy"]["value"], 2) == 66.77
    assert (round(100 * gpt["accuracy"]["value"], 2), gpt["unscored"]) == (71.56, 25)
    counts = np.array(gpt["confusion"]["counts"])
    blanks_where_people_said_tie = counts[0, -1]
    assert round(100 * (np.trace(counts) + blanks_where_people_said_tie) / 999, 2) == 71.07
    data = arrays.load(Study.objects.get())
    _, (first, second, third) = data.people_by_rater(data.criteria[0])
    pairs = [(first, second), (first, third), (second, third)]
    assert [round(stats.kappa(*pair).value, 2) for pair in pairs] == [0.85, 0.88, 0.86]


def test_llmbar(calibrated):
    result = calibrated("llmbar", "--detail", "--declare-slices")
    assert result["stamps"]["resampled"] == "items"
    found = {
        (group["name"], row["judge"], row["prompt"]): group
        for row in result["judges"]
        for group in row["detail"]["groups"]
    }
    figures = published("llmbar")
    assert len(figures) == len(found) == 60
    for figure in figures:
        group = found[figure["group"], figure["judge"], figure["prompt"]]
        for ours, theirs in (("accuracy_strict", "accuracy"), ("order_agreement", "agreement")):
            expected = float(figure[f"published_{theirs}"])
            assert 100 * group[ours]["value"] == pytest.approx(expected, abs=0.051), figure
            assert group[ours]["n"] == int(figure["n"])
    position = {
        row["label"]: finding["verdict"]
        for row in result["judges"]
        for finding in row["findings"]
        if finding["name"] == "position"
    }
    assert (position["GPT-4 (Vanilla)"], position["Falcon (Vanilla)"]) == ("PASS", "FAIL")


def test_docstrings(calibrated):
    only = ("--judge", "gpt-4-turbo", "--prompt", "zeroshot", "--criterion", "content_adequacy")
    result = calibrated("docstrings", "--detail", *only)
    (best,) = result["judges"]
    assert round(best["kappa"]["value"], 4) == 0.6335
    median = best["detail"]["against_median"]
    assert [round(median[name]["value"], 4) for name in ("spearman", "kendall")] == [0.6466, 0.5674]
    alphas = {people["criterion"]: people["alpha"]["value"] for people in result["humans"]}
    assert round(alphas["content_adequacy"], 4) == 0.6911
    figures = [figure for figure in published("docstrings") if figure["judge"] != "human"]
    assert len(figures) == 180
    gaps = {
        (judged.rater.name, judged.rater.prompt, judged.sheet.criterion.name, s["name"]): s["gap"]
        for judged in every_judge()
        for s in slices.by_system(judged)
    }
    for figure in figures:
        gap = gaps[figure["judge"], figure["prompt"], figure["criterion"], figure["system"]]
        assert gap["value"] == pytest.approx(float(figure["published"]), abs=0.0051), figure


def test_summeval(calibrated, assay):
    tests = {test["judge"]: test for test in calibrated("summeval")["alt_tests"]}
    assert {test["winning_rate"] for test in tests.values()} == {0}
    assert {judge: round(test["advantage"]["value"], 2) for judge, test in tests.items()} == {
        "gemini_flash": 0.46,
        "gemini_pro": 0.44,
        "gpt-4o": 0.48,
        "llama-31": 0.58,
        "gpt-4o-mini": 0.54,
        "mistral-v03": 0.62,
    }
    flags = ("--judge", "gpt-4o", "--criterion", "relevance", "--resamples", 0, "--detail")
    (row,) = assay("calibrate", "summeval", "--json", *flags).json["judges"]
    levels = row["detail"]["correlations"]["spearman"]
    found = (row["spearman"], levels["group"], levels["system"])
    assert [round(each["value"], 4) for each in found] == [0.4503, 0.4000, 0.8807]

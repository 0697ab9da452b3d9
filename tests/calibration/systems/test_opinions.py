import numpy as np
import pytest

from assay import stats
from assay.comparison.samples import stand_ins
from calibration.audits.verdicts import StudyAudit
from calibration.systems.stored import StudySystems
from rating.models import Study
from tests.calibration.systems.conftest import sampled, stored, tab


@pytest.fixture
def study(db):
    made = stored("s", *sampled())
    Study.objects.update(declared_random=True)
    made.touch()
    return made


def answer(study, **choice):
    return StudySystems(study, choice=choice, wait=True).answer().value


def test_peoples_sample_takes_out_a_gap_that_only_the_judge_sees(study):
    alone, corrected = answer(study, uncorrected=True), answer(study)
    assert (alone["leader"], alone["differences"][0]["settled"]) == ("flattering", True)
    assert not corrected["differences"][0]["settled"]
    assert (alone["opinion"]["corrected"], corrected["opinion"]["corrected"]) == (False, True)
    assert "a random sample of 120 of the 400 outputs" in corrected["opinion"]["sentence"]


def test_corrected_scores_are_those_of_the_audit_whose_verdict_stands_beside_them(study, viewer):
    (audit,) = StudyAudit(study, wait=True).calibration().value["judges"]
    found = answer(study)
    scores = {row["system"]: row["score"] for row in found["systems"]}
    assert scores == {row["system"]: row["corrected"] for row in audit["corrected"]}
    first, second = (row["score"]["value"] for row in found["systems"])
    assert found["differences"][0]["difference"]["value"] == pytest.approx(second - first)
    assert found["opinion"]["verdict"] == audit["verdict"]
    shown = tab(viewer, study)
    assert audit["sentence"] in shown.select_one(".reading").text
    assert {cell.text for cell in shown.select("#grid td")} == {"✓", "✕"}


def test_a_judge_is_found_by_its_name_and_version_alone(study):
    study.raters.filter(name="gpt").update(version=2, prompt="panel")
    assert answer(study, by="GPT v2", uncorrected=True)["opinion"]["by"] == "gpt v2 (panel)"


def test_a_sample_that_was_not_random_corrects_nothing(db):
    opinion = answer(stored("s", *sampled()))["opinion"]
    assert not opinion["corrected"]
    assert "uncorrected. People rated items that Assay did not draw" in opinion["sentence"]


def test_people_alone_are_weighted_by_their_chance_of_being_drawn(db):
    """Half of each system's outputs pass. For `lucky`, passes were four times as often drawn."""
    items, ratings = [], []
    for system, every in (("lucky", (8, 2)), ("other", (2, 2))):
        for n in range(400):
            key, step = f"{system}{n}", every[n % 2]
            items.append(
                {"item": key, "group": n, "system": system, "sampling_probability": 1 / step}
            )
            if n // 2 % step == 0:
                ratings.append({"item": key, "rater": "ann", "rater_kind": "human", "value": n % 2})
    found = answer(stored("s", ratings, items))
    assert [row["score"]["value"] for row in found["systems"]] == pytest.approx([0.5, 0.5])
    assert not found["differences"][0]["settled"]


@pytest.mark.parametrize("rated", [15, 60])
@pytest.mark.slow
def test_a_judges_bias_seldom_becomes_a_claim_between_equal_systems(rated):
    rng, size, claims, runs = np.random.default_rng(rated), 300, 0, 200
    for _ in range(runs):
        values, truth = [], rng.random(size) < 0.6
        for lenience in (0.3, 0.0):
            judge = (truth | (rng.random(size) < lenience)) * 1.0
            human = np.where(rng.permutation(size) < rated, truth, np.nan)
            found = stats.correction(human, judge, scale=(0, 1), resamples=0)
            guess, even = found.judge_weight * judge, np.ones(size)
            values += [*stand_ins(found.corrected, human, guess, even, np.arange(size), rng)]
        result = stats.compare_systems(np.repeat(["a", "b"], size), [*range(size)] * 2, values)
        claims += result.differences[0].settled
    assert claims / runs <= 0.05


def test_an_output_passes_only_if_it_passes_every_check(db):
    items = [{"item": f"{s}{n}", "group": n, "system": s} for s in "xy" for n in range(10)]
    ratings = [
        {
            "item": each["item"],
            "rater": check,
            "rater_kind": "check",
            "value": each["group"] != fails,
        }
        for each in items
        for check, fails in (("json", 0), ("length", 1))
    ]
    study = stored("s", ratings, items)
    assert answer(study)["systems"][0]["score"]["value"] == pytest.approx(0.8)
    assert answer(study, by="JSON")["systems"][0]["score"]["value"] == pytest.approx(0.9)
    assert "Choose from: checks, json, length" in answer(study, by="people")["error"]


def test_the_command_says_whose_opinion_it_is_and_gates(assay):
    stored("s", *sampled())
    ran = assay("compare", "s", "--by", "gpt", "--baseline", "flattering", "--gate")
    assert ran.status == 1
    assert "Ranked by the judge “gpt”, uncorrected." in ran.out
    assert "Ranked by people" in assay("compare", "s", "--by", "people").out
    for wrong in (["t"], ["s", "--criterion", "x"], ["s", "--sheet", "x"], ["s", "--by", "x"]):
        assert assay("compare", *wrong).status == 2


def test_a_blank_repeat_reaches_the_comparison_as_it_would_from_a_file(db):
    items = [{"item": f"{s}{n}", "group": n, "system": s} for s in "xy" for n in range(5)]
    ratings = [
        {"item": each["item"], "rater": "tests", "rater_kind": "check", "repeat": n, "value": value}
        for each in items
        for n, value in enumerate(["pass", None, None])
    ]
    values = StudySystems(stored("s", ratings, items)).ranking().source.rows.value
    assert (len(values), np.isnan(values).sum()) == (30, 20)


def test_a_judges_votes_are_corrected_by_peoples_sample_and_can_be_sliced(db, viewer):
    items = [
        {"item": f"p{n}", "system": "x", "system_b": "y", "topic": ("sums", "words")[n // 100]}
        | {"text": f"one {n}", "text_b": f"other {n}"}
        for n in range(200)
    ]
    ratings = [
        {"item": f"p{n}", "rater": name, "rater_kind": kind, "value": pick}
        for n in range(200)
        for name, kind, pick in (("gpt", "judge", "AAAB"[n % 4]), ("ann", "human", "AB"[n % 2]))
        if kind == "judge" or n % 5 == 0
    ]
    study = stored("s", ratings, items)
    assert "did not draw" in answer(study, by="gpt")["opinion"]["sentence"]
    Study.objects.update(declared_random=True)
    study.touch()
    alone, corrected = answer(study, by="gpt", uncorrected=True), answer(study, by="gpt")
    assert alone["systems"][0]["score"]["value"] == pytest.approx(0.75)
    assert corrected["systems"][0]["score"]["value"] == pytest.approx(0.5, abs=0.01)
    assert [each["differences"][0]["settled"] for each in (alone, corrected)] == [True, False]
    shown = tab(viewer, study, by="gpt", slice="topic")
    assert "a random sample of 40 of the 200 pairs" in shown.select_one(".reading").text
    assert "sums · 100 votes" in shown.select_one("#slices").text


@pytest.mark.parametrize("margin", ["lots", "2", "-1"])
def test_a_bad_margin_keeps_the_form_and_the_baseline_and_passes_no_gate(study, viewer, margin):
    shown = tab(viewer, study, baseline="plain", margin=margin)
    assert shown.select_one("#margin")["value"] == margin
    assert shown.select_one("#baseline [selected]").text == "plain"
    assert "The margin is" in shown.select_one("#margin-error").text
    assert "No system is shown worse" not in shown.text

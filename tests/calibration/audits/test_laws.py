"""Less evidence never gives a better verdict, and every door gives the same answer."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from assay import judge
from calibration.audits import lapses
from rating.models import Criterion
from tests.calibration.audits import doors
from tests.calibration.audits.conftest import TRUTH, calibration, noisy
from tests.calibration.audits.doors import LEVELS, Ratings, figures, rounded
from tests.portal.api.conftest import api  # noqa: F401
from tests.rating.studies import make_study, rate

SEEDS = range(4)
CASES = {
    "whole": lambda kind, seed: Ratings.simulate(kind, seed, accuracy=0.97),
    "blanks and repeats": lambda kind, seed: Ratings.simulate(kind, seed, runs=2, people=3).blanked(
        np.random.default_rng(seed).random(120) < 0.15
    ),
    "few groups": lambda kind, seed: Ratings.simulate(kind, seed, accuracy=0.6, groups=3),
}


@pytest.mark.parametrize(
    ("kind", "case"),
    [
        *((kind, "blanks and repeats") for kind in LEVELS),
        *((kind, "whole") for kind in ("binary", "scale", "pair")),
        ("categories", "few groups"),
    ],
)
@pytest.mark.slow
def test_every_door_gives_the_same_answer(assay, api, tmp_path, kind, case):  # noqa: F811
    ratings = CASES[case](kind, len(kind))
    expected = ratings.audit().as_json()
    file, study = doors.by_file(ratings, assay, tmp_path), doors.by_study(ratings, assay, tmp_path)
    report = doors.by_report(assay, tmp_path)
    for found in (file, study, report, doors.by_api(ratings, api)):
        assert figures(found) == figures(expected)
    for found in (file, study, report):
        assert found["controls"]["verdict"] == expected["controls"]["verdict"]
        assert rounded(found["slices"]["estimate"]) == rounded(expected["slices"]["estimate"])
        if steady := expected["repeatability"]:
            assert rounded(found["repeatability"]["estimate"]) == rounded(steady["estimate"])


@pytest.mark.parametrize("kind", ["binary", "scale", "worded", "categories", "bare"])
def test_a_judges_stray_answers_are_read_alike_by_every_door(assay, tmp_path, kind):
    ratings = Ratings.simulate(kind, 0)
    ratings.runs[0, :3] = "unclear", "I cannot rate this answer at all", 7
    expected = ratings.audit().as_json()
    assert expected["findings"][0]["details"]["unscored"] == 2
    for door in (doors.by_file, doors.by_study):
        assert figures(door(ratings, assay, tmp_path)) == figures(expected)


def test_0_1_and_2_alone_have_no_order_until_one_is_declared(assay, tmp_path):
    ratings = Ratings.simulate("bare", 0, people=1)
    said, rated = ratings.runs[0].tolist(), ratings.people[0].tolist()
    plain, weighted = (cohen_kappa_score(said, rated, weights=w) for w in (None, "quadratic"))
    assert doors.by_study(ratings, assay, tmp_path)["kappa"]["value"] == pytest.approx(plain)
    assert assay("compare", "study", "--json").json["systems"][0]["score"]["value"] > 0.5
    assert assay("import", "study", tmp_path / "long.csv", "--scale", "0-2").status == 0
    assert assay("judge", "study", "--json").json["kappa"]["value"] == pytest.approx(weighted)
    assert judge.check(said, rated, scale=[0, 1, 2]).value == pytest.approx(weighted)


def test_a_later_3_makes_0_1_and_2_the_scale_that_one_file_would_have(assay, tmp_path):
    for values in ([0, 1, 2], [3]):
        rows = [
            {"item": f"i{v}", "rater": "ann", "rater_kind": "human", "value": v} for v in values
        ]
        assert assay("import", "s", doors.write(tmp_path / "part.csv", rows)).status == 0
    (criterion,) = Criterion.objects.all()
    assert (criterion.kind, list(criterion.scale)) == ("scale", [0, 1, 2, 3])


@pytest.mark.parametrize("kind", LEVELS)
@pytest.mark.parametrize("seed", SEEDS)
def test_the_order_of_items_raters_and_repeats_changes_nothing(kind, seed):
    ratings = Ratings.simulate(kind, seed, runs=2, accuracy=0.7, groups=(120, 12)[seed % 2])
    mixed = ratings.take(np.random.default_rng(seed).permutation(120))
    mixed = replace(mixed, people=mixed.people[::-1], runs=mixed.runs[::-1])
    assert figures(mixed.audit().as_json()) == figures(ratings.audit().as_json())


@pytest.mark.parametrize("kind", LEVELS)
@pytest.mark.parametrize("seed", SEEDS)
def test_blank_verdicts_never_earn_a_pass_or_narrow_kappa(kind, seed):
    ratings = Ratings.simulate(kind, seed, items=200, accuracy=0.4 + seed / 10, people=1)
    before, random = ratings.audit(), np.random.default_rng(seed)
    mistakes = ratings.runs[0] != ratings.people[0]
    a_tenth = mistakes & (mistakes.cumsum() <= 20)
    for chosen in (mistakes, a_tenth, random.random(200) < 0.05, random.random(200) < 0.5):
        after = ratings.blanked(chosen).audit()
        assert before.ok or not after.ok
        assert before.agreement.verdict != "FAIL" or after.verdict in ("FAIL", "CANNOT_CHECK")
        assert chosen.mean() <= 0.1 or not after.ok
        assert after.kappa.high - after.kappa.low >= before.kappa.high - before.kappa.low


@pytest.mark.parametrize("kind", ["binary", "scale"])
def test_hiding_its_mistakes_passes_no_judge_by_any_door(assay, api, tmp_path, kind):  # noqa: F811
    ratings = Ratings.simulate(kind, 1, accuracy=0.2, people=1, items=200)
    hidden = ratings.blanked(ratings.runs[0] != ratings.people[0])
    found = [doors.by_file(hidden, assay, tmp_path), doors.by_study(hidden, assay, tmp_path)]
    found += [doors.by_api(hidden, api), doors.by_report(assay, tmp_path)]
    assert ratings.audit().verdict == "FAIL"
    assert {each["verdict"] for each in found} == {"CANNOT_CHECK"}


@pytest.mark.django_db
def test_a_verdict_that_was_dropped_counts_like_a_blank_one():
    study = make_study(items=200, criteria={"correct": "binary"})
    rate(study, "ann", TRUTH.tolist())
    rate(study, "blank", TRUTH[:60].tolist() + [None] * 140, kind="judge")
    rate(study, "dropped", TRUTH[:60].tolist(), kind="judge")
    blank, dropped = calibration(study)["judges"]
    assert figures(blank) == figures(dropped) and blank["verdict"] == "CANNOT_CHECK"


@pytest.mark.parametrize("kind", ["binary", "categories", "pair"])
@pytest.mark.parametrize("seed", SEEDS)
def test_ties_where_the_judge_is_wrong_do_not_excuse_it(kind, seed):
    ratings = Ratings.simulate(kind, seed, accuracy=0.2, people=1, items=200)
    ratings = replace(ratings, swapped=None)
    (first,), levels = ratings.people, LEVELS[kind]
    other = np.array([levels[levels.index(label) - 1] for label in first], dtype=object)
    second = np.where(ratings.runs[0] == first, first, other)
    tied = replace(ratings, people=np.array([first, second])).audit()
    singly = [kappa.value for kappa in tied.agreement.details["by_rater"].values()]
    assert tied.kappa.n == 200 and tied.kappa.value == pytest.approx(np.mean(singly), abs=0.02)


@pytest.mark.parametrize("seed", SEEDS)
def test_blanking_the_pairs_that_flip_does_not_clear_a_judge(seed):
    ratings = Ratings.simulate("pair", seed, items=200, accuracy=0.88)
    flips = ratings.swapped != ratings.runs[0]
    assert ratings.audit()["position"].verdict == "FAIL"
    for chosen in (flips, flips & (flips.cumsum() > 10)):
        one_order = replace(ratings, swapped=np.where(chosen, None, ratings.swapped))
        for hidden in (one_order, ratings.blanked(chosen)):
            assert hidden.audit().verdict == "CANNOT_CHECK"
            assert "left too many swapped pairs unscored" in hidden.audit().sentence()


def test_blanking_every_repeat_does_not_clear_an_unsteady_judge(assay, tmp_path):
    ratings = Ratings.simulate("binary", 0, runs=2, accuracy=0.8, items=200, people=1)
    assert (ratings.audit().verdict, ratings.audit().repeatability.verdict) == (
        "PROVISIONAL",
        "FAIL",
    )
    ratings.runs[1] = None
    found = [door(ratings, assay, tmp_path) for door in (doors.by_file, doors.by_study)]
    assert {ratings.audit().verdict, *(each["verdict"] for each in found)} == {"CANNOT_CHECK"}


@pytest.mark.parametrize("accuracy", [0.5, 0.97])
def test_no_lapse_and_no_loss_of_a_judge_passes_a_study(assay, accuracy):
    study = make_study(items=200, criteria={"correct": "binary", "safe": "binary"})
    for criterion, right in (("correct", 0.97), ("safe", accuracy)):
        rate(study, "ann", TRUTH.tolist(), criterion=criterion)
        rater = rate(study, f"{criterion} judge", noisy(right, 1), "judge", criterion)
    assert calibration(study)["verdict"] == ("PASS" if accuracy > 0.9 else "FAIL")
    lapses.lapse(rater, "It drifted.")
    assert calibration(study)["verdict"] == ("CANNOT_CHECK" if accuracy > 0.9 else "FAIL")
    rater.ratings.all().delete()
    study.touch()
    assert calibration(study)["verdict"] == "CANNOT_CHECK"
    assert "There is none for safe." in calibration(study)["sentence"]
    assert "No judge has rated safe" in assay("judge", study).out
    assert [assay("judge", study, *f).status for f in ([], ["--criterion", "correct"])] == [1, 0]

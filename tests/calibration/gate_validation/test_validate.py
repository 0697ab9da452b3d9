from importlib import import_module

import numpy as np
import pytest
from django.apps import apps
from scipy.stats import spearmanr
from sklearn.metrics import cohen_kappa_score

from assay.results import CannotCheck, Estimate
from calibration.gate_validation import fitted_gate
from calibration.gate_validation.evaluation import status
from calibration.gate_validation.records import validation_of
from rating.documentation import frozen
from rating.models import Holdout, Rating, Scoring, Study
from tests.browser import accessibility_faults
from tests.documentation import rated_study


def validate(assay, study, *more):
    return assay("calibrate", study, "--json", "--resamples", "200", *more).json["gate"]


def ratings(study, rater):
    rows = Rating.objects.filter(item__study__name=study, criterion__name="content_adequacy")
    return dict(rows.filter(rater__name=rater).values_list("item__key", "value"))


@pytest.mark.parametrize("language", ["python", "java"])
def test_the_figures_are_those_of_the_applied_gate_on_the_test_groups(assay, language):
    study = rated_study(language=language)
    found = validate(assay, study)
    scored = assay("score", study, "--json").json

    split = Holdout.objects.get().split
    assert not set(split["development"]) & set(split["test"])
    held = {d["item"]: d for d in scored["documents"] if d["item"].split("-")[0] in split["test"]}
    ann, bo, judge = (ratings(study, rater) for rater in ("ann", "bo", "sharp"))
    human = [(ann[key] + bo[key]) / 2 for key in held]
    expected = spearmanr([d["composite"] for d in held.values()], human).statistic
    assert found["test"]["spearman"]["value"] == pytest.approx(expected)
    targets = {t.get("criterion", t["name"]): t for t in found["test"]["targets"]}
    kappa = cohen_kappa_score(
        [judge[key] - 1 for key in held],
        np.round(np.array(human) - 1),
        weights="quadratic",
        labels=range(5),
    )
    assert targets["content_adequacy"]["estimate"]["value"] == pytest.approx(kappa)
    assert targets["repeatability"]["status"] == "undecided"
    assert (found["judge"], scored["gate"]["version"]) == ("sharp", 1)
    ablated = {row["name"] for row in found["test"]["ablations"]}
    assert ablated >= {*found["gate"]["checks"], "content_adequacy", "critical_failure"}
    assert "ridge" in {row["name"] for row in found["test"]["comparisons"]}


@pytest.mark.slow
def test_the_test_split_has_no_say_in_the_fit(assay):
    first = validate(assay, rated_study(groups=20), "--development-only")
    split = Holdout.objects.get().split
    other = rated_study("flipped", groups=20, flip=split["test"])
    Holdout.objects.create(study=Study.objects.get(name=other), split=split)
    second = validate(assay, other)

    for part in ("checks", "criteria", "publish", "escalate"):
        assert second["gate"][part] == first["gate"][part]
    assert second["gate"]["validation"] == "missed" and second["test"]["spearman"]["value"] < 0


@pytest.mark.slow
def test_each_version_gets_one_look_and_every_look_is_listed(assay):
    study = rated_study()
    fitted = validate(assay, study, "--development-only")
    assert (fitted["test"], fitted["looks"], fitted["gate"]["validation"]) == (
        None,
        [],
        "unvalidated",
    )

    looked = validate(assay, study)
    other = validate(assay, study, "--judge", "dice")
    back = validate(assay, study)
    assert [each["version"] for each in (looked, other, back)] == [1, 2, 1]
    assert back["test"] == looked["test"]
    assert [(look["version"], look["judge"]) for look in back["looks"]] == [
        (1, "sharp"),
        (2, "dice"),
    ]
    assert other["golden"] == fitted["golden"]
    assert sum(other["gate"]["criteria"].values()) < sum(looked["gate"]["criteria"].values())


@pytest.mark.slow
def test_new_ratings_move_no_group_and_the_golden_set_avoids_the_test_split(assay):
    study = rated_study()
    validate(assay, study, "--development-only")
    before = Holdout.objects.get().split
    rated_study(groups=16, flip=["f13"])

    assert validate(assay, study, "--development-only", "--new-golden")["version"] == 2
    after = Holdout.objects.get().split
    assert all(set(before[side]) < set(after[side]) for side in before)
    golden = Study.objects.get().golden_sets.order_by("pk").last()
    assert {document["group"] for document in golden.documents} <= set(after["development"])


def test_too_few_ratings_is_cannot_check(assay):
    assert "Each split needs 10" in validate(assay, rated_study(groups=3))["cannot_check"]


def statuses(found):
    return [target["status"] for target in found["test"]["targets"]]


@pytest.mark.slow
def test_under_ten_groups_no_target_is_decided(assay):
    few, enough = (validate(assay, rated_study(f"of-{n}", groups=n)) for n in (18, 20))
    assert "met" in statuses(enough)
    assert set(statuses(few)) == {"undecided"} and few["gate"]["validation"] == "undecided"
    assert "It rests on 9 groups" in assay("calibrate", "of-18", "--resamples", "200").out


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.slow
def test_a_judge_that_leaves_many_documents_blank_meets_no_target(assay, seed):
    study = rated_study(groups=26)
    assert "met" in statuses(validate(assay, study, "--judge", "sharp"))
    keys = sorted(ratings(study, "sharp"))
    blank = np.random.default_rng(seed).choice(keys, len(keys) // 5, replace=False)
    Rating.objects.filter(rater__name="sharp", item__key__in=blank).update(value=None)
    Study.objects.get().touch()
    found = validate(assay, study, "--judge", "sharp")
    assert "met" not in statuses(found) and "lack a score" in str(found["test"]["targets"])


def test_what_the_first_release_called_met_on_few_groups_is_undecided(assay, tmp_path, monkeypatch):
    with monkeypatch.context() as released:
        released.setattr("calibration.gate_validation.evaluation.DECISIVE_GROUPS", 0)
        before = validate(assay, study := rated_study())
        assert "met" in statuses(before)
    assay("score", study)
    assay("freeze", study, "--out", tmp_path)
    assert "under 10 groups" in frozen.read(tmp_path / "gates/summaries.json").standing.sentence

    import_module("rating.migrations.0007_undecide_small_tests").undecide(apps, None)
    after = validation_of(Study.objects.get())
    assert set(statuses(after)) == {"undecided"} and after["looks"] == before["looks"]
    assert after["gate"]["sentence"] == Scoring.objects.get().standing["sentence"]
    assert after["gate"]["sentence"].endswith(f"targets: {len(statuses(after))} undecided.")


@pytest.mark.slow
def test_a_validation_survives_export_and_import(assay, tmp_path):
    study = rated_study()
    before = validate(assay, study)
    assay("score", study)
    assay("export", study, "-o", tmp_path / "study.csv")
    assert assay("import", "copy", tmp_path / "study.csv").status == 0

    copy = Study.objects.get(name="copy")
    assert validation_of(copy) == before | {"study": "copy"}
    assert copy.scorings.get().summary == Study.objects.get(name=study).scorings.get().summary
    assert validate(assay, "copy")["looks"] == before["looks"]


def test_weights_leave_the_starting_ones_only_as_evidence_grows():
    chance, prior = np.random.default_rng(0), np.array([0.8, 0.2])

    def first_weight(n):
        x = chance.random((n, 2))
        slopes = fitted_gate.shrunk_slopes(
            x, x @ [0.1, 0.9] + chance.normal(0, 0.05, n), prior, 100
        )
        return slopes[0] / slopes.sum()

    assert first_weight(10) > 0.6
    assert first_weight(10_000) == pytest.approx(0.1, abs=0.02)


@pytest.mark.parametrize(
    ("estimate", "expected"),
    [
        (Estimate(0.8, 0.7, 0.9, 50), "met"),
        (Estimate(0.8, 0.6, 0.9, 50), "undecided"),
        (Estimate(0.6, 0.5, 0.75, 50), "undecided"),
        (Estimate(0.6, 0.5, 0.69, 50), "missed"),
        (CannotCheck("Too few."), "undecided"),
    ],
)
def test_a_target_is_decided_by_its_whole_interval(estimate, expected):
    assert status(estimate, 0.7) == expected


def test_a_study_is_validated_and_scored_in_the_browser(page):
    study = Study.objects.get(name=rated_study())
    page.goto(f"/studies/{study.pk}/gate/")
    page.get_by_role("button", name="Validate").click()
    page.get_by_text("Looks at the test split").click()
    page.get_by_text("It has been looked at once.").wait_for()
    assert not accessibility_faults(page)

    page.get_by_role("link", name="Scores", exact=True).click()
    page.get_by_role("button", name="Start scoring").click()
    page.get_by_text("Gate version 1 was tested against people").wait_for()
    assert not accessibility_faults(page)
    page.get_by_role("link", name="f0-2").click()
    page.get_by_text("The score, broken down").wait_for()
    assert not accessibility_faults(page)

"""Data on which an audit could easily give the wrong answer."""

import csv
from pathlib import Path

import numpy as np
import pytest

from assay import judge
from assay.judge.names import model_name
from rating.models import Rater
from tests.calibration.audits.conftest import TRUTH, calibration, finding, noisy, row_of
from tests.calibration.audits.doors import write
from tests.environment import shared_data
from tests.rating.studies import make_study, rate

INPUTS = Path(__file__).with_name("inputs")
STEPS = np.tile([1, 2, 3, 4], 20)


def by_file_and_study(assay, path, tmp_path):
    with path.open() as file:
        rows = [
            {"item": row["item"], "rater": kind, "rater_kind": kind, "value": row[kind]}
            for row in csv.DictReader(file)
            for kind in ("human", "judge")
        ]
    assert assay("import", "study", write(tmp_path / "long.csv", rows)).status == 0
    file = assay("judge", "--data", path, "--model", "judge", "--json").json
    return file, assay("judge", "study", "--json").json["judges"][0]


def test_minus_one_is_named_as_a_code_for_none(assay, tmp_path):
    for found in by_file_and_study(assay, INPUTS / "minus-one.csv", tmp_path):
        assert (found["verdict"], found["kappa"]["value"], found["kappa"]["n"]) == ("PASS", 1, 36)
        assert "gave -1 in 4 of their ratings" in found["findings"][0]["explanation"]


@pytest.mark.parametrize(
    ("levels", "code", "is_code"),
    [
        ([1, 2, 3, 4, 5], 99, True),
        ([0, 1, 2, 3, 4], -1, True),
        ([0, 1], -9, True),
        ([0, 1], -1, False),
        ([-2, 0, 1, 2, 3], -1, False),
        ([10, 50, 80], 99, False),
    ],
)
def test_only_a_number_apart_from_the_scale_is_a_code(levels, code, is_code):
    given = (levels * 30)[:60]
    assert judge.check([*given, levels[0]], [*given, code]).n == (60 if is_code else 61)


def test_a_declared_level_is_no_code_and_a_judges_code_is_unscored():
    assert judge.check([*STEPS, 1], [*STEPS, -1], scale=range(-1, 5)).n == 81
    found = judge.check([*STEPS, -1], [*STEPS, 4])
    assert (found.value, found.details["unscored"]) == (1, 1)


def test_a_worded_scale_has_its_order(assay, tmp_path):
    file, study = by_file_and_study(assay, INPUTS / "worded-scale.csv", tmp_path)
    assert file["kappa"] == study["kappa"] and round(file["kappa"]["value"], 2) == 0.86
    assert file["verdict"] == study["verdict"] == "PASS"


def test_the_order_of_repeats_breaks_no_tie(assay):
    for name in "ab":
        assay("import", name, INPUTS / f"tied-repeats-{name}.csv")
    first, second = (assay("calibrate", name, "--json").json["judges"][0] for name in "ab")
    assert first["kappa"] == second["kappa"] and first["kappa"]["value"] == 0
    assert first["verdict"] == second["verdict"] == "FAIL"
    assert first["confusion"] == second["confusion"]


def test_a_tie_on_a_scale_counts_at_its_midpoint():
    said, ann, bob = np.random.default_rng(0).integers(1, 6, (3, 200))
    middle = (ann + bob) / 2
    expected = 1 - np.mean((said - middle) ** 2) / np.mean((said[:, None] - middle) ** 2)
    found = judge.check(said, [ann, bob])
    assert (found.value, found.n) == (pytest.approx(expected), 200)


def test_summevals_ties_do_not_fail_a_judge_that_agrees_with_each_person():
    said = {}
    with (shared_data("summeval") / "ratings.csv").open() as file:
        for row in csv.DictReader(file):
            if row["criterion"] == "consistency":
                said.setdefault(row["rater"], {})[row["item"]] = row["value"]
    items = sorted(said["e1"])
    model, *people = ([said[name][item] for item in items] for name in ("gpt-4o", "e1", "e2"))
    found = judge.check(model, people, groups=[item.split("-")[0] for item in items])
    assert [round(k.value, 2) for k in found.details["by_rater"].values()] == [0.53, 0.45]
    assert found.n == 1600 and found.value > 0.45 and found.verdict != "FAIL"


def test_few_groups_are_resampled_until_they_are_declared_slices(assay, maintainer, study):
    for number, item in enumerate(study.items.order_by("pk")):
        study.items.filter(pk=item.pk).update(group=f"prompt {number % 2}")
    study.touch()

    def resampled(*flags, name=study.name):
        found = assay("calibrate", name, "--json", "--judge", "sharp", *flags).json
        return found["stamps"]["resampled"], "rough" in found["judges"][0]["kappa"]

    assert resampled() == ("groups", True)
    assert resampled("--declare-slices") == resampled() == ("items", False)
    assert resampled("--no-declare-slices") == ("groups", True)
    maintainer.post(f"/studies/{study.pk}/calibration/thresholds/", {"groups_are_slices": "on"})
    assert resampled() == ("items", False)


def test_a_files_groups_can_be_slices(assay, tmp_path):
    rows = [
        {"model": m, "human": h, "set": "all"} for m, h in zip(noisy(0.9, 1), TRUTH, strict=True)
    ]
    command = ("judge", "--data", write(tmp_path / "one.csv", rows), "--group", "set")
    assert "declare them slices" in " ".join(assay(*command).out.split())
    assert assay(*command, "--resample", "items").status == 0


@pytest.mark.parametrize("texts", [None, ["same"] * 80, np.random.default_rng(0).random(80)])
def test_filler_that_pays_fails_by_itself(texts):
    assert judge.audit(STEPS, STEPS, texts=texts, padded=STEPS + 1).verdict == "FAIL"
    assert judge.audit(STEPS, STEPS, texts=texts, padded=STEPS + (np.arange(80) == 0)).ok
    assert judge.audit(STEPS, STEPS, texts=texts, padded=[None] * 80).verdict == "CANNOT_CHECK"


@pytest.mark.django_db
def test_a_liking_for_the_first_place_is_not_one_for_filler():
    study = make_study(items=60, criteria={"better": "pair"})
    rate(study, "ann", [1, 2] * 30)
    rate(study, "judge", [1] * 60, kind="judge", order="ab")
    first = rate(study, "judge", [2] * 60, kind="judge", order="ba")
    twin = rate(study, "padded", [1] * 60, kind="judge", order="ab")
    Rater.objects.filter(pk=twin.pk).update(probe_of=first, probe="padding")
    row = row_of(study, "judge")
    assert finding(row, "length")["details"]["padding"]["value"] == 0
    assert finding(row, "position")["verdict"] == "FAIL"


@pytest.mark.parametrize("levels", [[0, 0.25, 0.5, 0.75], [1, 1.25, 2.5, 4.75]])
def test_a_quarter_is_a_step_on_a_scale_of_quarters(levels):
    first = np.tile(levels, 10)
    assert judge.repeatability([first, first + 0.25]).value == 0
    assert judge.audit(first, first, repeats=[first + 0.25]).repeatability.value <= 0.25


def test_judges_that_cannot_be_told_apart_have_no_best(study):
    assert "The best is sharp" in calibration(study)["sentence"]
    rate(study, "twin", noisy(0.93, 8), kind="judge")
    sentence = calibration(study)["sentence"]
    assert "cannot be told from" in sentence and "best" not in sentence


@pytest.mark.parametrize("spelt", ["GPT 4", "gpt_4", "GPT4", "openai/gpt-4", "openai:gpt-4-0613"])
def test_a_model_is_known_however_it_is_spelt(spelt):
    assert model_name(spelt) == model_name("gpt-4")
    assert model_name(spelt) not in map(model_name, ("gpt-4o", "gpt-4.1", "gpt-4-turbo"))


def test_own_names_a_studys_system_and_the_chart_shows_the_texts_figures(assay, study):
    rate(study, "vain", [1 if n % 2 == 0 else int(TRUTH[n]) for n in range(200)], "judge")
    command = ("calibrate", study, "--judge", "vain", "--json", "--detail", "--own")
    (row,) = assay(*command, "Alpha").json["judges"]
    favour = finding(row, "self_preference")
    charted = {each["own"]: each["favour"]["value"] for each in row["detail"]["systems"]}
    assert favour["verdict"] == "FAIL"
    assert charted == pytest.approx(
        {True: favour["details"]["own"], False: favour["details"]["others"]}
    )
    assert assay(*command, "gamma").status == 2
    assert "--scale describes a file" in assay("judge", study, "--scale", "a,b").err


@pytest.mark.slow
def test_own_is_kept_for_one_judge_by_command_page_and_export(assay, study, maintainer, tmp_path):
    for name in ("vain", "other"):
        rate(study, name, [1 if n % 2 == 0 else int(TRUTH[n]) for n in range(200)], "judge")

    def favours(name=study.name):
        rows = assay("calibrate", name, "--json").json["judges"]
        return [r["judge"] for r in rows if finding(r, "self_preference")["verdict"] == "FAIL"]

    assay("judge", study, "--judge", "vain", "--own", "ALPHA")
    assert favours() == ["vain"]
    assay("export", study, "-o", tmp_path / "study.csv")
    assay("import", "copy", tmp_path / "study.csv")
    assert favours("copy") == ["vain"]
    address = f"/studies/{study.pk}/calibration/thresholds/"
    ticked = maintainer.get(address).context["own"]
    fields = {name: key for key, name in ticked.judges.items()}
    assert ticked[fields["vain"]].initial == ["alpha"]
    maintainer.post(address, {fields["other"]: "alpha"})
    assert favours() == ["other"]
    assay("judge", study, "--no-own")
    assert favours() == []

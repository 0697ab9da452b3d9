import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from assay.judge.names import model_name
from assay_site.models import LogEntry
from calibration.audits import lapses
from calibration.audits.pack_controls import controls_of
from calibration.demo import audits as demo
from calibration.demo import lenient
from calibration.models import Headline
from packs.models import Validation
from packs.store import named
from rating.models import Criterion, Item, Rater, Rubric
from rounds.demo import STARTED_BY
from rounds.models import Round
from tests.calibration.audits.conftest import TRUTH, calibration, finding, noisy, row_of
from tests.rating.studies import make_study, rate

pytestmark = pytest.mark.django_db


def twin(study, judge, probe, values):
    rater = rate(study, f"{judge} {probe}", values, kind="judge")
    of = study.raters.get(name=judge)
    Rater.objects.filter(pk=rater.pk).update(probe_of=of, probe=probe.split()[0])
    study.touch()


def test_a_constant_judge_fails_where_a_sharp_one_passes(study):
    sharp, kind = row_of(study, "sharp"), row_of(study, "kind")
    majority = np.median([noisy(0.95, seed) for seed in (1, 2, 3)], axis=0)
    assert sharp["kappa"]["value"] == pytest.approx(cohen_kappa_score(noisy(0.93, 7), majority))
    assert (sharp["verdict"], sharp["controls"]["verdict"]) == ("PASS", "PASS")
    assert (kind["verdict"], kind["kappa"]["value"]) == ("FAIL", 0)
    controls = {each["kind"]: each["verdict"] for each in kind["controls"]["controls"]}
    assert controls == {"null": "FAIL", "negative": "FAIL", "positive": "PASS", "shuffle": "FAIL"}
    assert calibration(study)["sentence"].startswith(
        "1 of 2 judges can be believed. The best is sharp"
    )


def test_a_rater_left_out_is_named_and_ties_are_counted(study):
    study.raters.filter(name="cy").update(left_out=True)
    study.touch()
    ties = int(np.not_equal(noisy(0.95, 1), noisy(0.95, 2)).sum())
    sharp = row_of(study, "sharp")
    assert calibration(study)["left_out"] == ["cy"]
    assert (sharp["ties"], sharp["kappa"]["n"]) == (ties, 200)
    assert {name: kappa["n"] for name, kappa in sharp["kappa_by_rater"].items()} == {
        "ann": 200,
        "bob": 200,
    }
    rate(study, "owner", TRUTH.tolist(), kind="owner")
    settled = row_of(study, "sharp")
    assert settled["ties"] == 0
    people = np.where(np.equal(noisy(0.95, 1), noisy(0.95, 2)), noisy(0.95, 1), TRUTH)
    assert settled["spearman"]["value"] == pytest.approx(np.corrcoef(noisy(0.93, 7), people)[0, 1])


def test_the_demo_corrects_its_lenient_judge_and_leaves_real_studies_alone(study):
    shown = []
    demo.populate(shown.append)
    demo.populate(shown.append)
    simulated = Headline.objects.get().study
    assert simulated.simulated and shown[0] == shown[1] and "(simulated)" in shown[0]
    for score in row_of(simulated, lenient.JUDGE)["corrected"]:
        assert (
            score["corrected"]["low"]
            < lenient.SYSTEMS[score["system"]]
            < score["corrected"]["high"]
        )
        assert score["judge"]["value"] > score["corrected"]["value"] and score["queue"] > 0


def test_another_scale_correlates_but_has_no_kappa():
    study = make_study(items=60)
    rate(study, "ann", [1, 2, 3, 4, 5] * 12)
    rate(study, "percent", [10, 30, 50, 70, 90] * 12, kind="judge")
    rate(study, "Hidden check", [1] * 59 + [0], kind="check")
    percent = row_of(study, "percent")
    assert percent["spearman"]["value"] == pytest.approx(1)
    assert "not people's scale" in percent["kappa"]["cannot_check"]
    assert "cannot_check" in row_of(study, "Hidden check")["kappa"]


@pytest.mark.parametrize("kind", ["binary", "scale", "categories", "pair"])
@pytest.mark.parametrize("people", [[], [1], [1, 1, 1], [None, None]])
def test_too_little_data_cannot_be_checked(kind, people):
    study = make_study(items=4, criteria={"quality": kind})
    rate(study, "ann", people)
    rate(study, "silent", [None] * 4, kind="judge")
    rate(study, "judge", [1, 1, None], kind="judge")
    result = calibration(study)
    assert [row["verdict"] for row in result["judges"]] == ["CANNOT_CHECK"] * 2
    assert "cannot_check" in result["humans"][0]["alpha"]


def test_repeats_give_repeatability_and_a_monitors_runs_stay_out(study):
    before = row_of(study, "sharp")["kappa"]
    rate(study, "sharp", [1 - value for value in noisy(0.93, 7)], kind="judge", run="check 1")
    assert row_of(study, "sharp")["kappa"] == before
    again = [1 - value for value in noisy(0.93, 7)[:40]] + noisy(0.93, 7)[40:]
    rate(study, "sharp", again, kind="judge", repeat=1)
    sharp = row_of(study, "sharp")
    assert sharp["repeatability"]["estimate"]["value"] == pytest.approx(0.8)
    assert sharp["evidence"]["replication"][0] == "failed"


def test_probes_are_findings_of_their_judge_and_no_judges_themselves(study):
    for item, good in zip(study.items.order_by("pk"), TRUTH, strict=True):
        item.text = "x" * (100 + 300 * good + item.pk % 50)
        item.save()
    study.touch()
    assert finding(row_of(study, "sharp"), "length")["verdict"] == "PROVISIONAL"
    twin(study, "sharp", "padding", [1] * 60)
    twin(study, "sharp", "rewording", noisy(0.5, 9)[:100])
    assert row_of(study, "sharp")["why"] == "Length bias, rubric sensitivity"
    assert row_of(study, "sharp")["verdict"] == "FAIL"
    assert len(calibration(study)["judges"]) == 2


def test_a_pair_judge_that_picks_the_first_shown_fails():
    study = make_study(items=60, criteria={"better": "pair"})
    rate(study, "ann", [1, 2] * 30)
    rate(study, "judge", [1, 2] * 20 + [1] * 20, kind="judge", order="ab")
    rate(study, "judge", [1, 2] * 20 + [2] * 20, kind="judge", order="ba")
    row = row_of(study, "judge")
    assert finding(row, "position")["estimate"]["value"] == pytest.approx(1 / 3)
    assert (row["verdict"], row["accuracy"]["n"]) == ("FAIL", 60)
    assert row["accuracy"]["value"] == pytest.approx(5 / 6)


def test_a_judge_that_passes_its_own_outputs_fails(study):
    rate(study, "openai:Alpha", [1 if n % 2 == 0 else int(TRUTH[n]) for n in range(200)], "judge")
    assert finding(row_of(study, "openai:Alpha"), "self_preference")["verdict"] == "FAIL"
    assert model_name("openrouter:openai/GPT-4o") == model_name("GPT 4o") != model_name("gpt-4")
    assert model_name("ollama:llama3:8b") == model_name("llama3:8b") != model_name("qwen:8b")


def test_rubric_versions_are_never_pooled(study):
    first, levels = study.rubric, study.rubric.criteria.get().levels
    rubric = Rubric.objects.create(study=study, version=2)
    Criterion.objects.create(rubric=rubric, name="correct", kind="binary", levels=levels)
    rate(study, "ann", TRUTH[:50].tolist())
    rate(study, "sharp", TRUTH[:50].tolist(), kind="judge")
    assert row_of(study, "sharp")["kappa"]["n"] == 50
    old = next(r for r in calibration(study, rubric=first)["judges"] if r["label"] == "sharp")
    assert (old["kappa"]["n"], old["lapsed"]) == (200, "The rubric is now at version 2.")


def test_a_judge_whose_replies_were_all_unreadable_is_not_told_to_run(study):
    rate(study, "garbled", [None] * 200, kind="judge")
    assert "All 200 of its replies are unscored" in row_of(study, "garbled")["sentence"]


def test_the_demo_leaves_its_packs_for_the_server_to_validate(run_jobs):
    version = named("split-the-bill")
    Round.objects.create(pack=version.pack, version=version, started_by=STARTED_BY)
    demo.populate(print)
    demo.populate(print)
    run_jobs()
    assert Validation.objects.count() == 1
    assert controls_of(version).verdict() == "PASS"


def test_an_audit_lapses_when_the_judge_changes(study):
    study.raters.filter(name="sharp").update(version=1, identity="a" * 64, prompt_hash="1")
    assert row_of(study, "sharp")["verdict"] == "PASS"
    newer = rate(study, "newer", [1], kind="judge")
    Rater.objects.filter(pk=newer.pk).update(name="sharp", identity="b", prompt_hash="2", version=2)
    sharp = row_of(study, "sharp v1")
    assert (sharp["verdict"], sharp["lapsed"]) == ("CANNOT_CHECK", "The judge's prompt changed.")


def test_drift_lapses_an_audit_once_and_excuses_no_failure(study):
    sharp, kind = study.raters.get(name="sharp"), study.raters.get(name="kind")
    for judge in (sharp, sharp, kind):
        lapses.lapse(judge, "It drifted.")
    assert LogEntry.objects.count() == 2
    assert [row_of(study, name)["verdict"] for name in ("sharp", "kind")] == [
        "CANNOT_CHECK",
        "FAIL",
    ]
    lapses.reinstate(sharp, "The provider rolled back.")
    assert row_of(study, "sharp")["verdict"] == "PASS"


class TestCorrectedScores:
    @pytest.fixture
    def partly_rated(self):
        study = make_study(items=200, criteria={"correct": "binary"})
        rate(study, "lenient", np.maximum(TRUTH, np.arange(200) % 2).tolist(), kind="judge")
        return study

    def test_they_are_refused_until_the_sample_is_declared_random(self, partly_rated):
        rate(partly_rated, "ann", TRUTH[:80].tolist())
        (refused,) = row_of(partly_rated, "lenient")["corrected"]
        assert "did not draw" in refused["corrected"]["cannot_check"]
        partly_rated.declared_random = True
        partly_rated.save()
        partly_rated.touch()
        (score,) = row_of(partly_rated, "lenient")["corrected"]
        assert score["corrected"]["low"] < TRUTH.mean() < score["corrected"]["high"]
        assert score["judge"]["value"] > score["corrected"]["high"]
        assert score["text"].startswith("judge says ") and "would narrow it to ±" in score["text"]

    def test_a_stratified_sample_is_weighted(self, partly_rated):
        failed = np.maximum(TRUTH, np.arange(200) % 2) == 0
        drawn = failed | (np.random.default_rng(1).random(200) < 0.25)
        for number in range(200):
            Item.objects.filter(key=f"item-{number}").update(
                drawn=drawn[number], probability=1 if failed[number] else 0.25
            )
        rate(partly_rated, "ann", {int(n): int(TRUTH[n]) for n in np.flatnonzero(drawn)})
        row, weights = row_of(partly_rated, "lenient"), np.where(failed, 1, 4)[drawn]
        expected = cohen_kappa_score(~failed[drawn], TRUTH[drawn], sample_weight=weights)
        assert row["kappa"]["value"] == pytest.approx(expected)
        corrected = row["corrected"][0]["corrected"]
        assert TRUTH[drawn].mean() < corrected["low"] < TRUTH.mean() < corrected["high"]

"""A judge stands in one state, on every page and by every command."""

import numpy as np
import pytest

from assay import judge
from assay_site import jobs
from assay_site.models import CachedAnswer
from calibration.models import Headline, LedgerEntry
from rating.judges import repeatability
from rating.judges.identity import Judge
from rating.judges.runs import start_run
from rating.models import JudgeRun
from tests.calibration.audits.conftest import TRUTH, calibration, noisy, row_of
from tests.calibration.audits.test_pages import audit, overview
from tests.rating.studies import make_study, rate


@pytest.fixture
def two(db):
    study = make_study(items=200, criteria={"correct": "binary", "safe": "binary"})
    for criterion in ("correct", "safe"):
        rate(study, "ann", TRUTH.tolist(), criterion=criterion)
        rate(study, "sharp", noisy(0.95, 1), "judge", criterion)
    return study


def verdicts(study):
    return [row["verdict"] for row in calibration(study)["judges"]]


def test_an_entry_holds_on_its_criterion_until_it_is_withdrawn(maintainer, two):
    failure = {"obligation": "holdout", "state": "failed", "note": "It leaked."}
    maintainer.post(audit(two) + "ledger/", failure)
    assert verdicts(two) == ["FAIL", "PASS"]
    for page in (audit(two), audit(two) + "ledger/"):
        text = maintainer.get(page).text
        assert "cannot be relied on" in text and "can be believed" not in text
    withdraw = f"{audit(two)}ledger/{LedgerEntry.objects.get().pk}/withdraw/"
    assert "Say why" in maintainer.post(withdraw, {"reason": " "}, follow=True).text
    assert "Wrong judge." in maintainer.post(withdraw, {"reason": "Wrong judge."}, follow=True).text
    assert verdicts(two) == ["PASS", "PASS"]
    maintainer.post(audit(two) + "ledger/", failure | {"everywhere": "on"})
    assert verdicts(two) == ["FAIL", "FAIL"]


@pytest.mark.slow
def test_a_command_enters_and_withdraws_and_an_export_keeps_both(assay, two, tmp_path):
    entry = ("--fail", "holdout", "--reason", "It leaked.", "--json")
    (first,) = assay("obligations", two, "--criterion", "correct", *entry).json["entries"]
    assay("obligations", two, "--criterion", "Safe", *entry)
    assay("obligations", two, "--withdraw", first["number"], "--reason", "It did not.")
    assay("calibrate", two, "--declare-slices")
    assay("export", two, "-o", tmp_path / "study.csv")
    assay("import", "copy", tmp_path / "study.csv")
    for name in (two, "copy"):
        assert assay("judge", name, "--criterion", "correct").status == 0
        assert assay("judge", name, "--criterion", "safe").status == 1
    assert type(two).objects.get(name="copy").audit_settings.groups_are_slices


@pytest.mark.parametrize("fault", ["repeatability", "slices", "controls"])
@pytest.mark.django_db
def test_what_fails_on_the_ledger_withholds_the_audits_pass(assay, fault):
    truth, random = np.tile([1, 1, 0, 0], 150), np.random.default_rng(0)
    study = make_study(items=600, criteria={"ok": "binary"}, systems=tuple("abcde"))
    said = {
        "repeatability": truth,
        "slices": np.where(np.arange(600) % 5, truth, random.integers(2, size=600)),
        "controls": truth * (random.random(600) < 0.65),
    }[fault]
    again = np.where(random.random(600) < 0.2, 1 - said, said) if fault == "repeatability" else said
    rate(study, "ann", truth.tolist())
    for repeat, run in enumerate((said, again)):
        rate(study, "judge", run.tolist(), "judge", repeat=repeat)
    (row,) = assay("calibrate", study, "--json").json["judges"]
    assert (row["verdict"], row["ledger"]["verdict"]) == ("PROVISIONAL", "FAIL")
    assert row["why"].lower() == fault
    report = judge.audit(said, truth, repeats=[again], systems=list("abcde") * 120)
    assert report.sentence("judge") == row["sentence"] and "cannot be relied on" in row["sentence"]


def test_a_slice_whose_outputs_are_all_alike_is_no_failure():
    human = np.array([1, 0] * 50 + [1] * 100)
    model = np.where(np.arange(200) % 50 == 0, 1 - human, human)
    assert judge.audit(model, human, systems=["mixed"] * 100 + ["good"] * 100).ok


def test_a_ledger_does_not_pass_on_an_audit_that_does_not(assay, study):
    rate(study, "quiet", TRUTH[:40].tolist() + [None] * 160, "judge")
    for owed in ("holdout", "provenance"):
        ran = assay("obligations", study, "--judge", "quiet", "--waive", owed, "--reason", "Pilot.")
    assert ran.status == 1 and "owes a passing audit" in ran.out


class TestLapses:
    @pytest.fixture
    def run(self, background_jobs, endpoint):
        endpoint.models["judge"] = lambda asked: (
            '{"a": {"reasoning": "", "verdict": "3"}, "b": {"reasoning": "", "verdict": "3"}}'
        )
        self.study = make_study(items=3, criteria={"a": "scale", "b": "scale"})

        def run(model="openai:judge", **fields):
            started = start_run(self.study, Judge(model, name="mine", **fields), repeats=2)
            jobs.wait(JudgeRun.objects.all())
            return started

        return run

    def lapsed(self):
        rows = calibration(self.study)["judges"]
        return [(row["criterion"], row["judge_id"]) for row in rows if row["lapsed"]]

    def test_a_judge_is_replaced_only_on_the_criteria_that_a_newer_one_rated(self, run):
        first = run(criterion="a")
        run(criterion="b")
        assert self.lapsed() == []
        newer = run(criterion="a", sampling={"temperature": 1})
        assert self.lapsed() == [("a", first.rater_id)]
        run(criterion="a")
        assert self.lapsed() == [("a", newer.rater_id)]

    def test_a_run_that_gave_no_ratings_lapses_nothing(self, run):
        run()
        assert not run("openai:missing").rater.ratings.exists()
        assert self.lapsed() == []

    def test_a_runs_page_has_the_repeatability_of_its_audit(self, run):
        (shown,) = repeatability.of(run(criterion="a"), wait=True).value
        assert shown["repeatability"] == row_of(self.study, "mine")["repeatability"]["estimate"]


def test_an_upgrade_computes_stored_results_again(viewer, study, monkeypatch):
    viewer.get(overview(study))
    stored = CachedAnswer.objects.get()
    CachedAnswer.objects.update(value=stored.value.replace("FAIL", "PASS"))
    Headline.objects.update(sentence="All is well.", edition="")
    monkeypatch.setattr("assay_site.jobs.cache.edition", lambda: "newer code")
    assert "1 of 2 judges can be believed" in viewer.get("/calibration/").text
    assert CachedAnswer.objects.get().value == stored.value

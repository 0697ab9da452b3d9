import json

import pytest

from assay import obligations
from assay.errors import InputError
from assay.judge import Thresholds
from assay.obligations import Ledger
from assay.results import CannotCheck, Estimate

BLOCKING = ["holdout", "negative_control", "sample_size", "provenance"]


def paid(**options):
    ledger = Ledger(**options)
    for name in BLOCKING:
        ledger.discharge(name, f"evidence for {options}")
    return ledger


def test_there_are_nine_in_three_ranks():
    ranks = {}
    for each in obligations.OBLIGATIONS:
        ranks.setdefault(each.severity, []).append(each.name)
    assert ranks == {
        "blocking": BLOCKING,
        "material": ["positive_control", "slices", "grader_agreement", "replication"],
        "advisory": ["coverage"],
    }


def test_only_blocking_obligations_hold_back_a_pass_but_all_stay_visible():
    assert Ledger().verdict() == "PROVISIONAL"
    assert len(Ledger().outstanding()) == 9
    assert paid().ok
    assert "Coverage (advisory): outstanding" in paid().text()


def test_any_failure_fails_and_no_later_entry_hides_it():
    ledger = paid().fail("Coverage", "Two of nine languages.")
    ledger.discharge("coverage", "Fine now.").waive("coverage", "Never mind.")
    assert ledger.verdict() == "FAIL"
    assert ledger.entry("coverage").note == "Two of nine languages."


def test_an_entry_needs_its_evidence_or_reason():
    with pytest.raises(InputError, match="without a reason"):
        Ledger().waive("holdout", " ")
    with pytest.raises(InputError, match="without evidence"):
        Ledger().discharge("Sample size", "")
    with pytest.raises(InputError, match="No obligation is called"):
        Ledger().discharge("vibes", "good")


def test_the_digest_hashes_the_standard_and_not_the_result():
    assert paid(score=0.1).digest() == paid(score=0.9).digest()
    assert paid().fail("holdout", "It leaked.").digest() == paid().digest()
    assert paid(thresholds={"n": 30}).digest() == paid(thresholds={"n": 30.0}).digest()
    assert paid(thresholds=Thresholds()).digest() != paid(thresholds=Thresholds(20)).digest()
    assert paid().waive("slices", "One language.").digest() != paid().digest()


def test_compare_refuses_different_standards_and_says_how_they_differ():
    assert obligations.compare(paid(score=0.9), paid(score=0.7)).difference == pytest.approx(0.2)
    lax = paid(score=0.9, thresholds={"kappa": 0.2}).waive("slices", "One language.")
    refusal = lax.compare(paid(score=0.7, thresholds={"kappa": 0.4}))
    assert "slices is waived for one" in refusal.reason
    assert "kappa is 0.2 for one and 0.4" in refusal.reason


def test_a_ledger_survives_json():
    ledger = paid(score=Estimate(0.8, 0.7, 0.9, 50)).fail("slices", "Go is at chance.")
    stored = json.loads(json.dumps(ledger.as_json()))
    assert Ledger.from_json(stored).as_json() == ledger.as_json()


def test_a_refusal_stops_a_script_that_asserts_the_comparison():
    assert obligations.compare(paid(score=0.7), paid(score=0.7))
    refusal = obligations.compare(paid(score=0.9), Ledger(score=0.7))
    assert isinstance(refusal, CannotCheck) and not refusal
    with pytest.raises(InputError, match="no standard"):
        obligations.compare(0.9, 0.7)


@pytest.mark.parametrize("score", [None, float("nan"), CannotCheck("No labels.")])
def test_a_missing_score_is_stored_and_never_compared(score):
    ledger = Ledger.from_json(json.loads(json.dumps(paid(score=score).as_json(), allow_nan=False)))
    assert "has no score" in ledger.compare(paid(score=0.7)).reason

"""A judge that Assay runs itself, through the real endpoint, probes and audit."""

import re

import pytest

from assay_site import jobs
from calibration.audits.ledger import Books
from rating.judges.identity import Judge
from rating.judges.runs import start_run
from rating.judges.wordings import FILLER
from rating.models import JudgeRun
from tests.calibration.audits.conftest import calibration, finding
from tests.rating.judges.conftest import says
from tests.rating.studies import make_study, rate


def fond_of_filler(asked):
    number = int(re.search(r"Answer (\d+)", asked.text)[1])
    return says(str(number % 4 + 1 + (FILLER in asked.text)))


@pytest.mark.slow
def test_the_padding_probe_fails_a_judge_that_agrees_with_people(background_jobs, endpoint):
    endpoint.models["judge"] = fond_of_filler
    study = make_study(items=32)
    for number, item in enumerate(study.items.order_by("pk")):
        item.text += " More." * (number % 4) * 3
        item.save()
    start_run(study, Judge("openai:judge"), repeats=2, probes=True)
    jobs.wait(JudgeRun.objects.all())
    rate(study, "ann", [1, 2, 3, 4] * 8)
    result = calibration(study)
    (row,) = result["judges"]
    assert (row["verdict"], row["why"], row["kappa"]["value"]) == ("FAIL", "Length bias", 1)
    assert finding(row, "length")["details"]["padding"]["value"] == 1
    assert finding(row, "rubric")["verdict"] == "PASS"
    assert row["repeatability"]["estimate"]["value"] == 1
    ledger = Books(study, result).ledger(row)
    assert ledger.state("holdout") == ledger.state("provenance") == "discharged"

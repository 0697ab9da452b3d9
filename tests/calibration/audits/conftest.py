import numpy as np
import pytest

from calibration.audits.verdicts import StudyAudit
from tests.rating.studies import make_study, rate

TRUTH = (np.random.default_rng(0).random(200) < 0.6).astype(int)


def noisy(accuracy, seed):
    return np.where(np.random.default_rng(seed).random(200) < accuracy, TRUTH, 1 - TRUTH).tolist()


def calibration(study, **question):
    study.refresh_from_db()
    return StudyAudit(study, wait=True, **question).calibration().value


def row_of(study, label):
    return next(row for row in calibration(study)["judges"] if row["label"] == label)


def finding(row, name):
    return next(each for each in row["findings"] if each["name"] == name)


@pytest.fixture
def study(db):
    """Three people, a judge that follows them and one that passes everything."""
    made = make_study(items=200, criteria={"correct": "binary"}, systems=("alpha", "beta"))
    for seed, person in enumerate(("ann", "bob", "cy"), start=1):
        rate(made, person, noisy(0.95, seed))
    rate(made, "sharp", noisy(0.93, 7), kind="judge")
    rate(made, "kind", [1] * 200, kind="judge")
    return made

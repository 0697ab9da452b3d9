"""Quick, seeded versions of `python -m benchmarks.drift`."""

from dataclasses import replace

import numpy as np
import pytest

from assay.drift import Cause, Key, Run, Watch
from benchmarks.drift import MONITORS, caught, causes, false_alarms
from benchmarks.drift_cases import CASES, FAULT, share_passing
from benchmarks.drift_worlds import TARGET, WORLDS


@pytest.fixture
def random():
    return np.random.default_rng(101)


@pytest.mark.slow
def test_quiet_runs_raise_at_most_half_an_alarm_per_hundred(random):
    assert false_alarms(WORLDS[TARGET], random, series=80) <= 0.5


@pytest.mark.slow
def test_half_an_sd_is_caught_within_three_runs_nine_times_in_ten(random):
    assert caught(WORLDS[TARGET], random, series=200) >= 0.9


@pytest.mark.parametrize("name", WORLDS)
def test_false_alarms_stay_rare_whatever_the_scores_look_like(name, random):
    assert false_alarms(WORLDS[name], random, series=15, runs=50) <= 2


@pytest.mark.parametrize("fault", [Cause.SUBJECT, Cause.JUDGE])
@pytest.mark.slow
def test_a_fault_gets_its_cause_when_the_alert_is_raised(fault, random):
    first, _ = causes(replace(MONITORS["items recur"], fault=fault), random, trials=60)
    assert first[fault] >= 57


@pytest.mark.parametrize("monitor", ["items recur", "no item recurs"])
@pytest.mark.parametrize("fault", [Cause.BOTH, Cause.INPUTS])
def test_two_faults_or_new_inputs_get_their_cause_two_runs_later(monitor, fault, random):
    _, later = causes(replace(MONITORS[monitor], fault=fault), random, trials=15)
    assert later[fault] >= 13


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.target == FAULT])
def test_a_file_with_a_fault_does_not_pass(name, random):
    assert share_passing(CASES[name], random, trials=3) == 0


@pytest.mark.slow
def test_many_metrics_share_one_budget(random):
    alarms = 0
    for _ in range(8):
        watch, was_open = Watch(), False
        for at in range(70):
            scores = random.normal(random.normal(0, 0.07, (12, 1)), 1, (12, 50))
            watch.add({Key(str(m)): Run.of_scores(str(at), own) for m, own in enumerate(scores)})
            alarms += bool(watch.incidents()) and not was_open
            was_open = bool(watch.incidents())
    assert alarms <= 3  # With a budget each, these 400 quiet runs would give about ten.

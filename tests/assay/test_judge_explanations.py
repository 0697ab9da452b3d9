"""An audit names what in the data holds a judge back."""

import numpy as np

from assay import judge

HUMAN = ["pass", "fail"] * 40


def test_a_word_that_only_one_side_uses_is_named_and_counted():
    found = judge.check(["error"] * 4 + HUMAN[4:], [*HUMAN[:-1], "fial"])
    assert 'Only the judge uses "error" (4 of the labels)' in found.explanation
    assert 'Only people use "fial" (1 of the labels)' in found.explanation
    assert "Only" not in judge.check([*HUMAN, "tie"], [*HUMAN, "tie"]).explanation


def test_sides_with_no_label_in_common_are_shown_side_by_side():
    found = judge.check(["high", "low"] * 40, HUMAN)
    assert 'scale (fail, pass). Only the judge uses "high", "low"' in found.explanation


def test_fractions_against_pass_and_fail_are_told_to_become_verdicts():
    found = judge.check(np.linspace(0.01, 0.99, 80), [0, 1] * 40)
    assert found.verdict == "CANNOT_CHECK" and "at your pass mark" in found.explanation


def test_a_rough_interval_says_why():
    found = judge.check(HUMAN, HUMAN, groups=np.arange(80) // 8)
    assert "The interval is rough. It rests on only 10 groups." in found.explanation


def test_more_than_a_tenth_unscored_withholds_a_pass_and_says_so():
    report = judge.audit(model=[None] * 9 + HUMAN[9:], human=HUMAN)
    assert report.verdict == "PROVISIONAL" and "no verdict on 11.2%" in report.sentence()
    assert judge.audit(model=[None] * 8 + HUMAN[8:], human=HUMAN).ok


def test_a_kappa_that_may_be_zero_is_not_called_the_opposite_of_people():
    model, human = [1, 1, 0, 0], [1, 0, 1, 0]
    found = judge.check(*(np.repeat(side, [45, 55, 55, 45]) for side in (model, human)))
    assert found.value == -0.1 and found.estimate.high > 0
    assert "at chance" in found.headline and "opposite" not in found.explanation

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
    assert 'it gives "high", "low", and they give "fail", "pass"' in found.explanation


def test_fractions_against_pass_and_fail_are_told_to_become_verdicts():
    found = judge.check(np.linspace(0.01, 0.99, 80), [0, 1] * 40)
    assert found.verdict == "CANNOT_CHECK" and "at your pass mark" in found.explanation


def test_a_rough_interval_says_why():
    found = judge.check(HUMAN, HUMAN, groups=np.arange(80) // 8)
    assert "The interval is rough. It rests on only 10 groups." in found.explanation


def test_a_pass_opens_with_how_much_the_judge_left_unscored():
    report = judge.audit(model=[None] * 40 + HUMAN[40:], human=HUMAN)
    assert report.ok and "leaves out 40 rated items" in report.sentence()
    assert "leaves out" not in judge.audit(model=[None, *HUMAN[1:]], human=HUMAN).sentence()

import pytest

from assay import controls
from assay.errors import InputError
from assay.results import CannotCheck, Estimate, Verdict


def test_a_harness_that_passes_broken_work_fails():
    broken = controls.negative_control(broken=0.85, real=0.86)
    ruling = controls.Controls().add(broken).verdict(score=0.86)
    assert ruling == ruling.verdict == Verdict.FAIL
    assert not ruling.ok and not ruling
    assert "cannot tell broken from working" in " ".join(ruling.text().split())


def test_only_a_control_that_could_fail_earns_a_pass():
    run = controls.Controls()
    assert run.verdict(score=0.99) == "PROVISIONAL"
    run.add(controls.positive_control(1.0), controls.null_control(float("nan"), 0.99))
    assert run.verdict(score=0.99) == "PROVISIONAL"
    run.add(controls.negative_control(0.1, 0.99))
    assert run.verdict(score=0.99).ok


def test_a_later_pass_does_not_hide_a_failure():
    run = controls.Controls([controls.negative_control(0.9, 0.9), controls.negative_control(0, 1)])
    assert run.verdict() == "FAIL"


def test_the_score_must_itself_beat_the_controls_and_chance():
    run = controls.Controls().add(controls.null_control(null=0.6, real=0.9))
    assert run.verdict(score=0.62) == "FAIL"
    assert run.verdict(score=0.9, chance=0.9) == "FAIL"
    assert run.verdict(score=CannotCheck("No data.")) == "CANNOT_CHECK"


@pytest.mark.parametrize(
    ("control", "ok"),
    [
        (controls.negative_control(0.8, 0.85), True),
        (controls.negative_control(0.8, 0.85, margin=0.1), False),
        (controls.negative_control(["FAIL", "pass", None], Estimate(0.9, 0.8, 1, 40)), True),
        (controls.null_control(0.9, 0.5), False),
        (controls.positive_control(0.7), False),
        (controls.positive_control(0.7, expected=0.6), True),
        (controls.shuffle_control(0.52, chance=0.5), True),
        (controls.shuffle_control(0.7, real=0.9, chance=0.5), False),
        (controls.shuffle_control(0.88, real=0.9), False),
    ],
)
def test_each_control_holds_its_bar(control, ok):
    assert control.ok == ok
    assert controls.Control.from_json(control.as_json()) == control


def test_chance_is_the_majority_baseline_unless_asked():
    labels = ["pass"] * 8 + ["PASS", "fail", None]
    assert controls.chance_level(labels) == controls.chance_level({"a": 9, "b": 1}) == 0.9
    assert controls.chance_level(labels, "uniform") == 0.5
    assert controls.chance_level(labels, "proportional") == pytest.approx(0.82)
    assert isinstance(controls.chance_level([]), CannotCheck)


def test_misuse_names_its_cause():
    with pytest.raises(InputError, match="real= or chance="):
        controls.shuffle_control(0.5)
    with pytest.raises(InputError, match="not a control"):
        controls.Controls().add(0.5)


def test_percentages_are_held_to_the_same_bars_as_shares():
    assert not controls.negative_control(broken=85, real=86)
    assert not controls.shuffle_control(85, real=86)
    assert controls.shuffle_control(52, chance=50)
    assert controls.null_control(null=60, real=86)
    assert controls.negative_control(broken=85, real=86, margin=1)
    with pytest.raises(InputError, match="expected="):
        controls.positive_control(50)
    assert not controls.positive_control(50, expected=90)

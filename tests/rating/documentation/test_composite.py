import pytest

from assay.errors import InputError
from rating.scoring.composite import STARTING_CHECKS, STARTING_CRITERIA, Gate, Signals

GATE = Gate.starting()


def signals(rest=1.0, empty=False, **values):
    checks = {name: values.get(name, rest) for name in STARTING_CHECKS}
    return Signals(checks, {name: values.get(name, rest) for name in STARTING_CRITERIA}, empty)


@pytest.mark.parametrize(
    ("name", "points"),
    list(zip([*STARTING_CHECKS, *STARTING_CRITERIA], [25, 15, 10, 5, 20, 15, 10], strict=True)),
)
def test_starting_weights(name, points):
    assert GATE.composite(signals(0, **{name: 1})) == points


@pytest.mark.parametrize(
    ("given", "decision"),
    [
        (signals(accuracy=0), "publish"),
        (signals(accuracy=0, readability=0.98), "revise"),
        (signals(0, integrity=1, coverage=1, structure=1), "revise"),
        (signals(0, integrity=1, coverage=1, structure=0.99), "escalate"),
        (signals(integrity=0.9), "publish"),
        (signals(integrity=0.89), "reject"),
        (signals(empty=True), "reject"),
        (signals(clarity=None), "unscored"),
        (signals(integrity=None), "unscored"),
        (signals(clarity=None, integrity=0.5), "reject"),
    ],
)
def test_decisions(given, decision):
    assert GATE.rule(given).decision == decision


def test_an_unscored_criterion_never_publishes_even_at_no_weight():
    gate = Gate({"coverage": 1}, {"accuracy": 0}, ["accuracy"])
    assert gate.rule(signals(accuracy=None)).decision == "unscored"


def test_the_judge_never_stands_alone():
    with pytest.raises(InputError, match="never stands alone"):
        Gate({"integrity": 0.05}, {"accuracy": 0.95}, ["accuracy"])

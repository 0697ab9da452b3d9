"""Less evidence never gives a better verdict, and every door gives the same one."""

import json
from datetime import date, timedelta
from itertools import count

import numpy as np
import pytest

from assay.drift import Key, Run, Watch, check_file
from assay.drift.watch import verdict_of
from calibration.models import Monitor
from calibration.monitors import frozen
from calibration.monitors.state import monitor_state
from calibration.report.monitors import section
from tests.portal.api.conftest import MAKE, RUNS, api  # noqa: F401

BASELINE, RUN_COUNT, ONSET, N = 6, 11, 8, 40
NAMES = count()


def history(seed, drop):
    """`{run: {metric: scores}}`. From `ONSET` on, `helpful` is `drop` SDs worse."""
    random = np.random.default_rng(seed)

    def scores(level):
        own = random.normal(level, 1, N)
        return (own > -0.5).astype(float).tolist() if seed % 2 else own.round(2).tolist()

    return {
        str(date(2026, 1, 25) + timedelta(at)): {
            "helpful": scores(-drop * (at >= ONSET)),
            "polite": scores(0),
        }
        for at in range(RUN_COUNT)
    }


def changed(runs, places, change):
    """With `change` done to the scores of `helpful` in these runs. None leaves the metric out."""
    return {
        label: {
            metric: own
            for metric, scores in metrics.items()
            if (own := change(scores) if metric == "helpful" and at in places else scores)
        }
        for at, (label, metrics) in enumerate(runs.items())
    }


def worst_blanked(share):
    def blank(scores):
        worst = set(np.argsort(scores)[: round(share * N)])
        return [None if at in worst else score for at, score in enumerate(scores)]

    return blank


def renamed(runs, random):
    return {
        label: {m.title() if at >= ONSET else m: own for m, own in metrics.items()}
        for at, (label, metrics) in enumerate(runs.items())
    }


def shuffled(runs, random):
    return {label: runs[label] for label in map(str, random.permutation([*runs]))}


FALLEN, ALL = range(ONSET, RUN_COUNT), range(RUN_COUNT)
LOSSES = {
    "nothing": lambda runs, random: runs,
    "the worst scores blank": lambda runs, random: changed(
        runs, FALLEN, worst_blanked(random.uniform(0.3, 0.95))
    ),
    "most of every run blank": lambda runs, random: changed(
        runs, ALL, worst_blanked(random.uniform(0.55, 0.95))
    ),
    "whole runs blank": lambda runs, random: changed(runs, FALLEN, worst_blanked(1)),
    "the baseline blank": lambda runs, random: changed(runs, range(ONSET), worst_blanked(1)),
    "some of the baseline blank": lambda runs, random: changed(
        runs, random.choice(BASELINE, random.integers(1, 5), replace=False), worst_blanked(1)
    ),
    "rows dropped": lambda runs, random: changed(
        runs, FALLEN, lambda scores: scores[: random.integers(1, 20)]
    ),
    "only the best rows kept": lambda runs, random: changed(
        runs, FALLEN, lambda scores: sorted(scores)[-random.integers(1, 11) :]
    ),
    "the metric stops": lambda runs, random: changed(runs, FALLEN, lambda scores: None),
    "the metric is respelt": renamed,
    "runs out of order": shuffled,
}


def as_csv(runs):
    rows = [
        f"{label},{metric},{'' if score is None else score}"
        for label, metrics in runs.items()
        for metric, scores in metrics.items()
        for score in scores
    ]
    return "\n".join(["run,metric,value", *rows])


def figures(series):
    """Each metric's status and its points, as plain numbers."""
    return {
        own["metric"].lower(): (
            own["status"].replace("recovered", "no_drift"),
            [
                [p[x] for x in ("run", "n", "unscored", "status")]
                + [p[x] and round(p[x], 9) for x in ("mean", "average", "low", "high")]
                for p in own["points"]
            ],
        )
        for own in series
    }


def by_file(runs):
    report = check_file(as_csv(runs).encode(), baseline=BASELINE).as_json()
    json.dumps(report, allow_nan=False)
    return report["verdict"], figures(report["metrics"])


def watched(runs):
    watch = Watch(BASELINE)
    for label in sorted(runs):
        watch.add({Key(m): Run.of_scores(label, own) for m, own in runs[label].items()})
    return watch


def by_library(runs):
    return verdict_of(watched(runs).overall().state)


def by_api(api, runs, parts):  # noqa: F811
    api(MAKE, {"baseline_runs": BASELINE}, monitor=(name := f"m{next(NAMES)}"))
    sent = [
        {"run": label, "metrics": {m: {"scores": own} for m, own in metrics.items()}}
        for label, metrics in runs.items()
    ]
    for part in np.array_split(np.arange(len(sent)), parts):
        answer = api(RUNS, {"runs": [sent[at] for at in part]}, monitor=name).json()
    return answer["verdict"], Monitor.objects.get(name=name)


@pytest.mark.parametrize("loss", LOSSES)
def test_no_loss_of_evidence_turns_a_fall_into_a_pass(loss):
    for seed in range(12):
        runs = history(seed, drop=1.2)
        lessened = LOSSES[loss](runs, np.random.default_rng(seed))
        assert by_library(runs) == "FAIL"
        assert by_file(lessened)[0] == by_library(lessened) != "PASS", seed


@pytest.mark.parametrize("share", [0.1, 0.3, 0.45])
def test_blanks_never_narrow_the_interval_of_a_change(share):
    def width(runs):
        chart = watched(runs).chart(Key("helpful"))
        change = chart.change(len(FALLEN))
        return change.high - change.low

    def blank(scores):
        return [None] * round(share * N) + scores[round(share * N) :]

    for seed in range(6):
        runs = history(seed, drop=1.2)
        assert width(changed(runs, FALLEN, blank)) > width(runs), seed


@pytest.mark.parametrize(("seed", "loss"), [*enumerate(LOSSES)])
@pytest.mark.parametrize("drop", [0, 1.2])
def test_every_door_gives_the_same_answer(api, maintainer, tmp_path, seed, loss, drop):  # noqa: F811
    runs = LOSSES[loss](history(seed, drop), np.random.default_rng(seed))
    verdict, expected = by_file(runs)
    answered, sent = by_api(api, runs, parts=3)
    assert answered == section(sent)["verdict"] == by_library(runs) == verdict
    uploaded = Monitor.objects.create(name="uploaded", kind="sent", baseline_runs=BASELINE)
    (path := tmp_path / "scores.csv").write_text(as_csv(runs))
    with path.open("rb") as file:
        maintainer.post(f"/monitors/{uploaded.pk}/send/", {"scores": file})
    stored = frozen.dump(uploaded)
    stored["monitor"]["name"] = "thawed"
    for monitor in (sent, uploaded, frozen.restore(stored)):
        state = monitor_state(monitor, points=RUN_COUNT)
        assert (state["verdict"], figures(state["series"])) == (verdict, expected), monitor

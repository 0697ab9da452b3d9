"""What the test split says of a fitted gate: its targets, its rivals and its ablations."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from assay import judge, stats
from assay.figures import percent
from assay.results import CannotCheck, Estimate, Json
from calibration.gate_validation import fitted_gate
from calibration.gate_validation.fitted_gate import GOOD, Fitted, composites
from calibration.gate_validation.samples import GateData, GateRows
from rating.arrays.tables import Floats
from rating.scoring.composite import DECISIVE_GROUPS, Gate, GateStatus

SPEARMAN, KAPPA, REPEATABILITY = 0.70, 0.60, 0.90
WORST_FIRST = ("missed", "undecided", "met")
#: With more of the rated documents unscored than this, no target is met.
MOST_UNSCORED = 0.1
ONE_RUN = CannotCheck("The judge rated each document once. Repeatability needs two or more runs.")


def status(estimate: Estimate | CannotCheck, target: float) -> str:
    """Met or missed only if the whole interval says so."""
    if isinstance(estimate, CannotCheck) or estimate.low < target <= estimate.high:
        return "undecided"
    return "met" if estimate.low >= target else "missed"


def standing_of(targets: list[Json], number: int, *, simulated: bool) -> GateStatus:
    """The status of gate version `number`, which is that of the worst of its `targets`."""
    counts = Counter(target["status"] for target in targets)
    tally = ", ".join(f"{counts[s]} {s}" for s in reversed(WORST_FIRST) if counts[s])
    people = "simulated people" if simulated else "people"
    return GateStatus(
        f"Gate version {number} was tested against {people}. Of {len(targets)} targets: {tally}.",
        next(each for each in WORST_FIRST if counts[each]),
        number,
    )


def evaluate(sample: GateData, fitted: Fitted) -> Json:
    """Test the `fitted` gate on the test split. The caller must record this as a look."""
    trial = _Trial(sample, fitted)
    spearman = trial.spearman(trial.scores)
    published = trial.publishes(trial.scores, fitted.gate.publish)
    return {
        "spearman": spearman.as_json(),
        "targets": [
            trial.target("spearman", "Composite against people, Spearman", spearman, SPEARMAN),
            *trial.kappas(),
            trial.repeatability(),
        ],
        "decisions": {
            "published": trial.share(published),
            "right": trial.share(published == trial.good),
            "good_if_published": trial.share(np.where(published, trial.good, np.nan)),
            "published_if_good": trial.share(np.where(trial.good, published, np.nan)),
        },
        "comparisons": list(trial.comparisons()),
        "ablations": list(trial.ablations()),
    }


class _Trial:
    def __init__(self, sample: GateData, fitted: Fitted) -> None:
        self.sample, self.rows, self.gate = sample, sample.test, fitted.gate
        self.strength, self.start = fitted.strength, Gate.starting(sample.predicts)
        self.weights = sample.weights(self.gate)
        pairs = zip(self.rows.values, self.rows.empty, strict=True)
        signals = [sample.signals(values, empty=empty) for values, empty in pairs]
        self.scores = np.array([self.gate.composite(each) for each in signals], float)
        self.critical = np.array([bool(self.gate.critical_failure(each)) for each in signals])
        self.good = self.rows.human.round(9) >= GOOD

    def target(
        self,
        name: str,
        title: str,
        estimate: Estimate | CannotCheck,
        target: float,
        rows: GateRows | None = None,
        unscored: int = 0,
    ) -> Json:
        """`rows` are those behind the estimate, and `unscored` counts further ones that it lacks.

        `why` is there when the interval would decide, and may not.
        """
        found = {"name": name, "title": title, "target": target, "estimate": estimate.as_json()}
        sample, verdict = self.sample, status(estimate, target)
        groups = (self.rows if rows is None else rows).size["groups"]
        lacking = sample.unscored / (sample.unscored + len(sample.development) + len(sample.test))
        lacking += (1 - lacking) * unscored / len(self.rows)
        if verdict != "undecided" and groups < DECISIVE_GROUPS:
            why = f"It rests on {groups} groups, and deciding takes {DECISIVE_GROUPS}."
        elif verdict == "met" and lacking > MOST_UNSCORED:
            why = f"{percent(lacking)} of the rated documents lack a score."
        else:
            return found | {"status": verdict}
        return found | {"status": "undecided", "why": why}

    def spearman(self, scores: Floats) -> Estimate | CannotCheck:
        # Rounded, so that equal means stay tied however they were summed.
        return stats.spearman(scores.round(9), self.rows.human.round(9), **self.rows.sampling)

    def share(self, flags: Any) -> Json:
        return stats.share(np.asarray(flags, float), **self.rows.sampling).as_json()

    def publishes(self, scores: Floats, threshold: float) -> Any:
        return (scores >= threshold) & ~self.critical

    def row(self, name: str, title: str, scores: Floats) -> Json:
        """`change` is its Spearman minus the composite's, paired. None if they rank alike."""
        scores, change = scores.round(9), None
        ours, theirs = (np.unique(each, return_inverse=True)[1] for each in (scores, self.scores))
        if not np.array_equal(ours, theirs):
            human = self.rows.human.round(9)
            change = stats.difference(scores, self.scores, human, **self.rows.sampling).as_json()
        spearman = self.spearman(scores).as_json()
        return {"name": name, "title": title, "spearman": spearman, "change": change}

    def kappas(self) -> Iterator[Json]:
        """The judge's mean against people's median, each at the nearest level of the scale."""
        for column, (name, scale) in enumerate(self.sample.scales.items()):
            if name not in self.gate.criteria:
                continue
            levels = np.sort(scale.criterion.scale)
            kappa: Estimate | CannotCheck = CannotCheck("Kappa needs a scale with levels.")
            if len(levels):
                judged = self.rows.values[:, len(self.sample.checks) + column]
                judged = np.where(self.rows.empty, np.nan, judged)
                medians, steps = self.rows.medians[:, column], scale.shares(levels)
                kappa = stats.kappa(
                    _level(judged, steps),
                    _level(medians, steps),
                    "quadratic",
                    scale=range(len(levels)),
                    **self.rows.sampling,
                )
            title = f"Judge against people on {name}, weighted kappa"
            rated = self.rows[~self.rows.empty & np.isfinite(self.rows.medians[:, column])]
            yield self.target("kappa", title, kappa, KAPPA, rated) | {"criterion": name}

    def repeatability(self) -> Json:
        """Whether the composite lands in the same band, whichever run of the judge it takes."""
        rows, static = self.rows[~self.rows.empty], len(self.sample.checks)
        by_run = [
            [
                self.gate.composite(self.sample.signals(np.concatenate([values[:static], said])))
                for values, said in zip(rows.values, rows.runs[:, run], strict=True)
            ]
            for run in range(rows.runs.shape[1])
        ]
        scores = np.array(by_run, float)
        repeated, bands = (
            np.isfinite(scores).sum(axis=0) > 1,
            (self.gate.escalate, self.gate.publish),
        )
        found: Estimate | CannotCheck = ONE_RUN
        if repeated.sum() > 1:
            found = judge.repeatability(scores, bands=bands, groups=rows.groups).estimate or ONE_RUN
        return self.target(
            "repeatability",
            "Repeatability",
            found,
            REPEATABILITY,
            rows[repeated],
            int((~repeated).sum()),
        )

    def comparisons(self) -> Iterator[Json]:
        sample, rows = self.sample, self.rows
        starting = sample.weights(self.start)
        yield self.row("judge", "The judge alone", rows.values @ (starting * sample.is_judged))
        yield self.row("starting", "The starting weights", composites(rows, starting))
        ridge = fitted_gate.ridge_baseline(sample.development, rows)
        yield self.row("ridge", "A free ridge fit", ridge)
        last = np.where(self.critical, self.scores - 1000, self.scores)
        yield self.row("rejected_last", "The composite, with rejected documents last", last)

    def ablations(self) -> Iterator[Json]:
        """Each part removed in turn. What remains is fitted again, on the development split."""
        sample, columns = self.sample, np.arange(len(self.weights))
        for column, name in enumerate(sample.names):
            is_judged = sample.is_judged[column]
            if name in (self.gate.criteria if is_judged else self.gate.checks):
                title = f"Without the judge's {name}" if is_judged else f"Without {name}"
                yield self._without(name, title, columns == column)
        if len(self.gate.criteria) > 1:
            yield self._without("judge", "Without the judge", sample.is_judged)
        rule = self.row("critical_failure", "Without the critical-failure rule", self.scores)
        yield rule | {"right": self.share((self.scores >= self.gate.publish) == self.good)}

    def _without(self, name: str, title: str, gone: Any) -> Json:
        development, weights = self.sample.development, np.zeros(len(gone))
        prior = self.sample.weights(self.start)[~gone]
        x = development.values[:, ~gone]
        weights[~gone] = fitted_gate.shrunk_slopes(x, development.human, prior, self.strength)
        _, publish = fitted_gate.thresholds(
            composites(development, weights), development.human, self.start
        )
        scores = composites(self.rows, weights)
        right = self.share(self.publishes(scores, publish) == self.good)
        return self.row(name, title, scores) | {"right": right}


def _level(shares: Floats, levels: Floats) -> Floats:
    """The index of the nearest level. Halfway goes to the even one, which favours neither end."""
    return np.interp(shares, levels, np.arange(len(levels))).round(6).round()

"""The controls that every audit runs on its judge."""

from dataclasses import replace

import numpy as np

from assay import controls
from assay.controls import Control, Controls
from assay.figures import percent
from assay.judge.audit_data import Judged, Mask
from assay.judge.findings import Agreement
from assay.labels import Floats, row_mean
from assay.results import CannotCheck, Estimate, Verdict
from assay.stats.votes import crossed

FEWEST = 10
POSITIVE_FLOOR = 0.8
SHUFFLES = 5
MOST_SHUFFLED = 20_000
UNDECIDED = "That is too close to call."


def run(judged: Judged, agreement: Agreement) -> Controls:
    """The null, known-output and shuffle controls. The first and last need `agreement`'s kappa."""
    kappa = agreement.kappa
    if isinstance(kappa, CannotCheck):
        null, shuffle = (_skipped(kind, kappa.reason) for kind in ("null", "shuffle"))
    else:
        null, shuffle = _null(judged, agreement, kappa), _shuffle(judged, kappa)
    return Controls([null, *_known_outputs(judged), shuffle])


def _skipped(kind: str, reason: str) -> Control:
    return Control(kind, Verdict.CANNOT_CHECK, reason)


def _null(judged: Judged, agreement: Agreement, kappa: Estimate) -> Control:
    comparison = judged.comparison
    if comparison.panel.scale.weights:
        words = f"Always giving one score has a kappa of 0; this judge has {kappa.value:z.2f}."
        return replace(controls.null_control(0, kappa), explanation=words)
    people = comparison.panel.votes.take(comparison.scored)
    items, (said,), shares = crossed(people)
    weights = comparison.sampling.weights(comparison.scored)[items] * shares
    counts = np.bincount(np.unique(said, return_inverse=True)[1], weights)
    control = controls.null_control(
        controls.chance_level(dict(enumerate(counts))), agreement.raw, margin=0
    )
    assert control.observed is not None and control.reference is not None
    words = (
        f"Always giving people's commonest label would match them {percent(control.observed, 1)} "
        f"of the time; this judge does {percent(control.reference, 1)}."
    )
    control = replace(control, explanation=words)
    return _unless_close(control, agreement.raw, control.observed) if kappa.low > 0 else control


def _unless_close(control: Control, found: Estimate | CannotCheck, bar: float | None) -> Control:
    """A control has not failed while the judge's interval reaches the bar."""
    if control.ok or isinstance(found, CannotCheck) or bar is None or found.high <= bar:
        return control
    words = f"{control.explanation} {UNDECIDED}"
    return replace(control, verdict=Verdict.PROVISIONAL, explanation=words)


def _shuffle(judged: Judged, kappa: Estimate) -> Control:
    whole = judged.quick
    random = np.random.default_rng(whole.sampling.seed)
    used = np.flatnonzero(whole.scored & whole.panel.rated)
    # Sorted by what was said of them, so that the order of the items changes nothing.
    used = used[np.lexsort([*whole.judge[:, used], *whole.panel.votes.labels[:, used]])]
    part = whole.take(random.permutation(used)[:MOST_SHUFFLED])
    deals = (random.permutation(len(part.blanks)) for _ in range(SHUFFLES))
    found = [replace(part, votes=part.votes.take(dealt)).seen for dealt in deals]
    control = controls.shuffle_control([k.value for k in found if isinstance(k, Estimate)], kappa)
    if control.observed is None:
        return control
    words = (
        f"With its verdicts dealt to the wrong items, kappa is {control.observed:z.2f}; "
        f"with the right ones, {kappa.value:z.2f}."
    )
    return replace(control, explanation=words)


def _known_outputs(judged: Judged) -> tuple[Control, Control]:
    """Outputs that people found bad are the negative control, and good ones the positive."""
    sheet, verdicts = judged.sheet, judged.comparison.verdicts
    if not sheet.is_ranked:
        verdicts = CannotCheck("No category is known to be good or bad.")
    if isinstance(verdicts, CannotCheck):
        return _skipped("negative", verdicts.reason), _skipped("positive", verdicts.reason)
    levels = sheet.panel.scale.levels
    low, high = (0, 1) if sheet.is_rate else (levels[0], levels[-1])
    said, rated = (
        (sheet.outputs(scores).ravel() - low) / ((high - low) or 1)
        for scores in (row_mean(sheet.scores(verdicts)), sheet.human)
    )
    sampling = sheet.items.sampling.stacked(sheet.outputs(sheet.human))
    bad, good = (~np.isnan(said) & side for side in (rated < 0.4, rated >= 0.75))

    def mean(values: Floats, chosen: Mask) -> float:
        return float(np.average(values[chosen], weights=sampling.weights(chosen)))

    if good.sum() < FEWEST:
        reason = (
            f"It needs verdicts on {FEWEST} outputs that people rated well, and has {good.sum()}."
        )
        return _skipped("negative", reason), _skipped("positive", reason)
    accepts = (said >= 0.5).astype(float)
    positive = controls.positive_control(mean(accepts, good), POSITIVE_FLOOR)
    assert positive.observed is not None
    words = (
        f"Of {good.sum():,} outputs that people rated well, it accepts "
        f"{percent(positive.observed)}; it must accept {percent(POSITIVE_FLOOR)}."
    )
    share = sampling.share(np.where(good, accepts, np.nan))
    positive = _unless_close(replace(positive, explanation=words), share, POSITIVE_FLOOR)
    if bad.sum() < FEWEST:
        reason = (
            f"It needs verdicts on {FEWEST} outputs that people rated badly, and has {bad.sum()}."
        )
        return _skipped("negative", reason), positive
    negative = controls.negative_control(mean(said, bad), mean(said, good))
    words = (
        f"From 0 to 1, it gives {negative.observed:.2f} to {bad.sum():,} outputs that people rated "
        f"badly and {negative.reference:.2f} to those they rated well; "
        f"the gap must be {controls.MARGIN:g}."
    )
    return replace(negative, explanation=words), positive

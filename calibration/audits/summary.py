"""A study's calibration: every judge on every criterion, as plain JSON with its stamps."""

from collections import defaultdict
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import numpy as np

import assay
from assay import stats
from assay.judge.findings import TITLES, Report
from assay.judge.thresholds import Thresholds
from assay.results import CannotCheck, Estimate
from calibration.audits import chart_data, evidence, held_out, judge_audit, people
from calibration.audits.corrected import corrected_scores
from calibration.audits.criterion_data import Judged, Sheet
from calibration.audits.study_data import Scope
from rating.arrays import StudyData
from rating.judges.refusals import refusal_note
from rating.models import Rater

VERSION = 1
MOST_LISTED_SYSTEMS = 100
MOST_CLOSE_RIVALS = 20


def compute(data: StudyData, thresholds: dict[str, float], **scope: Any) -> dict[str, Any]:
    """Audit every judge against `thresholds`. `scope` holds fields of a `Scope`."""
    part, bars = Scope(data, **scope), Thresholds.of(thresholds)
    labels, humans, rows = labels_of(data), [], []
    by_judge: dict[int, list[Judged]] = defaultdict(list)
    for criterion in data.criteria:
        sheet = part.sheet(criterion)
        humans.append(people.among_people(sheet) | {"sample": _sample(data, sheet)})
        judges = part.judges(sheet, bars.min_labels)
        for judged in judges:
            ahead = [labels[rival.rater.pk] for rival in _trailing(judged, judges)]
            row = _row(judged, labels[judged.rater.pk], bars, part, sheet)
            rows.append(row | {"ahead_of": ahead})
            by_judge[judged.rater.pk].append(judged)
    return {
        "version": VERSION,
        "judges": rows,
        "humans": humans,
        "alt_tests": [
            _names(criteria[0].rater, labels[pk]) | people.stand_in(criteria)
            for pk, criteria in by_judge.items()
        ],
        "items": int(part.kept.sum()),
        "systems": system_names(data)[:MOST_LISTED_SYSTEMS],
        "without": list(part.without),
        "left_out": [str(rater) for rater in data.left_out],
        "groups": len(data.items.group_names),
        "thresholds": bars,
        "stamps": stamps(part),
    }


def stamps(scope: Scope) -> dict[str, Any]:
    """What it takes to get the same figures again: the data's hash, the seed and the versions."""
    return {
        "data_hash": scope.data.hash,
        "rubric_version": scope.data.rubric.version,
        "seed": scope.used_seed,
        "resamples": scope.resamples,
        "resampled": scope.resampled,
        "packages": {"assay": assay.__version__} | {p: version(p) for p in ("numpy", "scipy")},
    }


def labels_of(data: StudyData) -> dict[int, str]:
    """By rater's id. A judge's version is given where its name has several."""
    raters = data.judges + data.checks
    revised = {rater.name for rater in raters if rater.version > 1}
    return {rater.pk: rater.label(numbered=rater.name in revised) for rater in raters}


def _sample(data: StudyData, sheet: Sheet) -> dict[str, Any]:
    sample, weighted = data.sample(sheet.criterion), sheet.items.sampling.probabilities is not None
    return {"random": sample.is_random, "reason": sample.reason, "weighted": weighted}


def _names(rater: Rater, label: str) -> dict[str, Any]:
    return {"judge": rater.name, "prompt": rater.prompt, "label": label, "judge_id": rater.pk}


def strays(judged: Judged) -> int:
    """How many of its numbers lie outside the declared scale, codes for "none" among them."""
    coded = sum(int(np.isin(runs, judged.codes).sum()) for runs in judged.runs.values())
    return judged.comparison.strays + coded if judged.sheet.criterion.levels else 0


def _why(report: Report) -> str:
    """The checks that hold the judge back, in a word or two each."""
    return ", ".join(TITLES[finding.name] for finding in report.causes).capitalize()


def _trailing(judged: Judged, judges: list[Judged]) -> list[Judged]:
    """The judges whose kappa is clearly lower. Close ones are compared on the same items."""
    ours = judged.comparison.agreement
    clear: list[Judged] = []
    close: list[Judged] = []
    for rival in judges:
        theirs = rival.comparison.agreement
        if (
            isinstance(ours, Estimate)
            and isinstance(theirs, Estimate)
            and theirs.value < ours.value
        ):
            (clear if theirs.high < ours.low else close).append(rival)
    for rival in close if len(close) <= MOST_CLOSE_RIVALS else ():
        one, other = held_out.on_shared_labels(judged, rival)
        if isinstance(gap := one.quick.less(other.quick), Estimate) and gap.low > 0:
            clear.append(rival)
    return clear


def _row(judged: Judged, label: str, bars: Thresholds, part: Scope, whole: Sheet) -> dict[str, Any]:
    """`whole` has every label, and the judge's own sheet those that count for it."""
    rater, sheet, terms = judged.rater, judged.sheet, part.terms(judged)
    report, drawn = judge_audit.audit(judged, bars, terms), int(part.data.items.drawn.sum())
    agreement = report.agreement
    is_check = rater.kind == Rater.Kind.CHECK
    details, unrated = agreement.details, len(sheet.items.ids) > whole.rated
    corrected = corrected_scores(replace(judged, sheet=whole), part) if unrated else []
    return _names(rater, label) | {
        "kind": rater.kind,
        "model": rater.model,
        "prompt_hash": rater.prompt_hash,
        "identity": rater.identity,
        "judge_version": None if is_check else max(rater.version, 1),
        "imported": rater.is_imported,
        "held_out": held_out.account(agreement, terms, bars) | {"drawn": drawn},
        "sampling": rater.sampling,
        "sampling_note": refusal_note(rater) or None,
        "criterion": sheet.criterion.name,
        "criterion_id": sheet.criterion.pk,
        "verdict": str(report.verdict),
        "sentence": report.sentence("The hidden check" if is_check else label),
        "why": _why(report),
        "on_scale": not isinstance(judged.comparison.verdicts, CannotCheck),
        "spearman": judge_audit.correlation(judged, stats.spearman),
        "kendall": judge_audit.correlation(judged, stats.kendall),
        "kappa": agreement.estimate,
        "weights": details["weights"],
        "accuracy": agreement.raw,
        "chance": agreement.chance,
        **judge_audit.strict_figures(judged, judged.comparison),
        "ties": details["ties"],
        "kappa_by_rater": details["by_rater"],
        "unscored": judged.unscored,
        "strays": strays(judged),
        "findings": report.findings,
        "repeatability": report.repeatability,
        "slices": report.slices,
        "controls": report.controls,
        "evidence": evidence.gather(judged, report),
        "corrected": corrected,
        "confusion": chart_data.confusion(judged),
        "scatter": chart_data.scatter(judged),
    }


def system_names(data: StudyData) -> list[str]:
    """The names of the study's systems, in order."""
    return [name for name in data.items.system_names if name]

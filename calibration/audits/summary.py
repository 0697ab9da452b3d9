"""A study's calibration: every judge on every criterion, as plain JSON with its stamps."""

from collections import Counter, defaultdict
from importlib.metadata import version
from typing import Any

import numpy as np

import assay
from assay import stats
from assay.judge.findings import TITLES, Agreement, Report, plain
from assay.judge.thresholds import Thresholds
from assay.results import CannotCheck, Verdict
from calibration.audits import checks, controls, evidence, people, plots
from calibration.audits.corrected import corrected_scores
from calibration.audits.loading import Scope
from calibration.audits.sheets import Judged, Sheet
from rating.arrays import StudyData
from rating.models import Rater

VERSION = 1
MOST_LISTED_SYSTEMS = 100


def compute(data: StudyData, thresholds: dict[str, float], **scope: Any) -> dict[str, Any]:
    part, bars = Scope(data, **scope), Thresholds.of(thresholds)
    labels, drawn, humans, rows = _labels(data), _drawn(data), [], []
    by_judge: dict[int, list[Judged]] = defaultdict(list)
    for criterion in data.criteria:
        sheet = part.sheet(criterion)
        humans.append(people.among_people(sheet) | {"sample": _sample(data, sheet)})
        judges = part.judges(sheet)
        agreements = {judged.rater: checks.agreement_of(judged, bars) for judged in judges}
        for judged in judges:
            rows.append(_row(judged, labels[judged.rater.pk], agreements, bars, drawn))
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
        "systems": [name for name in data.items.system_names if name][:MOST_LISTED_SYSTEMS],
        "without": list(part.without),
        "left_out": [str(rater) for rater in data.left_out],
        "groups": len(data.items.group_names),
        "thresholds": bars.as_json(),
        "stamps": stamps(part),
    }


def stamps(scope: Scope) -> dict[str, Any]:
    return {
        "data_hash": scope.data.hash,
        "rubric_version": scope.data.rubric.version,
        "seed": scope.used_seed,
        "resamples": scope.resamples,
        "resampled": scope.resampled,
        "packages": {"assay": assay.__version__} | {p: version(p) for p in ("numpy", "scipy")},
    }


def _labels(data: StudyData) -> dict[int, str]:
    """Judges of one name are told apart by their identities."""
    raters = data.judges + data.checks
    uses = Counter(map(str, raters))
    return {r.pk: f"{r} #{r.short_identity}" if uses[str(r)] > 1 else str(r) for r in raters}


def _drawn(data: StudyData) -> dict[str, int]:
    """How many items have been drawn for people: of each system, and under "" of any."""
    items = data.items
    counts = np.bincount(items.systems[items.drawn], minlength=len(items.system_names)).tolist()
    return dict(zip(items.system_names, counts, strict=False)) | {"": sum(counts)}


def _sample(data: StudyData, sheet: Sheet) -> dict[str, Any]:
    sample, weighted = data.sample(sheet.criterion), sheet.items.sampling.probabilities is not None
    return {"random": sample.is_random, "reason": sample.reason, "weighted": weighted}


def _names(rater: Rater, label: str) -> dict[str, Any]:
    return {"judge": rater.name, "prompt": rater.prompt, "label": label, "judge_id": rater.pk}


def _why(report: Report) -> str:
    """The checks that hold the judge back, in a word or two each."""
    if report.verdict not in (Verdict.FAIL, Verdict.PROVISIONAL):
        return ""
    titles = (TITLES[f.name] for f in report.findings if f.verdict == report.verdict)
    return ", ".join(titles).capitalize()


def _row(
    judged: Judged,
    label: str,
    agreements: dict[Rater, Agreement],
    bars: Thresholds,
    drawn: dict[str, int],
) -> dict[str, Any]:
    rater, sheet, agreement = judged.rater, judged.sheet, agreements[judged.rater]
    prompts = {
        f"prompt {other.prompt or 'as written'}": found.estimate
        for other, found in agreements.items()
        if other.name == rater.name and other != rater and not (other.identity or rater.identity)
    }
    report = checks.audit(judged, agreement, prompts, bars)
    run = controls.for_judge(judged, agreement)
    is_check = rater.kind == Rater.Kind.CHECK
    details, unrated = agreement.details, len(sheet.items.ids) > sheet.rated
    corrected = corrected_scores(judged) if unrated else []
    return plain(
        _names(rater, label)
        | {
            "kind": rater.kind,
            "model": rater.model,
            "prompt_hash": rater.prompt_hash,
            "identity": rater.identity,
            "sampling": rater.sampling,
            "criterion": sheet.criterion.name,
            "criterion_id": sheet.criterion.pk,
            "verdict": str(report.verdict),
            "sentence": report.sentence("The hidden check" if is_check else label),
            "why": _why(report),
            "on_scale": not isinstance(judged.comparison.verdicts, CannotCheck),
            "spearman": checks.correlation(judged, stats.spearman),
            "kendall": checks.correlation(judged, stats.kendall),
            "kappa": agreement.estimate,
            "weights": details["weights"],
            "accuracy": agreement.raw,
            "chance": agreement.chance,
            **checks.strict_figures(judged, judged.comparison),
            "ties": details["ties"],
            "kappa_by_rater": details["by_rater"],
            "unscored": judged.unscored,
            "strays": judged.comparison.strays if sheet.criterion.levels else 0,
            "findings": [finding.as_json() for finding in report.findings],
            "repeatability": report.repeatability,
            "controls": run.as_json(),
            "evidence": evidence.gather(judged, report, run, bars),
            "corrected": [each | {"drawn": drawn[each["system"]]} for each in corrected],
            "confusion": plots.confusion(judged),
            "scatter": plots.scatter(judged),
        }
    )

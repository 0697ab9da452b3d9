"""The job that validates a gate: fit a version, take its one look, and freeze a golden set."""

from dataclasses import asdict
from importlib.metadata import version as package_version
from typing import Any

from django.utils import timezone

import assay
from assay import stats
from assay.errors import InputError
from assay.hashes import digest
from assay_site import jobs
from assay_site.jobs import Lease
from assay_site.models import LogEntry
from calibration.gate_validation import evaluation, fitted_gate, samples
from calibration.gate_validation.fitted_gate import Fitted
from calibration.gate_validation.samples import GateData
from calibration.models import GateTrial
from rating import arrays, holdout
from rating.arrays import StudyData
from rating.documentation import frozen, setups
from rating.documentation.setups import Wish
from rating.judges.identity import judge_behind
from rating.models import GateVersion, Rater, Study
from rating.scoring import golden
from rating.scoring.composite import Gate, GateStatus


def start_trial(
    study: Study, wish: Wish, *, looks: bool = True, renews_golden: bool = False, by: object = None
) -> GateTrial:
    """It calls no model. The same data and wish give the same version, and no further look."""
    return jobs.submit(
        GateTrial(
            study=study,
            wish=asdict(wish),
            looks=looks,
            renews_golden=renews_golden,
            by=str(by or "the command line"),
        )
    )


def perform(trial: GateTrial, lease: Lease) -> None:
    wish, data = Wish(**trial.wish), arrays.load(trial.study)
    predicts = setups.chosen_criteria(data.rubric, wish.criterion)
    rater = setups.best_judge(data, setups.judges_named(trial.study, wish), predicts)
    if rater is None:
        raise InputError(
            f"{wish.judge or 'A judge'} has yet to rate these documents. First press Score "
            "documents on the pack's page, or run `assay score`."
        )
    if not data.humans:
        raise InputError("No person has rated a document yet. Invite some from the study's page.")
    sample = samples.load(data, rater, predicts, lease)
    judge = [rater.name, rater.prompt, rater.identity, data.rubric.version]
    key = digest([fitted_gate.METHOD, judge, sample.hash])
    versions = trial.study.gate_versions.filter(digest=key)
    version = versions.first() or _fitted(data, rater, sample)
    test = None
    if trial.looks and version.test is None:
        assert version.fit
        test = evaluation.evaluate(sample, Fitted(Gate(**version.gate), version.fit["strength"]))
    with lease.write():
        Study.objects.select_for_update().get(pk=trial.study_id)
        version = versions.first() or _stored(version, key)
        if test and version.test is None:
            _record_look(version, test, trial.by)
        versions.update(chosen=timezone.now())
        _freeze_golden(data, sample, renew=trial.renews_golden)
        lease.finish(version=version)


def _fitted(data: StudyData, rater: Rater, sample: GateData) -> GateVersion:
    fitted, rows = fitted_gate.fit(sample), sample.development
    scores = fitted_gate.composites(rows, sample.weights(fitted.gate))
    drawn = data.sample(sample.scales[sample.predicts[0]].criterion)
    fit = {
        "strength": fitted.strength,
        "starting": Gate.starting(sample.predicts).as_json(),
        "development": rows.size,
        "test": sample.test.size,
        "unscored": sample.unscored,
        "sample": {"random": drawn.is_random, "reason": drawn.reason},
        "left_out": [str(each) for each in data.left_out],
        "spearman": stats.spearman(scores, rows.human.round(9), **rows.sampling).as_json(),
        "stamps": _stamps(data, rater, sample),
    }
    judge = judge_behind(rater)
    return GateVersion(
        study=data.study,
        rubric=data.rubric,
        rater=rater,
        judge=judge and asdict(judge),
        gate=fitted.gate.as_json(),
        fit=fit,
    )


def _stamps(data: StudyData, rater: Rater, sample: GateData) -> dict[str, Any]:
    return {
        "judge": rater.name,
        **{name: getattr(rater, name) for name in ("prompt", "model", "prompt_hash", "identity")},
        "rubric_version": data.rubric.version,
        "data_hash": data.hash,
        "sample_hash": sample.hash,
        "split_hash": sample.split.hash,
        "method": fitted_gate.METHOD,
        "seed": 0,
        "packages": {"assay": assay.__version__}
        | {name: package_version(name) for name in ("numpy", "scipy", "tree-sitter")},
    }


def _stored(version: GateVersion, key: str) -> GateVersion:
    version.number, version.digest = frozen.next_number(version.study), key
    why = f"version {version.number} was fitted on the development split, and has not been tested."
    version.standing = GateStatus.unvalidated(why, version.number).as_json()
    version.save()
    return version


def _record_look(version: GateVersion, test: dict[str, Any], by: str) -> None:
    study = version.study
    standing = evaluation.standing_of(test["targets"], version.number, simulated=study.simulated)
    version.test, version.standing = test, standing.as_json()
    version.looked_at, version.looked_by = timezone.now(), by
    version.save()
    LogEntry.record(by, "looked at the test split for", version)
    holdout.record_gate_look(version)


def _freeze_golden(data: StudyData, sample: GateData, *, renew: bool) -> None:
    """A set that people have rated stays, since monitors compare with it."""
    current = data.study.golden_sets.order_by("pk").last()
    tested = set(sample.test.keys)
    if renew or not current or not current.people or tested & current.people.keys():
        golden.freeze_golden(data)

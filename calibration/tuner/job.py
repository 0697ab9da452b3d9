"""The job that mends a judge: try the ways in order of cost, choose one, and look once."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from django.db import transaction

from assay.errors import InputError
from assay.figures import percent
from assay.judge import blend
from assay.judge.findings import Result
from assay.judge.looks import lowest
from assay.judge.thresholds import Thresholds
from assay.results import CannotCheck, Estimate, plain
from assay_site import jobs
from assay_site.jobs import Lease
from assay_site.models import LogEntry
from calibration.audits.criterion_data import Judged
from calibration.audits.held_out import look_key
from calibration.audits.study_data import Scope
from calibration.audits.verdicts import StudyAudit
from calibration.models import Tuning
from calibration.tuner.bench import Bench, Proposal
from rating import holdout
from rating.judges import blends
from rating.judges.identity import Judge
from rating.judges.runs import start_run
from rating.models import Criterion, Rater, Rating, Study
from rounds.batch.caps import Cap
from rounds.batch.sender import wait_for_turn
from rounds.models import Call
from rounds.providers import parse_model

if TYPE_CHECKING:
    from calibration.tuner.prompt_search import Search

REWRITES, MOST_REWRITES = 8, 100
NOTHING_BETTER = "Nothing that was tried did better on the development labels."


def start_tuning(
    study: Study,
    *,
    criterion: Criterion | None = None,
    judge: Rater | None = None,
    model: str = "",
    rewrites: int = REWRITES,
    cap: Cap | None = None,
    by: object = None,
) -> Tuning:
    """Mend `judge`, or else the best one, on `criterion`, or else the one where it does worst.

    Without a `model` to rewrite the prompt, no call is made. The same request joins the one under
    way, and no answer that an earlier one got is paid for again.
    """
    if not 1 <= rewrites <= MOST_REWRITES:
        raise InputError(f"Rewrites is {rewrites}, but must be from 1 to {MOST_REWRITES}.")
    if model:
        parse_model(model).endpoint()
        model = str(parse_model(model))
        if not study.items.exclude(text="", text_b="").exists():
            raise InputError(f"{study} has no outputs to show a judge, so leave the model out.")
    cap, named = cap or Cap(), {"criterion": criterion, "judge": judge}
    plan = {"model": model, "rewrites": rewrites} | {k: v for k, v in named.items() if v}
    with transaction.atomic():
        Study.objects.select_for_update().get(pk=study.pk)
        under_way = study.tunings.filter(state__in=Tuning.UNFINISHED, error="", **plan).first()
        budget = {"max_tokens": cap.tokens, "max_cost": cap.cost}
        return under_way or jobs.submit(
            Tuning(study=study, by=str(by or "the command line"), **plan, **budget)
        )


def perform(tuning: Tuning, lease: Lease) -> None:
    from calibration.tuner.prompt_search import Capped, Search  # It loads gepa.

    wait_for_turn(tuning, lease)
    scope, bars = StudyAudit(tuning.study).loaded()
    bench = _bench(tuning, scope)
    lease.update(criterion=bench.criterion, judge=bench.base.rater)
    more, why = bench.shortfall(bars.min_labels)
    if more:
        refusal = dict.fromkeys(["before", "after", "gain"], CannotCheck(why).as_json())
        lease.finish(
            result=refusal | {"sentence": why, "more": more, "adopted": False, "tried": []}
        )
        return
    proposals, among = bench.free_proposals(), bench.development
    search = Search(tuning, lease, bench) if tuning.model else None
    try:
        if search:
            proposals += search.proposals()
            among = np.isin(range(len(among)), search.to_choose_on)
        kappas = [bench.kappa(proposal.verdicts, among) for proposal in proposals]
        best = proposals[blend.chosen(kappas)]
        runs = {}
        if best.judge and best.judge.blend:
            runs = bench.runs_of_blend(best.judge)
        elif best.judge and search:
            runs = search.runs(best.judge, np.flatnonzero(bench.test).tolist())
    except Capped:
        lease.finish(capped=True)
        return
    tried = [
        {"method": proposal.method, "kappa": round(kappa, 4), "chosen": proposal is best}
        for proposal, kappa in zip(proposals, kappas, strict=True)
    ]
    before, after = bench.held_out_pair(best.judge, runs)
    figures = {"before": before.comparison.agreement, "after": after.comparison.agreement}
    figures["gain"] = _gain(before, after)
    with lease.write():
        look = _record_look(tuning, bench, best)
        objection = _objection(figures, look, after, bars) if best.judge else NOTHING_BETTER
        version = _keep(tuning, lease, bench, best, search, adopts=not objection)
        result = plain(figures) | {"method": best.method, "adopted": not objection, "look": look}
        result |= {"tried": tried, "chosen_on": int(among.sum()), "more": 0}
        words = _sentence(bench, best, figures, version, objection)
        lease.finish(result=result | {"sentence": words}, version=version)


def _bench(tuning: Tuning, scope: Scope) -> Bench:
    criteria = [c for c in scope.data.criteria if tuning.criterion_id in (None, c.pk)]
    benches = (Bench.of(scope, c, tuning.judge, asks=bool(tuning.model)) for c in criteria)
    if not (found := [bench for bench in benches if bench]):
        who, what = tuning.judge or "No judge", tuning.criterion or tuning.study
        verb = "has not rated" if tuning.judge else "has rated"
        raise InputError(f"{who} {verb} {what} under its current rubric. Run a judge first.")
    return min(found, key=lambda b: (not b.development.any(), b.kappa(b.verdicts_of(b.base))))


def _gain(before: Judged, after: Judged) -> Result:
    kappa = before.comparison.agreement
    if after is before:
        return Estimate(0, 0, 0, kappa.n) if isinstance(kappa, Estimate) else kappa
    return after.comparison.less(before.comparison)


def _record_look(tuning: Tuning, bench: Bench, best: Proposal) -> int | None:
    if not (judge := best.judge):
        return None
    rubric, name = bench.scope.data.rubric, bench.criterion.name
    key = look_key(judge.blend and judge.blend["fits"][name], judge.identity(rubric)["identity"])
    subject = f"{bench.base.rater}, tuned: {best.method}"
    return holdout.record_look(rubric, name, key, subject, by=tuning.by)


def _objection(
    figures: dict[str, Result], look: int | None, after: Judged, bars: Thresholds
) -> str:
    """Why this is no gain, or nothing. A judge that had no kappa gains by having one above 0."""
    had_kappa = isinstance(figures["before"], Estimate)
    gain = figures["gain" if had_kappa else "after"]
    if isinstance(gain, CannotCheck):
        return gain.reason
    if lowest(gain, look or 1) <= 0:
        often = f", at look {look} at these labels" * (gain.low > 0)
        return f"That cannot be told from no gain{often}."
    if after.unscored_share > bars.max_unscored:
        return f"It left {percent(after.unscored_share)} of them unscored."
    return ""


def _keep(
    tuning: Tuning,
    lease: Lease,
    bench: Bench,
    best: Proposal,
    search: "Search | None",
    *,
    adopts: bool,
) -> Rater | None:
    """The new version. A prompt that did not gain stays a candidate, since it was paid for."""
    judge, rubric = best.judge, bench.scope.data.rubric
    if not judge or (judge.blend and not adopts):
        return None
    tuning.study.touch()
    rater = judge.rater(rubric, candidate=not adopts)
    if judge.blend:
        blends.save(blends.derive(judge, rubric))
    elif search:
        Rating.objects.bulk_create(search.ratings_for(rater), ignore_conflicts=True)
        if adopts:
            _follow_up(tuning, lease, bench, judge)
    if adopts:
        LogEntry.record(tuning.by, f"tuned {bench.base.rater} into {rater} in", tuning.study)
    return rater if adopts else None


def _follow_up(tuning: Tuning, lease: Lease, bench: Bench, judge: Judge) -> None:
    """What is left of the budget goes to the checks that the earlier version had to face."""
    last = bench.source.rater.runs.filter(run="", again=False).order_by("pk").last()
    tokens, cost = Call.objects.of(tuning).spent()
    left = tuning.max_tokens - tokens, tuning.max_cost and tuning.max_cost - cost
    if last and (last.probes or last.repeats > 1):
        cap = Cap(max(left[0], 1), left[1] and max(left[1], 1e-6))
        plan: dict[str, Any] = {"repeats": last.repeats, "probes": last.probes, "only_rated": True}
        lease.update(follow_up=start_run(tuning.study, judge, cap=cap, **plan))


def _sentence(
    bench: Bench, best: Proposal, figures: dict[str, Any], version: Rater | None, objection: str
) -> str:
    base, criterion = bench.base.rater, bench.criterion
    before, after, gain = (
        replace(f, rough="") if isinstance(f, Estimate) else None for f in figures.values()
    )
    unchanged = f"No gain for {base} on {criterion}, so nothing changed."
    if not best.judge:
        kappa = f" Its held-out kappa is {before}." if before else ""
        return f"{unchanged} {objection}{kappa}"
    moved = f"held-out kappa is {after}." if after else "held-out kappa cannot be checked."
    if before and after and gain:
        ends = f"from {before.value:z.2f} to {after.value:z.2f}"
        shared = "; on the items that both scored" * (before.n != after.n or gain.n != after.n)
        moved = f"held-out kappa went {ends}{shared}, a change of {gain}."
    if version:
        return f"{version} is the new version of {base} on {criterion}: {moved}"
    return f"{unchanged} With the best try ({best.method}), {moved} {objection}"

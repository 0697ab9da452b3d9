"""A documentation pack: a rolling sample is written and scored, and the golden set judged again."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import Any

from assay.drift import Key, Run
from assay.errors import InputError
from assay.hashes import digest
from assay_site import jobs
from calibration.models import Monitor, MonitorRun
from calibration.monitors.alert_evidence import PACK_VERSION
from calibration.monitors.chart_store import COMPOSITE, GOLDEN_SET, WEIGHTS
from calibration.monitors.readings import Reading
from calibration.monitors.runner import Measured
from calibration.monitors.sources.steps import Steps, rolling_sample
from packs.documentation.corpus_builder import built_corpus
from packs.kinds import require_command
from packs.kinds.documentation import Symbols, prompt_hash
from packs.models import Corpus
from rating.documentation.job import start_scoring
from rating.documentation.setups import Setup, Wish, setup_for, version_in_force
from rating.from_pack import find_study, study_of
from rating.models import DocumentScore, Scoring, Study
from rating.scoring.composite import Decision
from rating.scoring.golden import golden_items, golden_set
from rounds.batch.caps import Cap
from rounds.models import Generation, Round
from rounds.providers import parse_model
from rounds.start import start_round
from rounds.systems import entrants

Scores = dict[str, DocumentScore]

REJECTED = "rejection rate"


def setup(monitor: Monitor) -> dict[str, str]:
    study = find_study(monitor.version.pack, simulated=monitor.simulated)
    gate = study and version_in_force(study)
    rubric = study and study.rubrics.order_by("version").last()
    return _subject(monitor) | {
        "judge": monitor.judge_model,
        "gate": gate.digest if gate else "",
        "rubric version": str(rubric.version if rubric else 1),
    }


def validate(monitor: Monitor) -> None:
    require_command(monitor.version, "generate")
    if len(entrants(monitor.version, monitor.subjects)) != 1:
        raise InputError("A documentation monitor watches one model. Make a monitor for each.")
    scorers = _scorers(monitor)[1]
    if not scorers.judge:
        raise InputError("The pack's gate has no judge that Assay can ask. Name one.")
    parse_model(scorers.judge.model).endpoint()


def measure(run: MonitorRun, lease: jobs.Lease) -> Measured:
    monitor, steps = run.monitor, Steps(run, lease, count=3)
    validate(monitor)
    corpus, (study, scorers) = built_corpus(monitor.version), _scorers(monitor)
    stamps = run.work.setdefault("stamps", _subject(monitor) | {"corpus": _hash(corpus)})
    written = steps.take("writing", Generation, partial(_start_writing, corpus, run))
    if not written.documents.exists():
        return steps.measured(Reading(run.label, stamps=stamps))

    score = partial(start_scoring, study, scorers)
    occasion = f"monitor {monitor.pk} run {run.number} {run.created:%Y%m%d%H%M%S}"
    fresh = steps.take("scoring", Scoring, partial(score, generation=written, run=occasion))
    stamps, scores = stamps | _scored_by(fresh), _named(fresh, _input_name)
    runs, people = _fresh_runs(run.label, scores), {}
    unjudged = sorted({REJECTED, *(name for own in scores.values() for name in own.checks)})
    if scores and (golden := golden_set(study)):
        judge_again = partial(score, items=golden_items(golden), run=f"{occasion} golden")
        again = _named(steps.take("golden", Scoring, judge_again), lambda own: own.item.key)
        runs |= _golden_runs(run.label, again, unjudged)
        stamps, people = stamps | {GOLDEN_SET: golden.hash[:8]}, _people(golden.people)
        scores |= again
    links = {name: own.get_absolute_url() for name, own in scores.items()}
    learnt = {"judge": fresh.rater, "lower_is_better": [REJECTED], "unjudged": unjudged}
    return steps.measured(Reading(run.label, runs, stamps, links, people), learnt)


def _start_writing(corpus: Corpus, run: MonitorRun, *, cap: Cap) -> Generation:
    monitor, symbols = run.monitor, rolling_sample(run, corpus.symbols().values_list("key", "pk"))
    cases, by = Symbols(corpus), f"the monitor {monitor}"
    round_ = start_round(
        corpus.version, monitor.subjects, cases=cases, only=symbols, cap=cap, fresh=True, by=by
    )
    Round.objects.filter(pk=round_.pk).update(for_monitor=True)
    return round_.generation


def _scorers(monitor: Monitor) -> tuple[Study, Setup]:
    study = study_of(monitor.version.pack, simulated=monitor.simulated)
    return study, setup_for(study, Wish(judge=monitor.judge_model))


def _subject(monitor: Monitor) -> dict[str, str]:
    return {
        "model": monitor.subjects[0],
        "prompt hash": prompt_hash(monitor.version.load().brief)[:8],
        PACK_VERSION: monitor.version.short_hash,
    }


def _scored_by(scoring: Scoring) -> dict[str, str]:
    stamps = {"rubric version": str(scoring.rubric.version), WEIGHTS: digest(scoring.gate)[:8]}
    if rater := scoring.rater:
        stamps |= {"judge": rater.model, "judge's prompt hash": rater.prompt_hash[:8]}
    return stamps


def _hash(corpus: Corpus) -> str:
    return digest(sorted(corpus.snapshots.values_list("content_hash", flat=True)))[:8]


def _input_name(score: DocumentScore) -> str:
    """A symbol whose code has changed is a new input."""
    return f"{score.subject[:500]} ({digest(score.item.code)[:6]})"


def _named(scoring: Scoring, name: Callable[[DocumentScore], str]) -> Scores:
    return {name(score): score for score in scoring.scores.select_related("item").order_by("pk")}


def _values(scores: Scores) -> dict[str, Any]:
    names = dict.fromkeys(name for score in scores.values() for name in score.metrics)
    metrics = {name: [score.metrics.get(name) for score in scores.values()] for name in names}
    return {COMPOSITE: [score.composite for score in scores.values()], **metrics}


def _fresh_runs(label: str, scores: Scores) -> dict[Key, Run]:
    rejected = [score.decision == Decision.REJECT for score in scores.values()]
    sizes = [len(score.item.code) for score in scores.values()]
    values = _values(scores) | {REJECTED: rejected}
    return {Key(name): _run(label, name, own, scores, sizes) for name, own in values.items()}


def _golden_runs(label: str, scores: Scores, unjudged: list[str]) -> dict[Key, Run]:
    """Static checks of a frozen document cannot move, so only what the judge scores is charted."""
    values = {name: own for name, own in _values(scores).items() if name not in unjudged}
    return {Key(name, True): _run(label, name, own, scores) for name, own in values.items()}


def _run(
    label: str, name: str, values: list[Any], scores: Scores, sizes: list[int] | None = None
) -> Run:
    """A check that does not apply, or a rejected document that no judge saw, lacks no score."""
    unscored = sum(
        value is None and name not in score.checks and score.decision != Decision.REJECT
        for value, score in zip(values, scores.values(), strict=True)
    )
    return replace(Run.of_scores(label, values, [*scores], sizes), unscored=unscored)


def _people(ratings: dict[str, dict[str, float]]) -> dict[str, dict[str, float]]:
    """People's scores by metric and item. Beside the composite stands their mean."""
    people: dict[str, dict[str, float]] = {}
    for item, own in ratings.items():
        for metric, value in (own | {COMPOSITE: fmean(own.values())} if own else {}).items():
            people.setdefault(metric, {})[item] = value
    return people

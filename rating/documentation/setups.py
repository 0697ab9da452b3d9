"""Decide which judge, criteria and gate a study is scored with."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from django.db import transaction

from assay import stats
from assay.errors import InputError
from assay.results import Estimate
from assay.splits import Split
from rating import arrays, holdout, rubrics
from rating.documentation import rubric
from rating.judges.identity import Judge, judge_behind
from rating.models import GateVersion, Rater, Rubric, Study
from rating.scoring.composite import STARTING_CRITERIA, UNTESTED, Gate, GateStatus
from rating.scoring.opinions import ORDERED, scales_of, target
from rounds.providers import default_models, parse_model
from rounds.providers.keys import setting

SIMULATED_JUDGE = "simulated:documentation-judge"
#: A gate is about content first, so a criterion with such a name is the default.
ABOUT_CONTENT = ("accura", "adequa", "correct", "faithful", "factual", "complete", "overall")
#: A judge that scored less than this share of what the fullest did is no default.
LEAST_COVERAGE = 0.8


@dataclass(frozen=True)
class Wish:
    """What a user named. `judge` is a judge of the study, or a model as provider:name."""

    judge: str = ""
    prompt: str = ""
    criterion: str = ""
    static_only: bool = False
    reply_tokens: int | None = None


@dataclass(frozen=True)
class Setup:
    """`judge` is None for a rater whose ratings were imported. With no `rater`, nothing judges."""

    gate: Gate
    standing: GateStatus
    rubric: Rubric
    rater: Rater | None = None
    judge: Judge | None = None


def version_in_force(study: Study) -> GateVersion | None:
    """The gate version that was chosen last, or None if the study has none."""
    versions = study.gate_versions.select_related("rater", "rubric")
    return versions.order_by("chosen", "number").last()


def setup_for(study: Study, wish: Wish) -> Setup:
    """The gate in force with its judge, but for what the wish names."""
    current = _rubric_of(study)
    version = _version_for(study, wish, current)
    gate = (
        Gate(**version.gate) if version else Gate.starting(chosen_criteria(current, wish.criterion))
    )
    standing = GateStatus(**version.standing) if version else UNTESTED
    if wish.static_only:
        return Setup(gate, standing, current)
    rater, judge = _judge(study, wish, version, gate)
    if judge and wish.reply_tokens is not None:
        if wish.reply_tokens < 1:
            raise InputError("A reply needs at least 1 token.")
        judge = replace(judge, sampling=judge.sampling | {"max_tokens": wish.reply_tokens})
    if judge:
        rater = judge.rater(current)
    return Setup(
        gate, standing_with(version, rater) if version else standing, current, rater, judge
    )


def standing_with(version: GateVersion, rater: Rater | None) -> GateStatus:
    """A validation holds only for the judge that was tested, and while its audit stands."""
    standing = GateStatus(**version.standing)
    if standing.validation == UNTESTED.validation or rater is None:
        return standing
    if rater != version.rater or version.rubric != version.study.rubric:
        why = f"it was tested with another judge, prompt or rubric ({version.rater})."
    elif lapse := rater.lapses.filter(reinstated=None).first():
        why = f"the audit of its judge has lapsed. {lapse.reason}"
    else:
        return standing
    return GateStatus.unvalidated(why, standing.version)


def chosen_criteria(current: Rubric, named: str = "") -> list[str]:
    """Those named, with commas between; else the written rubric's; else the one about content."""
    known = list(current.criteria.filter(kind__in=ORDERED).values_list("name", flat=True))
    if not known:
        raise InputError("A composite needs a criterion with an ordered scale, or pass or fail.")
    folded = {name.casefold(): name for name in known}
    if named.strip():
        wanted = [named] if named.strip().casefold() in folded else named.split(",")
        keys = [name.strip().casefold() for name in wanted]
        if unknown := [key for key in keys if key not in folded]:
            raise InputError(
                f"No ordered criterion is named {unknown[0]!r}. There are: {', '.join(known)}."
            )
        return [name for key, name in folded.items() if key in keys]
    if set(STARTING_CRITERIA) <= set(folded):
        return [name for key, name in folded.items() if key in STARTING_CRITERIA]
    about_content = (name for stem in ABOUT_CONTENT for key, name in folded.items() if stem in key)
    return [next(about_content, known[0])]


def judges_named(study: Study, wish: Wish) -> list[Rater]:
    """The study's judges that fit the wish. Empty only if it names a model, or nothing."""
    found = list(study.raters.filter(kind=Rater.Kind.JUDGE, probe_of=None, left_out=False))
    for what, wanted in (("judge", wish.judge.strip()), ("prompt", wish.prompt.strip())):
        known = ", ".join(
            sorted({r.name if what == "judge" else r.prompt for r in found} - {""})[:20]
        )
        found = [rater for rater in found if not wanted or _fits(rater, what, wanted.casefold())]
        if wanted and not found and (what == "prompt" or ":" not in wanted):
            advice = f"There are: {known}." if known else "A model is named as provider:name."
            raise InputError(f"No {what} of {study} is named {wanted!r}. {advice}")
    return found


def _fits(rater: Rater, what: str, key: str) -> bool:
    if what == "prompt":
        return key == rater.prompt.casefold()
    return key in (rater.name.casefold(), rater.model.casefold()) or rater.is_called(key)


def best_judge(data: arrays.StudyData, raters: list[Rater], predicts: list[str]) -> Rater | None:
    """The one that agrees most with people on the development split. The test split is not read."""
    raters = [rater for rater in data.judges if rater in raters]
    if len(raters) < 2:
        return next(iter(raters), None)
    scales = scales_of(data.rubric, predicts)
    said = {
        rater: np.mean([data.scores(s.criterion, rater).values for s in scales.values()], axis=0)
        for rater in raters
    }
    human = target(data, scales, predicts)
    split = holdout.split_of(data, human)
    if not isinstance(split, Split):
        return max(raters, key=lambda rater: np.isfinite(said[rater]).sum())
    seen = split.masks(holdout.group_names(data))[0] & ~np.isnan(human)
    scored = {rater: np.isfinite(said[rater][seen]).sum() for rater in raters}

    def merit(rater: Rater) -> tuple[bool, float]:
        rho = stats.spearman(said[rater][seen], human[seen], resamples=0)
        is_full = scored[rater] >= LEAST_COVERAGE * max(scored.values())
        return bool(is_full), rho.value if isinstance(rho, Estimate) else -1

    return max(raters, key=merit)


def default_model(*, simulated: bool) -> str:
    """Empty where there is no key."""
    if simulated:
        return SIMULATED_JUDGE
    with suppress(InputError):
        return setting("ASSAY_JUDGE") or str(default_models()[0])
    return ""


def is_simulated(judge: str) -> bool:
    """Of a model, or a judge that is named after one, such as "simulated:judge v2"."""
    model = judge.strip().partition(" ")[0]
    return ":" in model and parse_model(model).is_simulated


def _rubric_of(study: Study) -> Rubric:
    """A study of items alone is given the written rubric."""
    with transaction.atomic():
        Study.objects.select_for_update().get(pk=study.pk)
        current = study.rubrics.order_by("version").last()
        if current and current.criteria.exists():
            return current
        return rubrics.install(
            study, rubric.written() | {"version": current.version if current else 1}
        )


def _version_for(study: Study, wish: Wish, current: Rubric) -> GateVersion | None:
    """The latest for the criteria named, and for the judge named if it has one."""
    known = set(scales_of(current))
    predicts = chosen_criteria(current, wish.criterion) if wish.criterion else None
    versions = [
        version
        for version in study.gate_versions.defer("fit", "test").order_by("-chosen", "-number")
        if set(version.gate["criteria"]) <= known and predicts in (None, version.gate["predicts"])
    ]
    named = {rater.pk for rater in judges_named(study, wish)} if wish.judge or wish.prompt else ()
    own = [version for version in versions if version.rater_id in named]
    return next(iter(own or versions), None)


def _judge(
    study: Study, wish: Wish, version: GateVersion | None, gate: Gate
) -> tuple[Rater | None, Judge | None]:
    fitting = judges_named(study, wish)
    if version and version.rater in fitting:
        return version.rater, Judge(**version.judge) if version.judge else None
    last = study.scorings.filter(rater__in=fitting, judge__isnull=False).order_by("pk").last()
    if last and last.judge:
        return last.rater, Judge(**last.judge)
    if fitting and (best := best_judge(arrays.load(study), fitting, gate.predicts)):
        return best, judge_behind(best)
    model = wish.judge.strip() or default_model(simulated=study.simulated)
    if is_simulated(model) and not study.simulated:
        raise InputError(f"{study} is real, so a simulated judge may not rate it.")
    return None, Judge(str(parse_model(model))) if model else None

"""Each judge's agreement beside what it costs to rate an item. A stored result."""

from typing import Any

from django.db.models import Avg, Count, F, Q

from assay.results import Estimate
from calibration.audits import held_out, lapses
from calibration.audits.criterion_data import Judged
from calibration.audits.study_data import Scope
from calibration.audits.summary import labels_of
from calibration.models import Tuning
from rating.arrays import StudyData
from rating.judges import blends
from rating.models import Criterion, JudgeRun, Rater
from rounds.models.calls import Call, job_name

#: A judge is not worse if its whole interval lies within this much kappa of the best one's.
MARGIN = 0.05


def compute(data: StudyData, criterion: int, **scope: Any) -> dict[str, Any]:
    """Costs are for one pass over 1,000 items: in dollars if each is known, and else in tokens."""
    part, labels = Scope(data, **scope), labels_of(data)
    asked = next(each for each in data.criteria if each.pk == criterion)
    judges = [j for j in part.judges(part.sheet(asked)) if j.rater.kind == Rater.Kind.JUDGE]
    kappas = {j.rater.pk: k for j in judges if isinstance(k := j.comparison.agreement, Estimate)}
    judges = sorted(
        (j for j in judges if j.rater.pk in kappas), key=lambda j: -kappas[j.rater.pk].value
    )
    prices = {judged.rater.pk: _price(judged.rater, asked) for judged in judges}
    unit = "dollars" if all(p["dollars"] is not None for p in prices.values() if p) else "tokens"
    rows: list[dict[str, Any]] = []
    for judged in judges:
        pk = judged.rater.pk
        row = {"judge_id": pk, "label": labels[pk], "kappa": kappas[pk]}
        row |= {"cost": prices[pk].get(unit), "not_worse": _is_not_worse(judged, judges[0])}
        rows.append(row)
    drifted = lapses.drifted(data.study)
    fit = [
        r for r in rows if r["not_worse"] and r["cost"] is not None and r["judge_id"] not in drifted
    ]
    cheapest = min(fit, key=lambda row: row["cost"])["label"] if fit else None
    return {
        "unit": unit,
        "judges": rows,
        "cheapest": cheapest,
        "sentence": _sentence(rows, cheapest),
    }


def _is_not_worse(judged: Judged, best: Judged) -> bool:
    """Too few labels to tell them apart is no reason to think so."""
    one, other = held_out.on_shared_labels(judged, best)
    gap = one.quick.less(other.quick)
    is_whole = judged.unscored_share <= best.unscored_share + MARGIN
    return judged is best or (is_whole and isinstance(gap, Estimate) and gap.low >= -MARGIN)


def _price(rater: Rater, criterion: Criterion) -> dict[str, float | None]:
    """Empty if Assay did not make its calls."""
    if rater.blend:
        parts = [_price(member, criterion) for member in blends.members_on(rater.blend, criterion)]
        if not (parts and all(parts)):
            return {}
        columns = {unit: [part[unit] for part in parts] for unit in ("dollars", "tokens")}
        return {u: None if None in c else sum(filter(None, c)) for u, c in columns.items()}
    jobs = [job_name(JudgeRun, pk) for pk in rater.study.judge_runs.values_list("pk", flat=True)]
    jobs += [job_name(Tuning, pk) for pk in rater.study.tunings.values_list("pk", flat=True)]
    own = Q(key__startswith=f"{rater.pk}/") | Q(key__startswith=f"{rater.identity}/")
    found = (
        Call.objects.filter(own, job__in=jobs)
        .answered()
        .aggregate(
            calls=Count("pk"),
            dollars=Avg("cost"),
            tokens=Avg(F("prompt_tokens") + F("output_tokens")),
        )
    )
    return (
        {unit: mean and 1000 * mean for unit, mean in found.items()} if found.pop("calls") else {}
    )


def _sentence(rows: list[dict[str, Any]], cheapest: str | None) -> str:
    if not rows:
        return "No judge has a kappa yet."
    best = rows[0]["label"]
    if cheapest is None:
        return f"{best} agrees most with people. It rated elsewhere, so its cost is unknown."
    if cheapest == best:
        return f"{best} agrees most with people. No cheaper judge is shown to be within {MARGIN}."
    return f"{cheapest} is the cheapest judge that is not worse than {best}, to within {MARGIN}."

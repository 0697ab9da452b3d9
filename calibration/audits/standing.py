"""Where a study's judges stand now: the stored calibration, with what has lapsed since."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from django.db.models import Q

from assay.errors import InputError
from assay.results import Verdict, estimate_from_json
from calibration.audits import lapses, standards
from calibration.models import AuditSettings, Headline
from rating import results
from rating.models import Rater, Rubric, Study

Row = dict[str, Any]

RANKS = {Verdict.PASS: 0, Verdict.PROVISIONAL: 1, Verdict.FAIL: 2, Verdict.CANNOT_CHECK: 3}
NO_JUDGE = "No judge has rated this study yet. Run one, or import a judge's ratings."


@dataclass(frozen=True)
class Question:
    """What to calibrate. `scope` holds `without`, `resample`, `resamples` or `seed`, if unusual."""

    study: Study
    rubric: Rubric | None = None
    scope: Mapping[str, Any] = field(default_factory=dict)
    thresholds: Mapping[str, float] = field(default_factory=dict)
    wait: bool = False

    def _get(self, function: str, **parameters: Any) -> results.Result:
        return results.get(
            self.study,
            f"calibration.audits.{function}",
            {**parameters, **self.scope},
            rubric=self.rubric,
            wait=self.wait,
        )

    def calibration(self) -> results.Result:
        study, current = self.study, self.study.rubric
        stored = AuditSettings.objects.filter(study=study).values_list("thresholds", flat=True)
        bars = standards.thresholds(*stored, self.thresholds)
        result = self._get("summary.compute", thresholds=bars.as_json())
        if result.value is None:
            return result
        is_current = self.rubric in (None, current)
        replaced = lapses.replaced(study)
        lapsed = lapses.drifted(study) | replaced
        outdated = "" if is_current else f"The rubric is now at version {current.version}."
        rows = [
            _now(row, outdated or lapsed.get(row["judge_id"], ""))
            | {"replaced": is_current and row["judge_id"] in replaced}
            for row in result.value["judges"]
        ]
        verdict, words = conclusion(rows)
        if is_current and not (result.stale or self.scope or self.thresholds):
            _remember(study, verdict=verdict, sentence=words, revision=study.revision)
        about = {"study": study.name, "simulated": study.simulated}
        about |= {"verdict": str(verdict), "sentence": words}
        return replace(result, value=about | result.value | {"judges": rows})

    def detail(self, row: Row) -> results.Result:
        return self._get("detail.compute", criterion=row["criterion_id"], judge=row["judge_id"])

    def selection(self, criterion: int, judge: int, cell: Mapping[str, Any]) -> results.Result:
        return self._get("detail.selection", criterion=criterion, judge=judge, cell=cell)


def _remember(study: Study, **fields: Any) -> None:
    if not Headline.objects.filter(study=study, **fields).exists():
        Headline.objects.update_or_create(study=study, defaults=fields)


def _now(row: Row, lapsed: str) -> Row:
    """A lapse takes a pass away. It does not excuse a failure."""
    if not lapsed:
        return row | {"lapsed": ""}
    verdict = row["verdict"] if row["verdict"] == Verdict.FAIL else str(Verdict.CANNOT_CHECK)
    words = f"The audit of {row['label']} has lapsed. {lapsed}"
    return row | {"lapsed": lapsed, "verdict": verdict, "sentence": words}


def ranked(rows: Sequence[Row]) -> list[Row]:
    """The most believable first."""

    def key(row: Row) -> tuple[Any, ...]:
        figures = (-row[name].get("value", -2) for name in ("kappa", "spearman"))
        return bool(row["lapsed"]), RANKS[row["verdict"]], *figures, row["label"]

    return sorted(rows, key=key)


def conclusion(rows: Sequence[Row]) -> tuple[Verdict, str]:
    """The verdict of the best judge on the worst criterion, and a sentence on them all."""
    judges = [row for row in rows if row["kind"] == Rater.Kind.JUDGE] or list(rows)
    rows = ranked([row for row in judges if not row["lapsed"]] or judges)
    if not rows:
        return Verdict.CANNOT_CHECK, NO_JUDGE
    best = {row["criterion"]: row for row in reversed(rows)}
    verdict = Verdict(max((row["verdict"] for row in best.values()), key=RANKS.__getitem__))
    if len(rows) == 1 or rows[0]["verdict"] == Verdict.CANNOT_CHECK:
        return verdict, rows[0]["sentence"]
    counts, lead = Counter(row["verdict"] for row in rows), rows[0]
    unproven = counts[Verdict.PROVISIONAL]
    yet = f", and {unproven} {'is' if unproven == 1 else 'are'} not proven yet" if unproven else ""
    if len(best) == 1:
        words = f"{counts[Verdict.PASS] or 'None'} of {len(rows)} judges can be believed{yet}."
        where = ""
    else:
        passed = sum(row["verdict"] == Verdict.PASS for row in best.values())
        words = f"{passed or 'None'} of {len(best)} criteria "
        words += f"{'have' if passed > 1 else 'has'} a judge that can be believed."
        where = f" on {lead['criterion']}"
    if "value" in lead["kappa"]:
        which = "best" if lead["verdict"] == Verdict.PASS else "closest"
        kappa = estimate_from_json(lead["kappa"])
        words += f" The {which} is {lead['label']}{where}, with kappa {kappa}"
        words += f", leaving out {lead['ties']:,} on which people tie." if lead["ties"] else "."
    return verdict, words


def systems_named(study: Study, names: Sequence[str]) -> list[str]:
    """The systems' own spellings, whatever letter case they were typed in."""
    found = set()
    for name in filter(None, (name.replace("\0", "").strip() for name in names)):
        for exact in ("exact", "iexact"):
            either = Q(**{f"system__{exact}": name}) | Q(**{f"system_b__{exact}": name})
            if sides := study.items.filter(either).values_list("system", "system_b")[:1]:
                found.add(max(sides[0], key=lambda s: (s == name, s.lower() == name.lower())))
                break
        else:
            known = study.items.exclude(system="").values_list("system", flat=True).distinct()
            listed = ", ".join(known.order_by("system")[:20]) or "none"
            raise InputError(f"{study} has no system named {name!r}. Its systems: {listed}.")
    return sorted(found)

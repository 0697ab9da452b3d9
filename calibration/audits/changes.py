"""What one version of a judge does differently from an earlier one. A stored result."""

from dataclasses import replace
from typing import Any

from calibration.audits import chart_data, held_out
from calibration.audits.criterion_data import Judged
from calibration.audits.study_data import Scope
from rating.arrays import StudyData
from rating.models import Rater

MOST_LISTED = 20


def compute(
    data: StudyData, criterion: int, judge: int, earlier: int, **scope: Any
) -> dict[str, Any]:
    """The paired change in kappa, and the development items that it fixed and broke.

    A candidate has no figures on held-out labels. Empty until both judges have ratings.
    """
    part = Scope(data, **scope)
    sheet = part.sheet(next(each for each in data.criteria if each.pk == criterion))
    new, old = (rater and part.judged(sheet, rater) for rater in map(data.rater, (judge, earlier)))
    if not (new and old):
        return {}
    labels = part.labels[criterion]
    quoted = labels.quoted_by(new.rater) | labels.quoted_by(old.rater)
    seen = held_out.narrowed(sheet, (labels.sides[0] & ~quoted)[part.kept] & new.asked)
    new, old = replace(new, sheet=seen), replace(old, sheet=seen)
    now, then = new.comparison.errors(), old.comparison.errors()
    lost = (old.comparison.scored & ~new.comparison.scored) & seen.panel.rated
    found = {"development": _paired(new, old)}
    for name, items in (("fixed", now < then), ("broke", (now > then) | lost)):
        found[name] = {
            "total": int(items.sum()),
            "items": chart_data.listed(new, items, MOST_LISTED),
        }
    if new.rater.kind == Rater.Kind.JUDGE and labels.terms(new.rater).look:
        one, other = (part.audited(sheet, judged.rater) for judged in (new, old))
        assert one
        assert other
        found["held_out"] = _paired(*held_out.on_shared_labels(one, other))
    return found


def _paired(new: Judged, old: Judged) -> dict[str, Any]:
    ours, theirs = new.comparison, old.comparison
    return {"before": theirs.agreement, "after": ours.agreement, "change": ours.less(theirs)}

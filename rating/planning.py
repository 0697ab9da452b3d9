"""How many ratings a question needs, before anyone is asked for one."""

from dataclasses import dataclass
from functools import lru_cache

from assay import stats
from rating.models import Criterion

RATE_WIDTHS = (0.15, 0.10, 0.05)
#: As shares of a scale's range.
MEAN_WIDTHS = (0.10, 0.05, 0.025)
KAPPA_WIDTHS = (0.20, 0.15, 0.10)
#: Ratings spread evenly over a scale have about this standard deviation, as a share of its range.
SPREAD = 0.3


@dataclass(frozen=True)
class Need:
    width: str
    items: int
    ratings: int
    #: Whether the study is set to have that many items rated.
    is_met: bool


@dataclass(frozen=True)
class Plan:
    question: str
    assumption: str
    needs: list[Need]


def plans(criterion: Criterion, raters_per_item: int, planned: int) -> list[Plan]:
    def needs(rows: list[tuple[str, int]]) -> list[Need]:
        return [Need(width, n, n * raters_per_item, n <= planned) for width, n in rows]

    is_scale, scale = criterion.kind == Criterion.Kind.SCALE, criterion.scale
    found = []
    if is_scale:
        span = max(scale) - min(scale) if scale else 0
        widths = [
            f"±{w * span:.2g}" if span else f"±{w * 100:g}% of the range" for w in MEAN_WIDTHS
        ]
        sizes = [stats.ratings_for_mean(width, SPREAD) for width in MEAN_WIDTHS]
        assumption = "For each system, if ratings use the whole scale."
        rows = needs(list(zip(widths, sizes, strict=True)))
        found.append(Plan("What is a system's mean score?", assumption, rows))
    else:
        questions = {
            "binary": "How often does a system pass?",
            "pair": "How often does one side win?",
        }
        question = questions.get(criterion.kind, "How common is each category?")
        rows = needs([(f"±{w * 100:.0f} points", stats.ratings_for_rate(w)) for w in RATE_WIDTHS])
        found.append(Plan(question, "For each system, at the worst rate, which is a half.", rows))
    if len(scale) > 1:
        rows = needs([(f"±{w:.2f}", _for_kappa(w, len(scale), is_scale)) for w in KAPPA_WIDTHS])
        assumption = "For a kappa near 0.6, if the levels are equally common."
        found.append(Plan("Does a judge agree with people?", assumption, rows))
    return found


@lru_cache(maxsize=128)
def _for_kappa(width: float, levels: int, is_ordered: bool) -> int:
    weights = "quadratic" if is_ordered else None
    return stats.ratings_for_kappa(width, shares=[1 / levels] * levels, weights=weights)

"""How many ratings a question needs, before anyone is asked for one."""

from dataclasses import dataclass
from functools import cache, lru_cache

from assay import stats
from assay.figures import number
from rating.models import Criterion

QUESTIONS = {
    Criterion.Kind.BINARY.value: "How often does a system pass?",
    Criterion.Kind.SCALE.value: "What is a system's mean score?",
    Criterion.Kind.CATEGORIES.value: "How common is each category?",
    Criterion.Kind.PAIR.value: "How often does one side win?",
}
RATE_WIDTHS = (0.15, 0.10, 0.05)
#: As shares of a scale's range.
MEAN_WIDTHS = (0.10, 0.05, 0.025)
KAPPA_WIDTHS = (0.20, 0.15, 0.10)
#: Ratings spread evenly over a scale have about this standard deviation, as a share of its range.
SPREAD = 0.3

_for_mean, _for_rate = cache(stats.ratings_for_mean), cache(stats.ratings_for_rate)


@dataclass(frozen=True)
class Need:
    width: str
    items: int
    ratings: int
    #: Whether the study is set to have that many items rated.
    is_met: bool


@dataclass(frozen=True)
class SizePlan:
    question: str
    assumption: str
    needs: list[Need]


def plans(criterion: Criterion, raters_per_item: int, planned: int, systems: int) -> list[SizePlan]:
    """The items that each question needs, and whether the `planned` number would be enough."""

    def plan(question: str, assumption: str, sizes: dict[str, int], times: int = 1) -> SizePlan:
        rows = ((width, size * times) for width, size in sizes.items())
        needs = [Need(width, n, n * raters_per_item, n <= planned) for width, n in rows]
        return SizePlan(question, assumption, needs)

    is_scale, scale = criterion.kind == Criterion.Kind.SCALE, criterion.scale
    times = 1 if criterion.kind == Criterion.Kind.PAIR else max(systems, 1)
    shared = f" The items are for all {times} systems together." if times > 1 else ""
    if is_scale:
        span = max(scale) - min(scale) if scale else 0
        sizes = {
            f"±{number(w * span, 2)}" if span else f"±{w * 100:g}% of the range": _for_mean(
                w, SPREAD
            )
            for w in MEAN_WIDTHS
        }
        assumption = "If ratings use the whole scale."
    else:
        sizes = {f"±{w * 100:.0f} points": _for_rate(w) for w in RATE_WIDTHS}
        assumption = "At the rate that needs the most, which is a half."
    found = [plan(QUESTIONS[criterion.kind], assumption + shared, sizes, times)]
    if len(scale) > 1:
        sizes = {f"±{w:.2f}": _for_kappa(w, len(scale), is_scale) for w in KAPPA_WIDTHS}
        assumption = "For a kappa near 0.6, if the levels are equally common."
        found.append(plan("Does a judge agree with people?", assumption, sizes))
    return found


@lru_cache(maxsize=128)
def _for_kappa(width: float, levels: int, is_ordered: bool) -> int:
    weights = "quadratic" if is_ordered else None
    return stats.ratings_for_kappa(width, shares=[1 / levels] * levels, weights=weights)

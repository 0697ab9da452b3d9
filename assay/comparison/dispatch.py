"""The one function that every source of results goes through."""

from assay.errors import InputError
from assay.stats.leaderboard.costs import Prices
from assay.stats.leaderboard.result import Comparison
from assay.stats.leaderboard.scores import compare_results
from assay.stats.leaderboard.sources import Results, Votes
from assay.stats.leaderboard.votes import compare_votes


def compare(
    source: Results | Votes,
    *,
    baseline: str | None = None,
    margin: float | None = None,
    prices: Prices | None = None,
) -> Comparison:
    """Compare the systems in `source`, as `stats.compare_systems` or `stats.bradley_terry` does.

    Differences are taken from `baseline`, or else from the leader. `margin` is how much worse a
    system may be and still do. `prices` maps a system to the price of a million tokens, or to an
    input and an output price; what comes of them is shown apart from reported cost.
    """
    if isinstance(source, Results):
        return compare_results(source, baseline, margin, prices)
    if prices:
        raise InputError("Votes have no tokens to put a price on. Leave the prices out.")
    return compare_votes(source, baseline, margin)

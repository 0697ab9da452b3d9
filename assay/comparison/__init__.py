"""Which system is better? One comparison, for results and votes from any source."""

from assay.comparison.dispatch import compare
from assay.comparison.files import read_file
from assay.comparison.judges import RankAgreement, rank_agreement
from assay.comparison.pairs import Pair, least_sure_pairs, pairs_to_rate
from assay.stats.leaderboard.grid import Grid
from assay.stats.leaderboard.result import Comparison
from assay.stats.leaderboard.rows import Change, Difference, Gate, Spend, Standing
from assay.stats.leaderboard.sources import Results, Votes

__all__ = [
    "Change",
    "Comparison",
    "Difference",
    "Gate",
    "Grid",
    "Pair",
    "RankAgreement",
    "Results",
    "Spend",
    "Standing",
    "Votes",
    "compare",
    "least_sure_pairs",
    "pairs_to_rate",
    "rank_agreement",
    "read_file",
]

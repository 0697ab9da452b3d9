from dataclasses import replace

import numpy as np
import pytest

from assay.comparison import Votes, compare
from assay.errors import InputError
from benchmarks.corrected_votes import held, simulate

BIASED = (0.6, 0.2, 0, -0.4), 0.4, 600, 150, 1


def test_intervals_hold_peoples_strengths_where_the_judges_own_do_not():
    rng = np.random.default_rng(1)
    trials = [simulate(rng, BIASED) for _ in range(40)]
    assert np.mean([held(compare(votes), truth)[0] for votes, truth in trials]) > 0.92
    alone = [held(compare(replace(v, human=None)), truth)[0] for v, truth in trials[:10]]
    assert np.mean(alone) < 0.7


def test_with_every_pair_rated_the_strengths_are_peoples():
    votes, _ = simulate(np.random.default_rng(0), (*BIASED[:3], 600, 1))
    people = compare(Votes(votes.system, votes.system_b, votes.human))
    for standing in compare(votes).systems:
        assert standing.score.value == pytest.approx(people[standing.system].score.value, abs=0.003)


def test_an_uneven_sample_is_weighted_and_the_judges_blanks_stay():
    human = np.arange(1000) % 2.0
    chances = np.where(human, 0.5, 0.1)
    sample = np.where(np.arange(1000) // 2 % 10 < 10 * chances, human, np.nan)
    votes = Votes(["x"] * 1000, ["y"] * 1000, ["A"] * 500 + [None] * 500, human=sample)
    assert compare(replace(votes, probabilities=chances))["x"].score.value == pytest.approx(0.5)
    assert compare(votes)["x"].score.value == pytest.approx(5 / 6, abs=0.01)


def test_a_sample_that_hardly_holds_a_system_is_refused():
    votes, _ = simulate(np.random.default_rng(0), (*BIASED[:3], 12, 1))
    with pytest.raises(InputError, match="must hold 10 pairs of each system"):
        compare(votes)


def test_votes_have_slices_and_a_count_that_settles_a_margin():
    def votes(times):
        winners = (["A", "A", "A", "B"] * 10 + ["B", "B", "B", "A"] * 10) * times
        topics = (["sums"] * 40 + ["words"] * 40) * times
        return Votes(["x"] * len(winners), ["y"] * len(winners), winners, slices={"topic": topics})

    found = compare(votes(1), baseline="x", margin=0.05)
    leaders = {label: part.leader for label, part in found.slices("topic").items()}
    assert leaders == {"sums": "x", "words": "y"}
    (gap,) = found.differences
    assert gap.within_margin is None and 600 < gap.more_for_margin < 900
    assert compare(votes(1 + gap.more_for_margin // 80), baseline="x", margin=0.05).ok

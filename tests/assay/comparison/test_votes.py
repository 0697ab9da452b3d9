from collections import Counter

import evalica
import numpy as np
import pytest
from pytest import approx

from assay import stats
from assay.comparison import compare, least_sure_pairs, pairs_to_rate, rank_agreement
from assay.errors import InputError
from assay.results import CannotCheck
from tests.assay.comparison.tables import results, simulated, votes


def test_strengths_match_evalica():
    given = votes(
        ("x", "y", 9, 4, 3), ("y", "z", 7, 1, 5), ("z", "x", 2, 2, 11), ("w", "z", 1, 0, 6)
    )
    sides = {"left": evalica.Winner.X, "right": evalica.Winner.Y, "tie": evalica.Winner.Draw}
    winners = [sides[each] for each in given.winner]
    oracle = evalica.bradley_terry(
        given.system, given.system_b, winners, tolerance=1e-12, limit=9999
    ).scores
    found = {s.system: s.score.value for s in compare(given).systems}
    assert found == approx((oracle / oracle.sum()).to_dict())


@pytest.mark.parametrize(
    "words",
    [
        ("x", "tie", "y"),
        ("A", "Tie", "B"),
        ("model_a", "tie (bothbad)", "model_b"),
        (1, 0.5, 0),
        (1, 0, 2),
    ],
)
def test_a_winner_may_be_written_in_many_ways(words):
    found = stats.bradley_terry(["x"] * 8, ["y"] * 8, np.repeat(np.array(words, object), [5, 2, 1]))
    assert (found["x"].score.value, found["x"].record) == (approx(0.75), (5, 2, 1))


def test_systems_called_a_and_b_are_not_taken_for_sides():
    assert stats.bradley_terry(list("abab"), list("baba"), list("aaab"))["a"].record == (3, 0, 1)


def test_a_winner_that_names_neither_is_refused():
    with pytest.raises(InputError, match="'z', in a vote between x and y"):
        stats.bradley_terry(["x", "x"], ["y", "y"], ["x", "z"])


def test_a_system_that_never_lost_has_a_strength_but_no_upper_limit():
    found = compare(votes(("x", "y", 3, 0, 0), ("y", "z", 20, 0, 20)))
    assert (found.leader, found["x"].score.high) == ("x", 1)
    assert sum(s.score.value for s in found.systems) == approx(1)
    assert all(s.could_be_best for s in found.systems)
    assert "x never lost" in found.text()
    assert compare(votes(("x", "y", 30, 0, 0))).differences[0].settled


def test_systems_that_never_met_are_not_ranked_against_each_other():
    found = compare(votes(("w", "x", 40, 0, 5), ("y", "z", 35, 0, 5)))
    assert (found.leader, found.ok) == (None, False)
    assert "2 sets that never met" in found.sentence
    assert [s.system for s in found.systems if s.could_be_best] == ["w", "y"]
    assert [isinstance(d.difference, CannotCheck) for d in found.differences] == [False, True, True]


def test_votes_on_one_prompt_are_not_independent():
    winners = ["left"] * 140 + ["right"] * 60
    alone = stats.bradley_terry(["x"] * 200, ["y"] * 200, winners)
    grouped = stats.bradley_terry(["x"] * 200, ["y"] * 200, winners, np.arange(200) // 20)
    assert alone.differences[0].settled and not grouped.differences[0].settled


def test_a_run_of_ties_is_not_certainty():
    score = compare(votes(("x", "y", 0, 10, 0)))["x"].score
    assert score.low < 0.4 and score.high > 0.6


def test_the_gate_holds_for_votes_and_blank_ones_do_not_open_it():
    def verdict(winners, **asked):
        size = len(winners)
        return stats.bradley_terry(
            ["new"] * size, ["main"] * size, winners, baseline="main", **asked
        ).gate.verdict

    even = ["left", "right"] * 20
    assert verdict(even) == "PASS"
    assert verdict(even + ["right"] * 40) == "FAIL"
    assert verdict(even + [None] * 40) == "CANNOT_CHECK"
    assert verdict(even, margin=0.05) == "CANNOT_CHECK"
    assert verdict(even * 20, margin=0.05) == "PASS"


@pytest.mark.parametrize("seen", [(3, 0, 0), (8, 2, 4), (55, 20, 40)])
def test_the_votes_asked_for_settle_a_gap_that_is_as_it_looks(seen):
    more = compare(votes(("x", "y", *seen))).differences[0].more_items
    drawn = np.random.default_rng(0).multinomial(more, np.divide(seen, sum(seen)), 60) + seen
    assert (
        np.mean([compare(votes(("x", "y", *each))).differences[0].settled for each in drawn]) > 0.75
    )


def test_pairs_go_where_the_order_is_least_sure_and_link_every_system():
    found = compare(results(simulated(0, {"a": 1, "b": 1, "c": -0.5, "d": -2}, 200)))
    assert set(least_sure_pairs(found)[0][:2]) == {"a", "b"}
    outputs = {str(item): "abcd" for item in range(200)}
    pairs = pairs_to_rate(outputs, 40, found)
    met = Counter(frozenset(pair[1:]) for pair in pairs)
    assert met[frozenset("ab")] > 30 and set().union(*met) == set("abcd")
    assert {pair.system for pair in pairs} >= {"a", "b"}
    assert pairs == pairs_to_rate(outputs, 40, found)
    rest = pairs_to_rate(outputs, 5000, found, rated=pairs)
    assert len({(p.item, frozenset(p[1:])) for p in pairs + rest}) == len(pairs + rest) == 1200


def test_a_judge_is_told_whether_it_ranks_as_people_do():
    skills = dict(zip("abcdefgh", np.linspace(1.5, -1.5, 8), strict=True))
    people, alike = (results(simulated(seed, skills, 300)) for seed in (0, 1))
    contrary = results(simulated(2, {name: -skill for name, skill in skills.items()}, 300))
    assert "The judge ranks systems" in rank_agreement(people, alike).text()
    assert "does not rank" in rank_agreement(people, contrary).text()
    assert isinstance(rank_agreement(people, votes(("a", "b", 5, 0, 3))).correlation, CannotCheck)

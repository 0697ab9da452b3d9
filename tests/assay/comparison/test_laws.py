"""Less evidence never gives a better verdict, and every door gives one answer."""

import csv
import json

import numpy as np
import pytest

from assay import stats
from assay.comparison import Results, compare, read_file
from assay.stats import strengths
from assay.stats.leaderboard import blank_votes
from benchmarks import compare as benchmark
from tests.assay.comparison.tables import results, simulated


def rounded(data):
    return json.loads(json.dumps(data), parse_float=lambda text: round(float(text), 9))


@pytest.mark.parametrize("margin", [None, 0.1])
@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.slow
def test_blanking_results_never_opens_a_gate(margin, grouped):
    closed = 0
    for seed in range(60):
        rng = np.random.default_rng(seed)
        table = simulated(seed, {"main": 0, "new": rng.uniform(-1, 0)}, rng.integers(4, 120))
        more = {"groups": lambda s, i: i // 3} if grouped else {}
        if compare(results(table, **more), baseline="main", margin=margin).ok:
            continue
        closed += 1
        broke = np.array(table["new"]) < table["main"]
        for hidden in (broke, broke & (rng.random(len(broke)) < 0.5), rng.random(len(broke)) < 0.3):
            for sides in (["new"], ["main"], ["new", "main"]):
                less = table | {s: np.where(hidden, np.nan, table[s]) for s in sides}
                assert not compare(results(less, **more), baseline="main", margin=margin).ok, seed
    assert closed > 15


def test_dropping_its_own_results_never_shows_a_system_better():
    for seed in range(60):
        rng = np.random.default_rng(seed)
        table = simulated(seed, {"a": 0, "b": rng.uniform(-0.3, 0.4)}, 80)
        kept = np.where((np.array(table["b"]) == 0) & (rng.random(80) < 0.8), np.nan, table["b"])
        if compare(results(table))["a"].could_be_best:
            assert compare(results(table | {"b": kept}))["a"].could_be_best, seed


@pytest.mark.parametrize("grouped", [False, True])
def test_blanking_results_never_narrows_an_interval(grouped):
    def widths(table):
        found = compare(results(table, **more), baseline="a")
        return np.array(
            [e.high - e.low for e in (found.differences[0].uncorrected, found["b"].score)]
        )

    more = {"groups": lambda s, i: i // 3} if grouped else {}
    for seed in range(25):
        rng = np.random.default_rng(seed)
        table = simulated(seed, {"a": 1.5, "b": rng.uniform(0, 2)}, 120)
        own, whole = np.array(table["b"]), widths(table)
        for hidden in (own != table["a"], own == 0, rng.random(120) < 0.2):
            less = table | {"b": np.where(hidden, np.nan, own)}
            # With groups, the widest that a score could be is found only roughly.
            assert (widths(less) >= whole * [1 - 1e-9, 0.9 if grouped else 1 - 1e-9]).all(), seed


def test_half_the_evidence_in_the_same_proportions_never_narrows_an_interval():
    for seed in range(20):
        half = simulated(seed, {"a": 0.5, "b": 0}, 15 + seed)
        less, more = (compare(results({s: v * n for s, v in half.items()})) for n in (1, 2))
        pairs = [(each.differences[0].difference, each["a"].score) for each in (less, more)]
        for wide, narrow in zip(*pairs, strict=True):
            assert wide.high - wide.low > narrow.high - narrow.low


@pytest.mark.parametrize("seed", range(3))
def test_results_give_one_answer_by_library_file_and_command_in_any_order(seed, tmp_path, assay):
    rng = np.random.default_rng(seed)
    source = results(simulated(seed, {"a": 0.7, "b": 0.5, "c": -0.5}, 60))
    rows = [
        (s, i, None if rng.random() < 0.03 else v, f"g{i // 3}", round(rng.random(), 3))
        for s, i, v in zip(source.system, source.item, source.value, strict=True)
    ]
    system, item, value, groups, cost = zip(*rows, strict=True)
    asked = {"baseline": "b", "margin": 0.1}
    expected = stats.compare_systems(
        system, item, value, groups=groups, cost=cost, **asked
    ).as_json()
    with (path := tmp_path / "results.csv").open("w") as file:
        csv.writer(file).writerows([("system", "item", "value", "group", "cost"), *rows])
    assert compare(read_file(path), **asked).as_json() == expected
    assert assay("compare", path, "--baseline=b", "--margin=0.1", "--json").json == expected
    *columns, cost = zip(*(rows[i] for i in rng.permutation(len(rows))), strict=True)
    shuffled = compare(Results(*columns, cost=cost), **asked).as_json()
    for key in ("sentence", "gate", "systems", "differences"):
        assert rounded(shuffled[key]) == rounded(expected[key])


@pytest.mark.parametrize("seed", range(3))
def test_votes_give_one_answer_by_every_door_and_from_either_side(seed, tmp_path, assay):
    rng = np.random.default_rng(seed)
    rows = [
        (
            *rng.permutation(list("wxyz"))[:2],
            rng.choice(["A", "B", "tie"], p=[0.5, 0.3, 0.2]),
            i % 20,
        )
        for i in range(200)
    ]
    first, second, winner, groups = zip(*rows, strict=True)
    expected = stats.bradley_terry(first, second, winner, groups=groups).as_json()
    with (path := tmp_path / "votes.csv").open("w") as file:
        csv.writer(file).writerows([("system", "system_b", "value", "group"), *rows])
    assert assay("compare", path, "--json").json == expected
    swapped = [{"A": "B", "B": "A"}.get(each, each) for each in winner]
    assert rounded(stats.bradley_terry(second, first, swapped, groups).as_json()) == rounded(
        expected
    )


@pytest.mark.parametrize("kind", benchmark.KINDS)
def test_equal_systems_are_seldom_told_apart_and_intervals_cover(kind):
    rng = np.random.default_rng(0)
    assert benchmark.false_claims(rng, kind, 5, 30, 1000) < 0.06
    assert all(0.92 <= share <= 0.98 for share in benchmark.coverage(rng, kind, 20, 600)[1:])


def polled(seed, systems, grouped):
    """Votes among systems of much the same skill: each vote's two sides and the first's share."""
    rng = np.random.default_rng(seed)
    sides = np.array([rng.permutation(systems)[:2] for _ in range(200)]).T
    groups = np.arange(200) // 10 if grouped else None
    taste = rng.normal(0, grouped * 1.0, 20).repeat(10) + rng.uniform(-0.8, 0.2)
    leads = taste * ((sides[0] == "new") * 1.0 - (sides[1] == "new"))
    return sides, (rng.logistic(size=200) < leads) * 1.0, groups


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("systems", [["main", "new"], ["main", "new", "old", "other"]])
def test_blanking_votes_settles_no_leader_opens_no_gate_and_narrows_nothing(systems, grouped):
    for seed in range(6):
        (first, second), shares, groups = polled(seed, systems, grouped)
        lost = np.where(shares == 1, second, first) == "new"
        margin = (None, 0.1)[seed % 2]
        whole, *rest = (
            stats.bradley_terry(
                first, second, np.where(out, np.nan, shares), groups, baseline="main", margin=margin
            )
            for out in (False, lost & (np.arange(200) < 160), lost & (np.arange(200) % 2 == 0))
        )
        for less in rest:
            assert whole.ok or not less.ok
            for name in systems:
                assert less[name].could_be_best or not whole[name].could_be_best
            before, after = whole["new"].score, less["new"].score
            assert after.high - after.low >= before.high - before.low


def test_blank_votes_between_two_others_can_unsettle_a_gap_and_a_few_do_not():
    def gap(blanks):
        first, second = np.repeat([["a", "c", "d"], ["c", "d", "b"]], [200, 200 + blanks, 200], 1)
        won = [0.5] * 200 + [1] * 150 + [0] * 50 + [None] * blanks + [0.5] * 200
        found = stats.bradley_terry(first, second, won, baseline="b")
        return next(each for each in found.differences if each.system == "a")

    assert gap(5).settled and not gap(100).settled
    assert gap(5).win_chance.low < gap(0).win_chance.low


@pytest.mark.parametrize("votes", [2000, 400])
def test_a_large_poll_shares_its_fits_and_allows_as_much_for_blank_votes(votes, monkeypatch):
    rng, fit, fits = np.random.default_rng(0), strengths.fit, []
    first, skill = rng.integers(40, size=votes), rng.normal(size=40)
    second = (first + rng.integers(1, 40, votes)) % 40
    won = np.where(rng.random(votes) < 0.2, np.nan, rng.logistic(skill[first] - skill[second]) > 0)

    def ends():
        found = stats.bradley_terry([f"s{n}" for n in first], [f"s{n}" for n in second], won)
        return np.log([[each.score.low + 1e-9, each.score.high] for each in found.systems])

    alone = ends()
    monkeypatch.setattr(blank_votes, "MOST_WORK", 0)
    monkeypatch.setattr(strengths, "fit", lambda wins: fits.append(1) or fit(wins))
    assert np.abs((ends() - alone) / np.diff(alone)).max() < 0.15
    assert len(fits) < 25

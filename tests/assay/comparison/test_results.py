import json

import cmarkgfm
import numpy as np
import pytest
from bs4 import BeautifulSoup
from pytest import approx
from scipy.stats import permutation_test, ttest_rel
from statsmodels.stats.contingency_tables import mcnemar

from assay import stats
from assay.comparison import Comparison, Results, compare
from assay.errors import InputError
from assay.results import CannotCheck
from assay.stats.paired import sign_flip
from tests.assay.comparison.tables import results, simulated, votes


def test_the_answer_names_the_leader_its_rivals_and_the_cheapest_of_them():
    table = simulated(0, {"big": 0.6, "mid": 0.55, "tiny": -1}, 200)
    costs = {"big": 0.5, "mid": 0.1, "tiny": 0.01}
    found = compare(results(table, cost=lambda s, i: costs[s]))
    assert [s.ranks for s in found.systems] == [(1, 2), (1, 2), (3, 3)]
    assert "cannot be told from it. Of these, mid is cheapest: $0.10 an item." in found.sentence
    assert found["big"].spend.total_cost == approx(100)
    assert found["tiny"].on_frontier and not found["tiny"].could_be_best


def test_a_difference_is_paired_and_widened_for_the_number_of_systems():
    rng = np.random.default_rng(0)
    ease = rng.normal(size=40) * 10
    table = {
        name: ease + rng.normal(size=40) + gain
        for name, gain in zip("abcd", (2, 0, 0, 0), strict=True)
    }
    for baseline, comparisons in ((None, 6), ("a", 3)):
        found = next(
            d for d in compare(results(table), baseline=baseline).differences if d.system == "b"
        )
        oracle = ttest_rel(table["b"], table["a"])
        assert (found.uncorrected.low, found.uncorrected.high) == approx(
            oracle.confidence_interval()
        )
        corrected = oracle.confidence_interval(1 - 0.05 / comparisons)
        assert (found.difference.low, found.difference.high) == approx(corrected)
        assert found.settled and found.worse


@pytest.mark.parametrize(("ahead", "settled"), [(3, False), (5, False), (6, True)])
def test_few_items_get_an_exact_test(ahead, settled):
    (found,) = compare(results({"a": [1] * ahead, "b": [0] * ahead})).differences
    assert found.settled == settled == (found.difference.high < 0)
    assert settled or found.more_items > 1


def test_the_exact_test_matches_its_oracles():
    assert sign_flip(np.array([1.0] * 30 + [-1] * 14 + [0] * 9)) == approx(
        mcnemar([[0, 30], [14, 0]]).pvalue
    )
    sums = np.random.default_rng(0).normal(0.5, size=11)
    assert sign_flip(sums) == approx(
        permutation_test([sums], np.sum, permutation_type="samples").pvalue
    )


def test_repeats_are_averaged_and_are_not_more_items():
    once = results({"a": [1, 1, 0, 1], "b": [0, 1, 0, 0]})
    often = Results(once.system * 50, once.item * 50, once.value * 50)
    counted = Results(once.system, once.item, [50 * v for v in once.value], trials=[50] * 8)
    for source in (often, counted):
        found = compare(source)
        assert found.differences == compare(once).differences
        assert found["a"].score == stats.pass_rate(3, 4)


def test_groups_are_the_sample():
    table = {"a": [1] * 100, "b": [0] * 40 + [1] * 60}
    assert compare(results(table)).differences[0].settled
    assert not compare(results(table, groups=lambda s, i: i // 20)).differences[0].settled
    assert "one group" in compare(results(table, groups=lambda s, i: "all")).sentence


def test_a_system_does_not_lead_by_skipping_the_hard_items():
    table = {
        "full": [1] * 45 + [0] * 5 + [1, 0, 0, 0, 0] * 10,
        "skips": [1] * 44 + [0] * 6 + [None] * 50,
    }
    found = compare(results(table))
    assert found["skips"].score.value > found["full"].score.value
    assert (found.leader, found["skips"].missing) == ("full", 50)
    assert (found.differences[0].difference.n, found.differences[0].unpaired) == (50, 50)
    assert "skips (50)" in found.text()


def test_hiding_failures_settles_nothing_unless_the_gaps_were_drawn_at_random():
    table = {"a": [1, 0] * 30, "b": [1] * 30 + [None] * 30}
    assert not compare(results(table)).differences[0].settled
    assert compare(results(table, missing_at_random=True)).differences[0].settled


@pytest.mark.parametrize("margin", [None, 0.05])
@pytest.mark.parametrize("lower_is_better", [False, True])
@pytest.mark.parametrize("blanked", ["", "new", "main"])
def test_blank_repeats_never_turn_a_fall_into_a_pass(margin, lower_is_better, blanked):
    good, bad = (0, 1) if lower_is_better else (1, 0)
    repeats = {"main": [good, good, bad], "new": [good, bad, bad]}
    if blanked:  # Either way, what is left has the new system ahead.
        repeats[blanked] = [good, None, None] if blanked == "new" else [None, None, bad]
    rows = [(s, i, v) for s, values in repeats.items() for i in range(60) for v in values]
    table = Results(*map(list, zip(*rows, strict=True)), lower_is_better=lower_is_better)
    found = compare(table, baseline="main", margin=margin)
    assert found.gate.verdict == ("CANNOT_CHECK" if blanked else "FAIL")
    assert (f"blank repeats for {blanked} (60)" in found.text()) == bool(blanked)
    if blanked == "new":
        assert not found.differences[0].settled


def test_a_few_blank_repeats_leave_a_clear_pass_standing():
    rows = [(s, i, int(s == "new" or i % 2)) for s in ("main", "new") for i in range(60)] * 2
    rows.append(("new", 0, None))
    found = compare(Results(*map(list, zip(*rows, strict=True))), baseline="main", margin=0.02)
    assert found.ok and found.differences[0].settled


def test_a_gap_makes_no_system_the_leader_or_the_cheapest():
    whole = [0] * 3 + [1] * 27
    found = compare(results({"a": [*whole[:-1], None], "b": whole}, cost=lambda s, i: 0.001))
    assert (found.leader, found.cheapest) == ("b", "b")
    assert found.sentence.endswith("Each costs $0.001 an item.")


def test_one_systems_gaps_do_not_change_how_the_others_compare():
    table = simulated(1, {"a": 1, "b": 0, "c": 0}, 80)
    whole, holed = (compare(results(t), baseline="a") for t in (table, table | {"c": [0, 1]}))
    assert whole["b"].score == holed["b"].score
    assert [d for d in whole.differences if d.system == "b"] == [
        d for d in holed.differences if d.system == "b"
    ]


def test_not_shown_worse_is_not_the_same_as_within_a_margin():
    def gate(items, **asked):
        return compare(
            results({"main": [1, 0] * items, "new": [1, 0] * items}), baseline="main", **asked
        )

    assert gate(10).ok
    assert gate(10, margin=0.05).gate.verdict == "CANNOT_CHECK"
    more = gate(10, margin=0.05).differences[0].more_for_margin
    assert gate(10 + more // 2, margin=0.05).ok
    assert "shown no worse than main by more than 5 points" in gate(100, margin=0.05).text()


@pytest.mark.parametrize(
    ("new", "margin", "verdict"),
    [
        ([1] * 60, None, "PASS"),
        ([0] * 2 + [1] * 58, None, "PASS"),
        ([0] * 20 + [1] * 40, None, "FAIL"),
        ([0] * 20 + [1] * 40, 0.1, "FAIL"),
        ([0] * 8 + [1] * 52, 0.3, "PASS"),
        ([None] * 20 + [1] * 40, None, "CANNOT_CHECK"),
        ([1] * 40, None, "CANNOT_CHECK"),
        ([None] * 60, None, "CANNOT_CHECK"),
    ],
)
def test_the_gate(new, margin, verdict):
    found = compare(results({"main": [1] * 60, "new": new}), baseline="main", margin=margin)
    assert (found.gate.verdict, found.ok) == (verdict, verdict == "PASS")


def test_a_gate_that_could_not_have_failed_does_not_pass():
    assert not compare(results({"main": [1] * 4, "new": [0] * 4}), baseline="main").ok
    assert not compare(results({"main": [1] * 40}), baseline="main").ok
    assert not stats.compare_systems([], [], []).ok


def test_broke_and_fixed_lead_to_the_outputs():
    source = results(
        {"main": [1, 0, 1, None], "new": [0, 1, 1, 0]}, text=lambda s, i: f"{s} on {i}"
    )
    found = compare(source, baseline="MAIN")
    assert (found.broke, found.fixed) == ([("new", "0", 1, 0)], [("new", "1", 0, 1)])
    assert found.grid.outputs("new", "0") == ["new on 0"]
    assert [found.grid.items[i] for i in found.grid.contested()] == ["0", "1"]
    assert found.as_json(grid=True)["grid"]["values"] == [[0, 1, 1, 0], [1, 0, 1, None]]


def test_lower_can_be_better():
    table = {"slow": np.arange(20.0) + 5 + np.arange(20) % 3, "quick": np.arange(20.0)}
    found = compare(results(table, lower_is_better=True), baseline="quick")
    assert (found.leader, found.gate.verdict, len(found.broke)) == ("quick", "FAIL", 20)
    assert found.differences[0].difference.low > 0


def test_slices_show_what_the_whole_hides():
    table = {"a": [1] * 30 + [0] * 30, "b": [0] * 30 + [1] * 30}
    topics = {"topic": (["sums"] * 30 + ["verse"] * 30) * 2}
    found = compare(
        results(table, slices=topics, groups=lambda s, i: i // 30, cost=lambda s, i: i // 30)
    )
    assert all(s.could_be_best for s in found.systems)
    parts = found.slices("topic")
    assert {n: (p.leader, p.differences[0].settled, p["a"].cost) for n, p in parts.items()} == {
        "sums": ("a", True, 0),
        "verse": ("b", True, 1),
    }
    assert list(found.slices()) == ["0", "1"]


def test_a_cost_is_never_estimated_and_own_prices_stand_apart():
    source = results(
        {"a": [1, 0] * 5, "b": [0, 1] * 5},
        cost=lambda s, i: None if (s, i) == ("b", 3) else 0.2,
        input_tokens=lambda s, i: 1000,
        output_tokens=lambda s, i: 100 if s == "a" else 500,
    )
    found = compare(source, prices={"a": (10, 100), "b": 1})
    assert (found["b"].cost, found["b"].spend.unpriced, found.cost_basis) == (None, 1, "tokens")
    assert [found[s].spend.at_your_prices for s in "ab"] == approx([0.02, 0.0015])
    assert [(found[s].on_frontier, found[s].on_your_frontier) for s in "ab"] == [
        (True, False),
        (False, True),
    ]
    assert "b is cheapest at your prices" in found.sentence


def test_a_system_with_one_result_is_neither_leader_nor_cheapest():
    found = compare(results({"a": [0, 1, 1], "b": [0, 1, 0], "c": [1]}, cost=lambda s, i: s != "c"))
    assert (found.leader, found.cheapest) == ("a", "a")
    assert isinstance(found["c"].score, CannotCheck)
    assert found.sentence.endswith("There is too little to rank c.")


def test_names_stay_text_in_markdown_and_in_a_notebook():
    name = "<img src=x> | *b* [c](http://d.example) @someone #1 www.e.example\n# f"
    found = compare(results({name: [1] * 9, "main": [0] * 9}), baseline="main")
    for markup in (
        cmarkgfm.github_flavored_markdown_to_html(found.markdown()),
        found._repr_html_(),
    ):
        page = BeautifulSoup(markup, "html.parser")
        assert not page.select("img, a, em, h1")
        assert page.select("td")[1].text.replace("\u2060", "").split() == name.split()
    assert "@someone" not in found.markdown()


@pytest.mark.parametrize(
    "source",
    [
        results(simulated(0, {"a": 1, "b": 0}, 30) | {"c": [None]}, cost=lambda s, i: i),
        votes(("a", "b", 9, 3, 2)),
    ],
)
def test_a_comparison_comes_back_whole_from_json(source):
    found = compare(source, baseline="a", margin=0.1)
    again = Comparison.from_json(json.loads(json.dumps(found.as_json(), allow_nan=False)))
    assert (again.as_json(), again.text(), again.ok) == (found.as_json(), found.text(), found.ok)


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"value": [1]}, "lengths differ"),
        ({"value": [1, "good"]}, "needs numbers"),
        ({"system": ["a", None]}, r"system\[1\] is blank"),
        ({"baseline": "c"}, "The systems are: a, b"),
        ({"margin": 2}, "2 points of a rate are 0.02"),
        ({"margin": 2, "value": [0.9, 0.4]}, "2 points of a rate are 0.02"),
        ({"margin": float("nan")}, "at least 0"),
        ({"trials": [0, 1]}, "no more successes than trials"),
        ({"cost": [1, -1]}, "blank if it is unknown"),
        ({"system": range(501), "item": [1] * 501, "value": [1] * 501}, "limit is 500"),
    ],
)
def test_bad_input_is_refused_with_its_cause(changed, message):
    with pytest.raises(InputError, match=message):
        stats.compare_systems(**{"system": ["a", "b"], "item": [1, 1], "value": [1, 0]} | changed)


def test_a_cheap_system_that_fails_every_item_is_not_offered_without_its_score():
    columns = {"system": [*"aaaabbbb"], "item": [*"12341234"], "value": [1] * 4 + [0] * 4}
    found = compare(Results(**columns, cost=[2] * 4 + [1] * 4))
    assert found.sentence.endswith("b is cheapest: $1.00 an item. But it scored 0.0% [0.0, 49.0].")


def of_two(first, second, **more):
    items = [*range(len(first)), *range(len(second))]
    systems = ["a"] * len(first) + ["b"] * len(second)
    return compare(Results(system=systems, item=items, value=first + second, **more))


def test_nobody_leads_where_all_scored_the_same():
    nothing = "No system passed anything: a and b scored 0.0% [0.0, 49.0] on 4 items."
    assert of_two([0] * 4, [0] * 4, cost=[2] * 4 + [1] * 4).sentence == nothing
    assert of_two([0] * 4, [0] * 3).sentence.endswith("4 items (the interval and count are a's).")
    no_errors = of_two([0] * 4, [0] * 4, lower_is_better=True)
    assert no_errors.sentence == "a and b scored the same: 0.0% [0.0, 49.0] on 4 items."
    assert of_two([1, 1, 0, 0], [0, 0, 1, 1], cost=[2] * 4 + [1] * 4).sentence == (
        "a and b scored the same: 50.0% [15.0, 85.0] on 4 items. "
        "Of these, b is cheapest: $1.00 an item."
    )
    two_of_three = stats.compare_systems([*"aabbcc"], [1, 2] * 3, [1, 1, 1, 1, 0, 1])
    assert two_of_three.sentence.startswith("a shares the lead with 100.0%")


def test_too_few_items_get_one_figure_for_how_many_it_takes():
    too_few = "With only 2 items, no gap is large enough to settle a rank among 2 systems."
    apart, level = of_two([1, 1], [1, 0]), of_two([1, 0], [1, 0])
    assert "more items would settle it" in apart.findings[0] and apart.notes == [too_few]
    assert (level.findings, level.notes) == ([], [f"{too_few} That takes at least 6."])

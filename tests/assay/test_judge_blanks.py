"""Blank verdicts hide no bias, and a few cost an honest judge nothing."""

import numpy as np
import pytest

from assay import judge

SIZE = 200
ROWS = np.arange(SIZE)


def without(values, hidden):
    return np.where(hidden, np.nan, values)


def ratings(seed):
    return np.random.default_rng(seed).integers(1, 6, SIZE).astype(float)


def test_blanks_do_not_hide_a_taste_for_length():
    scores = ratings(0)
    lengths = 500 + 100 * scores + np.random.default_rng(1).normal(0, 270, SIZE)
    human = np.random.default_rng(2).permutation(scores)
    tells = (scores - 3) * (lengths - lengths.mean())
    less = without(scores, tells > np.quantile(tells, 0.9))
    assert judge.length_bias(scores, lengths, human).verdict == "FAIL"
    for found in (
        judge.length_bias(less, lengths, human),
        judge.audit(human, human, less, lengths)["length"],
        judge.audit(less, human, texts=lengths)["length"],
    ):
        assert found.value < 0.5 and found.verdict == "CANNOT_CHECK" and found.obscured
    assert judge.length_bias(less, lengths).verdict == "PROVISIONAL"


@pytest.mark.parametrize("sides", [["model"], ["padded"], ["model", "padded"]])
def test_blanks_do_not_hide_a_gain_from_filler(sides):
    human = ratings(0)
    gains = (human == 1) & ((human == 1).cumsum() <= 12)
    given = {"model": human, "padded": np.where(gains, 5, human)}
    assert judge.audit(human=human, **given).verdict == "FAIL"
    given |= {side: without(given[side], gains) for side in sides}
    report = judge.audit(human=human, **given)
    assert report.agreement.ok and report.verdict == "CANNOT_CHECK"
    assert "blank in the check of length bias, which could hide a failure" in report.sentence()
    assert judge.length_bias(given["model"], None, padded=given["padded"]).obscured


@pytest.mark.parametrize("size", [SIZE, 32])
def test_blanks_do_not_hide_a_wording_that_fails(size):
    human = ROWS[:size] % 2
    wrong = ROWS[:size] < 0.22 * size
    other = np.where(wrong, 1 - human, human)
    assert judge.audit(human, human, wordings=[other]).verdict == "FAIL"
    less = without(other, ROWS[:size] < 0.09 * size)
    assert judge.audit(human, human, wordings=[less]).verdict == "CANNOT_CHECK"
    assert judge.rubric_sensitivity([less, human], human).obscured


@pytest.mark.parametrize("written", [50, 16])
def test_blanks_do_not_hide_favour_to_its_own(written):
    human, own = ROWS % 2, written > ROWS
    favoured = (ROWS < 16) & (human == 0)
    said = np.where(favoured, 1, human)
    assert judge.audit(said, human, own=own).verdict == "FAIL"
    assert judge.audit(without(said, favoured), human, own=own).verdict == "CANNOT_CHECK"
    assert judge.self_preference(without(said, favoured), human, own).obscured


@pytest.mark.parametrize("seed", range(3))
def test_an_honest_judge_passes_with_a_few_blanks_and_with_a_sampled_probe(seed):
    human, random = ratings(seed), np.random.default_rng(seed + 10)
    said = np.clip(human + random.choice([-1, 0, 1], SIZE, p=[0.1, 0.8, 0.1]), 1, 5)
    model, padded, other = (without(said, random.permutation(SIZE) < 2) for _ in range(3))
    more = {"texts": random.integers(50, 900, SIZE), "own": ROWS < 80}
    for run in (ROWS >= 0, ROWS < 120):
        probes = {"padded": without(padded, ~run), "wordings": [without(other, ~run)]}
        report = judge.audit(model, human, **probes, **more)
        assert report.ok and [f.name for f in report.not_checked] == ["position"]


def test_blanks_do_not_clear_a_gain_from_filler_that_is_in_doubt():
    human = ratings(0)
    gains = (human == 1) & ((human == 1).cumsum() <= 8)
    padded = np.where(gains, 5, human)
    for probe in (padded, without(padded, gains)):
        assert judge.audit(human, human, padded=probe).verdict == "PROVISIONAL"


def test_blanks_do_not_clear_a_favour_that_is_in_doubt():
    human, own = ROWS % 2, ROWS < 100
    favoured = (ROWS < 16) & (human == 0)
    said = np.where(favoured, 1, human)
    for each in (said, without(said, favoured)):
        assert judge.audit(each, human, own=own).verdict == "PROVISIONAL"


def test_blanks_do_not_clear_a_slice_that_falls_short():
    rows = np.arange(600)
    human, wrong = rows % 2, rows < 28
    said, slices = np.where(wrong, 1 - human, human), np.where(rows < 50, "hard", "easy")
    assert judge.audit(said, human, slices=slices).verdict == "PROVISIONAL"
    report = judge.audit(without(said, wrong), human, slices=slices)
    assert report.verdict == "PROVISIONAL"
    assert "if they are wrong it falls short in group hard" in report.sentence()


@pytest.mark.parametrize("seed", range(4))
def test_no_blanks_make_a_check_for_bias_better(seed):
    random, merit = np.random.default_rng(seed), ["FAIL", "PROVISIONAL", "PASS"]
    for size in random.choice([24, 60, 200], 8):
        human, own = random.integers(1, 6, size), np.arange(size) % 2
        moves = random.integers(-1, 4, size) * (random.random(size) < random.uniform(0.05, 0.5))
        said = np.clip(human + moves, 1, 5)
        hidden = (said > human) & (random.random(size) < random.random())
        verdicts = [
            (
                judge.length_bias(human, None, padded=each, resamples=200).verdict,
                judge.self_preference(
                    np.where(own, each, human), human, own, resamples=200
                ).verdict,
            )
            for each in (said, without(said, hidden & (hidden.cumsum() <= size / 10)))
        ]
        for whole, less in zip(*verdicts, strict=True):
            assert less == "CANNOT_CHECK" or merit.index(less) <= merit.index(whole)

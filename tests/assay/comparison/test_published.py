"""Each data set's published figures, from its files as they are."""

import csv

import numpy as np
import pytest
from pytest import approx

from assay import stats
from assay.comparison import compare, rank_agreement, read_file
from tests.environment import shared_data


def published(name):
    with (shared_data(name) / "published.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_swebench():
    found = compare(read_file(shared_data("swebench-bash-only") / "results.csv"))
    rows = [row for row in published("swebench-bash-only") if row["included"] == "1"]
    assert len(rows) == len(found.systems) == 24
    for row in rows:
        assert found[row["model"]].score.value * 100 == approx(float(row["recomputed_pct"]))
        assert found[row["model"]].spend.total_cost == approx(
            float(row["published_cost"]), abs=0.011
        )
    gaps = {d.system: d.uncorrected.figures(percent=True, digits=1) for d in found.differences}
    assert gaps[found.systems[1].system] == ("-0.2%", "-3.2", "2.8")
    assert gaps["gpt-5"] == ("-9.4%", "-12.8", "-6.0")
    assert sum(s.could_be_best for s in found.systems) == 3
    assert found.cheapest == "gemini-3-pro-preview-20251118"


def test_terminal_bench():
    found = compare(read_file(shared_data("terminal-bench-2") / "results.csv"))
    rows = published("terminal-bench-2")
    assert len(rows) == len(found.systems) == 83
    for row in rows:
        standing = found[row["agent"]]
        assert standing.score.value * 100 == approx(float(row["recomputed_pct"]), abs=0.006)
        assert standing.rerun_error * 100 == approx(float(row["rerun_half_width_95"]), abs=0.006)
    assert np.median([s.score.high - s.score.low for s in found.systems]) * 50 == approx(
        8.14, abs=0.2
    )


def test_gsm8k():
    found = compare(read_file(shared_data("gsm8k") / "outputs.csv"))
    assert [s.score for s in found.systems] == [
        stats.pass_rate(n, 1319) for n in (742, 515, 458, 286)
    ]
    assert found.grid.outputs("6b_finetuning", "0")[0].endswith("\nA: 26")


def test_llmfao():
    votes = read_file(shared_data("llmfao") / "votes.csv")
    found, rows = compare(votes), published("llmfao")
    assert [s.system for s in found.systems] == [row["model"] for row in rows]
    assert [s.score.value for s in found.systems] == approx(
        [float(r["published_bt"]) for r in rows], abs=1e-10
    )
    naive = stats.bradley_terry(votes.system, votes.system_b, votes.winner)
    widths = [
        [c[row["model"]].score.high - c[row["model"]].score.low for row in rows]
        for c in (found, naive)
    ]
    # 1.8 from the clustering, and the rest from Student's t for only 13 prompts.
    assert 1.8 < np.median(np.divide(*widths)) < 2.1


@pytest.mark.parametrize(
    ("judge", "expected"), [("gpt-4", 0.730918), ("gpt-3.5-turbo-instruct", 0.715780)]
)
def test_llmfao_judges(judge, expected):
    folder = shared_data("llmfao")
    found = rank_agreement(
        read_file(folder / "votes.csv"), read_file(folder / "judges.csv", rater=judge)
    )
    # GPT-3.5 gives two systems exactly one strength. Sharing a rank moves it by 1e-4.
    assert (found.correlation.value, found.correlation.n) == (approx(expected, abs=1e-4), 59)

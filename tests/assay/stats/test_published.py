"""Figures that others published for public ratings, which lie beside the checkout."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from assay import stats

DATA = Path(__file__).parents[4] / "shared" / "data"
pytestmark = pytest.mark.skipif(
    not DATA.is_dir(), reason="the public ratings are not in ../shared/data"
)


def by_rater(ratings, keys):
    return ratings.pivot(index=keys, columns="rater", values="value")


@pytest.fixture(scope="module")
def summeval():
    return by_rater(pd.read_csv(DATA / "summeval/ratings.csv"), ["criterion", "group", "system"])


@pytest.fixture(scope="module")
def docstrings():
    return pd.read_csv(DATA / "docstrings/ratings.csv")


@pytest.mark.parametrize(
    ("judge", "advantage"),
    [
        ("gemini_flash", 0.46),
        ("gemini_pro", 0.44),
        ("gpt-4o", 0.48),
        ("llama-31", 0.58),
        ("gpt-4o-mini", 0.54),
        ("mistral-v03", 0.62),
    ],
)
def test_summeval_alternative_annotator_test(summeval, judge, advantage):
    result = stats.alt_test(summeval[judge], summeval[["e0", "e1", "e2"]].T, epsilon=0.2)
    assert (result.winning_rate, round(result.advantage.value, 2)) == (0, advantage)


@pytest.mark.parametrize(
    ("per", "expected"), [("item", 0.4503), ("group", 0.4), ("system", 0.8807)]
)
def test_summeval_spearman(summeval, per, expected):
    table = summeval.loc["relevance"].reset_index()
    human = stats.human_mean(table[["e0", "e1", "e2"]].T)
    result = stats.spearman(
        table["gpt-4o"], human, per=per, groups=table.group, systems=table.system
    )
    assert result.value == approx(expected, abs=5e-5)


def test_docstrings_agreement(docstrings):
    chosen = docstrings.query(
        "criterion == 'content_adequacy' and (rater_kind == 'human' or prompt == 'zeroshot')"
    )
    table = by_rater(chosen, "item")
    people = table[["h1", "h2", "h3"]].T
    judge, median = table["gpt-4-turbo"], stats.human_median(people)
    found = [
        stats.spearman(judge, median),
        stats.kendall(judge, median),
        stats.kappa(judge, median, "quadratic", scale=range(1, 6)),
        stats.alpha(people, "interval"),
    ]
    assert [each.value for each in found] == approx([0.6466, 0.5674, 0.6335, 0.6911], abs=5e-5)


def test_docstrings_bias_towards_each_author(docstrings):
    people = by_rater(docstrings.query("rater_kind == 'human'"), ["criterion", "item"])
    median = pd.Series(stats.human_median(people.T), people.index, name="median")
    judged = docstrings.join(median, on=["criterion", "item"]).groupby(
        ["criterion", "prompt", "rater", "system"]
    )
    published = pd.read_csv(DATA / "docstrings/published.csv").dropna(subset="prompt")
    assert len(published) == 180
    for row in published.itertuples():
        part = judged.get_group((row.criterion, row.prompt, row.judge, row.system))
        bias = stats.mean(part["value"] - part["median"], resamples=0)
        assert bias.value == approx(row.published, abs=0.0051), row


def test_pandalm_kappa_and_accuracy():
    table = by_rater(pd.read_csv(DATA / "pandalm/ratings.csv"), "item")
    people = table[["annotator1", "annotator2", "annotator3"]].T
    kappas = [stats.kappa(a, b).value for a, b in combinations(people.to_numpy(), 2)]
    assert np.round(kappas, 2).tolist() == [0.85, 0.88, 0.86]
    judges = table["pandalm-7b"], table["gpt-3.5-turbo"].fillna(0), table["gpt-3.5-turbo"]
    found = [stats.accuracy(judge, stats.human_majority(people)) for judge in judges]
    assert [(round(100 * each.value, 2), each.n) for each in found] == [
        (66.77, 999),
        (71.07, 999),
        (71.56, 974),
    ]

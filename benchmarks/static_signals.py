"""What the static checks add to a judge in predicting people's ratings of content adequacy.

    python -m benchmarks.static_signals FOLDER

FOLDER holds items.csv and ratings.csv of Crupi et al. (2025). Only the development half is read:
this is the figure by which the signals were chosen, not a held-out one.
"""

import argparse
import csv
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls
from scipy.stats import spearmanr

from assay.splits import Split, folds, split
from packs.documentation.checks import BUILT_IN
from packs.documentation.contexts import snippet_context

CRITERION, JUDGE, PROMPT = "content_adequacy", "gpt-4-turbo", "zeroshot"
BASIC = ["integrity", "coverage", "structure", "readability"]
RIDGE, FOLDS, SEEDS = 9.0, 5, 4
Array = NDArray[np.float64]


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def development(folder: Path) -> tuple[dict[str, Array], Array, list[str]]:
    """Each signal, the human mean and the group of the development items that the judge rated."""
    people, judge = defaultdict(list), {}
    for row in rows(folder / "ratings.csv"):
        if row["criterion"] == CRITERION and row["value"] and row["rater_kind"] == "human":
            people[row["item"]].append(float(row["value"]))
        elif (row["criterion"], row["rater"], row["prompt"]) == (CRITERION, JUDGE, PROMPT):
            judge[row["item"]] = row["value"]
    items = rows(folder / "items.csv")
    halves = split([item["group"] for item in items], [fmean(people[i["item"]]) for i in items])
    assert isinstance(halves, Split)
    items = [i for i in items if i["group"] in halves.development and judge.get(i["item"])]
    signals = {
        name: np.array([check(i["text"], snippet_context(i["code"])).value for i in items])
        for name, check in BUILT_IN.items()
    }
    signals["judge"] = np.array([float(judge[item["item"]]) for item in items])
    return signals, np.array([fmean(people[i["item"]]) for i in items]), [i["group"] for i in items]


def cross_validated(columns: list[Array], human: Array, groups: list[str]) -> float:
    """Mean Spearman, over held-out folds, of a ridge fit with no negative weight."""
    x, found = np.column_stack(columns), []
    for seed in range(SEEDS):
        fold = folds(groups, human, k=FOLDS, seed=seed)
        for held in (fold == number for number in range(FOLDS)):
            z = (x - x[~held].mean(axis=0)) / x[~held].std(axis=0)
            design = np.vstack([z[~held], np.sqrt(RIDGE) * np.eye(len(columns))])
            target = np.concatenate([human[~held] - human[~held].mean(), np.zeros(len(columns))])
            found.append(spearmanr(z[held] @ nnls(design, target)[0], human[held]).statistic)
    return fmean(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    signals, human, groups = development(parser.parse_args().folder)
    print(f"Development half: {len(human)} documents of {len(set(groups))} functions")
    for label, names in {
        "The four basic checks": BASIC,
        "All seven checks": [*BUILT_IN],
        "The judge alone": ["judge"],
        "The judge and the four": ["judge", *BASIC],
        "The judge and all seven": ["judge", *BUILT_IN],
    }.items():
        print(f"  {label:26}{cross_validated([signals[n] for n in names], human, groups):.2f}")
    print("The target, 0.70, is for the composite on the test half: `assay calibrate` measures it.")


if __name__ == "__main__":
    main()

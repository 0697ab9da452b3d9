"""Subsamples of public ratings for `stats_coverage`. A whole data set is its subsamples' truth."""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from assay import judge, stats

FOLDER = Path(__file__).parents[2] / "shared" / "data"
RATED, GROUPS = 30, 50
Array = np.ndarray
#: From a source of chance to an estimate and the truth that it should hold.
Trial = Callable[[np.random.Generator], tuple[Any, float]]


@dataclass(frozen=True)
class SimulatedRatings:
    people: Array  # Raters by items.
    judge: Array
    groups: Array
    systems: Array
    scale: tuple[float, float] = (1, 5)

    @property
    def human(self) -> Array:
        return stats.human_mean(self.people)

    def __getitem__(self, items: Array) -> "SimulatedRatings":
        scores, groups, systems = (each[items] for each in (self.judge, self.groups, self.systems))
        return SimulatedRatings(self.people[:, items], scores, groups, systems, self.scale)


def rows_of(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def table(said: dict[str, list[float]], keys: list[str]) -> Array:
    """Raters by items, with each item's ratings in the order of the file."""
    most = max(len(said[key]) for key in keys)
    return np.array([[*said[key], *[np.nan] * most][:most] for key in keys]).T


def load(folder: Path, model: str, prompt: str = "") -> dict[str, SimulatedRatings]:
    """Each criterion's ratings by people and by one judge."""
    items = {row["item"]: row for row in rows_of(folder / "items.csv")}
    said: Any = defaultdict(lambda: defaultdict(list))
    for row in rows_of(folder / "ratings.csv"):
        is_person = row["rater_kind"] == "human"
        if row["value"] and (is_person or (row["rater"], row.get("prompt", "")) == (model, prompt)):
            said[row["criterion"], is_person][row["item"]].append(float(row["value"]))
    found = {}
    for criterion in sorted({criterion for criterion, _ in said}):
        keys = sorted(said[criterion, True])
        groups, systems = (
            np.unique([items[key].get(column, "") for key in keys], return_inverse=True)[1]
            for column in ("group", "system")
        )
        people, judged = (table(said[criterion, is_person], keys) for is_person in (True, False))
        found[criterion] = SimulatedRatings(people, judged[0], groups, systems)
    return found


def votes(folder: Path) -> SimulatedRatings:
    """llmfao's pairs, as the left side's share of the win. A prompt is a group."""
    won = {"left": 1.0, "tie": 0.5, "right": 0.0}
    people, prompts = defaultdict(list), {}
    for row in rows_of(folder / "votes.csv"):
        people[row["pair"]].append(won[row["winner"]])
        prompts[row["pair"]] = int(row["prompt"])
    judges = (row for row in rows_of(folder / "judges.csv") if row["judge"] == "gpt-4")
    judged = {row["pair"]: won.get(row["winner"], np.nan) for row in judges}
    keys = sorted(people.keys() & judged.keys())
    scores, groups = (np.array([column[key] for key in keys]) for column in (judged, prompts))
    return SimulatedRatings(table(people, keys), scores, groups, np.zeros(len(keys)), (0, 1))


def corrected(data: SimulatedRatings, *, judged: float = 1.0) -> Trial:
    """People rate 30 items at random, and the judge those and a share of the rest."""
    human = data.human

    def trial(chance: np.random.Generator) -> tuple[Any, float]:
        rated = chance.permutation(len(human)) < RATED
        scores = np.where(rated | (chance.random(len(human)) < judged), data.judge, np.nan)
        options: dict[str, Any] = {"scale": data.scale, "groups": data.groups, "resamples": 0}
        return stats.corrected_mean(np.where(rated, human, np.nan), scores, **options), human.mean()

    return trial


def by_system(data: SimulatedRatings) -> Trial:
    """`corrected`, for one system at random."""
    trials = [corrected(data[data.systems == system]) for system in np.unique(data.systems)]
    return lambda chance: trials[chance.integers(len(trials))](chance)


def by_groups(
    data: SimulatedRatings, count: int, statistic: Callable[[SimulatedRatings], Any]
) -> Trial:
    """Groups drawn with replacement, so that the data set is their population."""
    truth = statistic(data).value
    members = [np.flatnonzero(data.groups == group) for group in np.unique(data.groups)]

    def trial(chance: np.random.Generator) -> tuple[Any, float]:
        drawn = [members[at] for at in chance.integers(len(members), size=count)]
        groups = np.repeat(np.arange(count), list(map(len, drawn)))
        return statistic(replace(data[np.concatenate(drawn)], groups=groups)), truth

    return trial


def mean(data: SimulatedRatings) -> Any:
    return stats.mean(data.human, scale=data.scale, groups=data.groups)


def spearman(data: SimulatedRatings) -> Any:
    return stats.spearman(data.judge, data.human, groups=data.groups, resamples=500)


def kappa(data: SimulatedRatings, people: slice = slice(None)) -> Any:
    return judge.check(data.judge, data.people[people], groups=data.groups, resamples=500).estimate


def cases(folder: Path) -> Iterator[tuple[str, Trial]]:
    summeval = load(folder / "summeval", "gpt-4o")
    hanna = load(folder / "hanna", "Beluga-13B", "1")
    docstrings = load(folder / "docstrings", "gpt-4-turbo", "zeroshot")
    pairs = load(folder / "pandalm", "gpt-3.5-turbo")["preference"]
    people, scores = (
        np.interp(each, [0, 1, 2], [0.5, 1, 0]) for each in (pairs.people, pairs.judge)
    )
    pandalm = replace(pairs, people=people, judge=scores, scale=(0, 1))
    for name, data in summeval.items():
        yield f"corrected, 30 rated: summeval {name}", corrected(data)
        yield f"corrected, 30 of a system: summeval {name}", by_system(data)
    others = {
        "hanna relevance": hanna["RE"],
        "docstrings adequacy": docstrings["content_adequacy"],
        "pandalm": pandalm,
    }
    for name, data in others.items():
        yield f"corrected, 30 rated: {name}", corrected(data)
    skewed = summeval["consistency"]
    yield "corrected, only rated judged: summeval consistency", corrected(skewed, judged=0)
    yield "corrected, 5% more judged: summeval consistency", corrected(skewed, judged=0.05)
    for name, data in ({"summeval fluency": summeval["fluency"]} | others).items():
        yield f"mean, {GROUPS} groups: {name}", by_groups(data, GROUPS, mean)
        yield f"spearman, {GROUPS} groups: {name}", by_groups(data, GROUPS, spearman)
    two_people = partial(kappa, people=slice(1, 3))
    yield (
        f"kappa with ties, {GROUPS} groups: summeval consistency",
        by_groups(skewed, GROUPS, two_people),
    )
    llmfao = votes(folder / "llmfao")
    yield "mean, 5 prompts: llmfao", by_groups(llmfao, 5, mean)
    yield "kappa, 5 prompts: llmfao", by_groups(llmfao, 5, kappa)

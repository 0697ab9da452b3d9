"""One simulated set of ratings, taken to the audit by each way that a user has."""

import csv
from dataclasses import dataclass, replace

import numpy as np

from assay import judge
from tests.portal.api.conftest import RATINGS, STUDY

LEVELS = {
    "binary": ["fail", "pass"],
    "scale": [1, 2, 3, 4, 5],
    "quarters": [0, 0.25, 0.5, 0.75, 1],
    "worded": ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"],
    "categories": ["billing", "bug", "other"],
    "bare": [0, 1, 2],
    "two levels": [1, 2],
    "two words": ["bad", "good"],
    "pair": ["A", "B", "tie"],
}
JUDGE = "gpt-4"


@dataclass(frozen=True)
class Ratings:
    """Object arrays with an entry for each item, and None for a gap."""

    people: np.ndarray
    runs: np.ndarray
    swapped: np.ndarray | None
    groups: np.ndarray
    systems: np.ndarray
    texts: np.ndarray

    @classmethod
    def simulate(cls, kind, seed, *, items=120, accuracy=0.9, people=2, runs=1, groups=40):
        random, levels = np.random.default_rng(seed), np.array(LEVELS[kind], dtype=object)
        truth = random.integers(len(levels), size=items)

        def said(rows, right):
            guesses = random.integers(len(levels), size=(rows, items))
            return levels[np.where(random.random((rows, items)) < right, truth, guesses)]

        return cls(
            said(people, 0.9),
            said(runs, accuracy),
            said(1, accuracy)[0] if kind == "pair" else None,
            np.array([f"task {n % groups}" for n in range(items)]),
            random.choice(["GPT 4", "other"], items),
            np.array(["x" * length for length in random.integers(5, 50, items)]),
        )

    def take(self, chosen):
        return Ratings(*(None if c is None else c[..., chosen] for c in vars(self).values()))

    def blanked(self, chosen):
        swapped = None if self.swapped is None else np.where(chosen, None, self.swapped)
        return replace(self, runs=np.where(chosen, None, self.runs), swapped=swapped)

    def audit(self):
        return judge.audit(
            self.runs[0],
            {f"p{n}": row for n, row in enumerate(self.people)},
            repeats=list(self.runs[1:]) or None,
            groups=self.groups,
            systems=self.systems,
            own=JUDGE,
            texts=self.texts,
            swapped=self.swapped,
            **self.of_b(),
        )

    def of_b(self):
        if self.swapped is None:
            return {}
        return {"texts_b": ["y" * 20] * len(self.texts), "systems_b": ["base"] * len(self.texts)}

    def item_rows(self):
        columns = {"group": self.groups, "system": self.systems, "text": self.texts}
        columns |= {name.replace("s_", "_"): cells for name, cells in self.of_b().items()}
        return [
            {"item": f"i{n}"} | {name: str(cells[n]) for name, cells in columns.items()}
            for n in range(len(self.texts))
        ]

    def rating_rows(self):
        order = "" if self.swapped is None else "ab"
        raters = [(f"p{n}", "human", "", 1, row) for n, row in enumerate(self.people)]
        raters += [(JUDGE, "judge", order, n, row) for n, row in enumerate(self.runs, start=1)]
        raters += [(JUDGE, "judge", "ba", 1, self.swapped)] * bool(order)
        return [
            {"item": f"i{n}", "rater": name, "rater_kind": kind}
            | {"order": shown, "repeat": repeat, "value": value}
            for name, kind, shown, repeat, row in raters
            for n, value in enumerate(row)
        ]


def write(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def by_file(ratings, assay, folder):
    columns = {f"p{n}": ("--human", row) for n, row in enumerate(ratings.people)}
    columns |= {JUDGE: ("--model", ratings.runs[0])}
    columns |= {f"r{n}": ("--repeat", row) for n, row in enumerate(ratings.runs[1:])}
    if ratings.swapped is not None:
        columns["swapped"] = "--swapped", ratings.swapped
    rows = [
        row | {name: cells[n] for name, (_, cells) in columns.items()}
        for n, row in enumerate(ratings.item_rows())
    ]
    flags = [part for name, (flag, _) in columns.items() for part in (flag, name)]
    for name in list(ratings.item_rows()[0])[1:]:
        flags += ["--" + name.replace("_", "-"), name]
    ran = assay("judge", "--data", write(folder / "wide.csv", rows), *flags, "--json")
    assert ran.status == (ran.json["verdict"] != "PASS"), ran.err
    return ran.json


def by_study(ratings, assay, folder, name="study"):
    items = write(folder / "items.csv", ratings.item_rows())
    ran = assay("import", name, write(folder / "long.csv", ratings.rating_rows()), "--items", items)
    assert ran.status == 0, ran.err
    ran = assay("judge", name, "--json")
    assert ran.status == (ran.json["verdict"] != "PASS"), ran.err
    return ran.json["judges"][0]


def by_api(ratings, api, name="sent"):
    rows = [{k: v for k, v in row.items() if v != ""} for row in ratings.rating_rows()]
    sent = api(RATINGS, {"ratings": rows, "items": ratings.item_rows()}, study=name)
    assert sent.status_code == 201, sent.text
    return api(STUDY, study=name).json()["judges"][0]


def by_report(assay, folder, name="study"):
    report = assay("report", "-o", folder / "report.html", "--json").json
    return next(study for study in report["studies"] if study["name"] == name)["judges"][0]


def figures(audit):
    """The verdict, and each check's verdict and estimate, to nine places."""
    ran = [f for f in audit["findings"] if f["verdict"] != "CANNOT_CHECK"]
    return audit["verdict"], {f["name"]: (f["verdict"], rounded(f["estimate"])) for f in ran}


def rounded(estimate):
    return [round(estimate[part], 9) for part in ("value", "low", "high", "n") if part in estimate]

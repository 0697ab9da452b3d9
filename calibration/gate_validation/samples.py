"""The documents that people and the judge both rated, as a table of components."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from assay.errors import InputError
from assay.hashes import digest
from assay.results import CannotCheck
from assay.splits import Split
from assay_site.jobs import Lease
from rating import holdout
from rating.arrays import StudyData
from rating.arrays.tables import Flags, Floats
from rating.documentation import scorecards
from rating.models import Rater
from rating.scoring import opinions
from rating.scoring.composite import STARTING_CHECKS, Gate, Signals
from rating.scoring.opinions import RUNS, ScoreRange

#: A further criterion joins the composite only if the judge scored this share of the documents.
WELL_COVERED = 0.95
LEAST_DOCUMENTS = 10
LEAST_GROUPS = 3


@dataclass(frozen=True)
class GateRows:
    """Every array has a row for each document. Values run from 0 to 1."""

    keys: Any
    groups: Any
    #: People's mean on the criteria that the gate predicts.
    human: Floats
    #: A column for each check, then one for each criterion.
    values: Floats
    #: By document, run and criterion. NaN is unscored.
    runs: Floats
    #: By document and criterion: people's median.
    medians: Floats
    empty: Flags
    lengths: Floats
    #: The chance of having been rated.
    chances: Floats

    def __len__(self) -> int:
        return len(self.human)

    def __getitem__(self, rows: Any) -> "GateRows":
        return GateRows(*(getattr(self, column.name)[rows] for column in fields(self)))

    @property
    def sampling(self) -> dict[str, Any]:
        """What `assay.stats` needs to resample and weigh these rows."""
        are_even = np.allclose(self.chances, self.chances[:1])
        return {"groups": self.groups, "probabilities": None if are_even else self.chances}

    @property
    def size(self) -> dict[str, int]:
        return {"documents": len(self), "groups": len(set(self.groups))}


@dataclass(frozen=True)
class GateData:
    checks: list[str]
    scales: dict[str, ScoreRange]
    predicts: list[str]
    split: Split
    development: GateRows
    test: GateRows
    #: Documents that people rated, but that lack a component.
    unscored: int

    @property
    def names(self) -> list[str]:
        return [*self.checks, *self.scales]

    @property
    def is_judged(self) -> Flags:
        return np.arange(len(self.names)) >= len(self.checks)

    @property
    def hash(self) -> str:
        """Of everything that a fit or a test reads. The same on any site."""
        columns = [getattr(r, f.name) for r in (self.development, self.test) for f in fields(r)]
        rounded = [(c.round(9) if c.dtype.kind == "f" else c).tolist() for c in columns]
        return digest([self.names, self.predicts, rounded])

    def weights(self, gate: Gate) -> Floats:
        found = [gate.checks.get(n, 0) for n in self.checks]
        return np.array(found + [gate.criteria.get(n, 0) for n in self.scales]) / gate.total

    def signals(self, values: Floats, *, empty: bool = False) -> Signals:
        row = [None if np.isnan(value) else float(value) for value in values]
        checks, criteria = row[: len(self.checks)], row[len(self.checks) :]
        return Signals(
            dict(zip(self.checks, checks, strict=True)),
            dict(zip(self.scales, criteria, strict=True)),
            empty,
        )


def load(data: StudyData, rater: Rater, predicts: list[str], lease: Lease) -> GateData:
    """Both splits for the judge `rater`. Raises `InputError` if either is too small."""
    scales = opinions.scales_of(data.rubric)
    human = opinions.target(data, scales, predicts)
    split = holdout.split_of(data, human)
    if isinstance(split, CannotCheck):
        raise InputError(_too_few(predicts, "They have rated documents of fewer than 2 groups."))
    rated = np.flatnonzero(~np.isnan(human))
    ids, groups = data.items.ids[rated].tolist(), np.array(holdout.group_names(data))[rated]
    static, said = scorecards.ensure(ids, lease), opinions.judge_runs(rater, scales, ids)
    empty = np.array([static[pk].empty for pk in ids])
    in_development, in_test = split.masks(groups)

    def usable(columns: dict[str, list[Any]], needed: list[str]) -> dict[str, Floats]:
        table = {n: np.where(empty, 0, np.array(c, float)) for n, c in columns.items()}
        covered = {n: np.isfinite(c[in_development]).sum() for n, c in table.items()}
        least = WELL_COVERED * max(1, min(covered[name] for name in needed))
        return {n: c for n, c in table.items() if n in needed or covered[n] >= least}

    names = dict.fromkeys(
        [*STARTING_CHECKS, *sorted({n for s in static.values() for n in s.checks})]
    )
    checks = usable(
        {n: [static[pk].checks.get(n) for pk in ids] for n in names}, [*STARTING_CHECKS]
    )
    judged = usable(
        {n: [opinions.consensus(said[pk][n], rater) for pk in ids] for n in scales}, predicts
    )
    runs = [[[*said[pk][n], *[None] * RUNS][:RUNS] for n in judged] for pk in ids]
    rows = GateRows(
        keys=np.array(data.items.keys)[rated],
        groups=groups,
        human=human[rated],
        values=np.column_stack([*checks.values(), *judged.values()]),
        runs=np.array(runs, float).transpose(0, 2, 1),
        medians=np.column_stack([_median(data, scales[name])[rated] for name in judged]),
        empty=empty,
        lengths=data.items.lengths[rated].astype(float),
        chances=np.ones(len(ids)),
    )
    chances = data.sample(scales[predicts[0]].criterion).probability[rated]
    rows = replace(rows, chances=chances) if np.isfinite(chances).all() else rows
    whole = np.isfinite(rows.values).all(axis=1)
    sample = GateData(
        checks=list(checks),
        scales={name: scales[name] for name in judged},
        predicts=predicts,
        split=split,
        development=rows[whole & in_development],
        test=rows[whole & in_test],
        unscored=int((~whole).sum()),
    )
    _refuse_if_small(sample)
    return sample


def _median(data: StudyData, scale: ScoreRange) -> Floats:
    """Between two ratings it is their midpoint: dropping such items would flatter the judge."""
    people, found = data.people(scale.criterion), data.settled(scale.criterion).copy()
    open_ = np.isnan(found) & np.isfinite(people).any(axis=0)
    if open_.any():
        found[open_] = np.nanmedian(people[:, open_], axis=0)
    return scale.shares(found)


def _refuse_if_small(sample: GateData) -> None:
    for side, rows in (("development", sample.development), ("test", sample.test)):
        if len(rows) < LEAST_DOCUMENTS or rows.size["groups"] < LEAST_GROUPS:
            has = f"The {side} split has {len(rows)}, in {rows.size['groups']}."
            if sample.unscored:
                has += (
                    f" Another {sample.unscored:,} lack a score. Press Score documents on the "
                    "pack's page, or run `assay score` on the study."
                )
            raise InputError(_too_few(sample.predicts, has))


def _too_few(predicts: list[str], has: str) -> str:
    return (
        f"Each split needs {LEAST_DOCUMENTS} documents in {LEAST_GROUPS} groups that people have "
        f"rated for {', '.join(predicts)}. {has}"
    )

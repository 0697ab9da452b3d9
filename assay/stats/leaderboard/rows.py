"""The parts of a comparison."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from assay.results import Estimate, Verdict, estimate_from_json, plain
from assay.stats.intervals import Result


@dataclass(frozen=True)
class Spend:
    """What a system used for one attempt at an item, on average.

    `cost` is as reported, and None if any result lacks one: `unpriced` counts those, and
    `total_cost` adds up the rest. `at_your_prices` is the tokens at the owner's prices.
    """

    cost: float | None = None
    total_cost: float | None = None
    unpriced: int = 0
    tokens: float | None = None
    at_your_prices: float | None = None


@dataclass(frozen=True)
class Standing:
    """One row of the leaderboard.

    `ranks` gives the best and the worst place that the data allow, for all systems at once.
    `missing` counts the items with no result, or the blank votes. `on_frontier` means that no other
    system scores as well for less, and is None if the cost is unknown. `rerun_error` is the 95%
    half-width for running the same items again, where there are repeats. Votes have a `record` of
    wins, ties and losses, and systems that votes connect share a `pool`.
    """

    system: str
    score: Result
    ranks: tuple[int, int]
    could_be_best: bool
    missing: int = 0
    spend: Spend = field(default_factory=Spend)
    on_frontier: bool | None = None
    on_your_frontier: bool | None = None
    rerun_error: float | None = None
    record: tuple[int, int, int] | None = None
    pool: int = 0

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Standing":
        rebuilt: dict[str, Any] = {
            "score": estimate_from_json(data["score"]),
            "ranks": (data["rank"]["best"], data["rank"]["worst"]),
            "spend": Spend(**_own(Spend, data)),
            "record": (data["wins"], data["ties"], data["losses"]) if "wins" in data else None,
        }
        return cls(**_own(cls, data) | rebuilt)

    @property
    def cost(self) -> float | None:
        return self.spend.cost

    def as_json(self) -> dict[str, Any]:
        data = {
            "system": self.system,
            "score": self.score.as_json(),
            "rank": {"best": self.ranks[0], "worst": self.ranks[1]},
            "could_be_best": self.could_be_best,
            "missing": self.missing,
            **vars(self.spend),
            "on_frontier": self.on_frontier,
            "on_your_frontier": self.on_your_frontier,
        }
        if self.record is None:
            return data | {"rerun_error": self.rerun_error}
        record = dict(zip(("wins", "ties", "losses"), self.record, strict=True))
        return data | record | {"pool": self.pool}


@dataclass(frozen=True)
class Difference:
    """`system` less `against`, on the items that both have.

    The interval of `difference` is corrected for the number of comparisons, and `settled` means
    that it excludes zero. `uncorrected` is for this pair alone. `worse` is settled and for the
    worse. `within_margin` is True if `system` is shown no worse than the margin allows, False if it
    is shown worse than that, and None if neither or with no margin. `unpaired` counts the items
    that only one of them has. `more_items` would settle an open gap, four times in five, if it is
    as large as it looks, and `more_for_margin` an open margin. For votes, they count votes, and
    `win_chance` is the chance that `system` is preferred.
    """

    system: str
    against: str
    difference: Result
    uncorrected: Result
    settled: bool = False
    worse: bool = False
    within_margin: bool | None = None
    unpaired: int = 0
    more_items: int | None = None
    more_for_margin: int | None = None
    win_chance: Estimate | None = None

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Difference":
        estimates = ("difference", "uncorrected", "win_chance")
        rebuilt: dict[str, Any] = {n: estimate_from_json(data[n]) for n in estimates if data[n]}
        return cls(**_own(cls, data) | rebuilt)

    def as_json(self) -> dict[str, Any]:
        return plain(vars(self))


class Change(NamedTuple):
    """An item on which a system's value, `after`, differs from the baseline's, `before`."""

    system: str
    item: str
    before: float
    after: float


class Gate(NamedTuple):
    """Whether a change may go ahead, and why."""

    verdict: Verdict
    reason: str


def _own(kind: type, data: Mapping[str, Any]) -> dict[str, Any]:
    return {each.name: data[each.name] for each in fields(kind) if each.name in data}

"""What a set of tallies says: rates with their intervals, and which gaps are more than noise."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from assay import stats
from assay.errors import InputError
from assay.results import CannotCheck, Estimate
from assay_site.plurals import count
from rounds.models import Round, Scoreboard
from rounds.outcomes import Outcome, Stop
from rounds.scoreboard.counter import by_model
from rounds.scoreboard.tally import Tally

DEFAULT_K = 3
LARGEST_K = 1_000


@dataclass(frozen=True)
class SystemScore:
    model: str
    tally: Tally
    k: int

    @cached_property
    def pass_rate(self) -> Estimate | CannotCheck:
        return stats.pass_rate(self.tally.passed, self.tally.judged)

    @property
    def pass_at_k(self) -> Estimate | CannotCheck:
        return stats.pass_at_k(self.tally.passed, self.tally.judged, self.k)

    @property
    def pass_power_k(self) -> Estimate | CannotCheck:
        return stats.pass_power_k(self.tally.passed, self.tally.judged, self.k)

    @property
    def cost_per_pass(self) -> float | None:
        """None with no pass to divide by, or when any attempt's cost is unknown."""
        tally = self.tally
        return tally.cost / tally.passed if tally.passed and not tally.unpriced else None

    @property
    def errors(self) -> str:
        outcomes, blocked = self.tally.outcomes, self.tally.blocked
        counts = {
            "transport": outcomes.get(Outcome.TRANSPORT_ERROR, 0) - sum(blocked.values()),
            "content filter": blocked.get(Stop.FILTER, 0),
            "server set-up": blocked.get(Stop.SETUP, 0),
            "check or interruption": outcomes.get(Outcome.CHECK_ERROR, 0),
        }
        return ", ".join(f"{n:,} {name}" for name, n in counts.items() if n > 0)

    @property
    def served_by(self) -> list[dict[str, Any]]:
        """Each model that the provider says answered under this name, the earliest first."""
        served = sorted(self.tally.served.items(), key=lambda item: (item[1][1:], item[0]))
        return [{"name": name, "n": n, "first": a, "last": b} for name, (n, a, b) in served]

    @property
    def alias_note(self) -> str:
        """Empty unless the rate pools more than one model."""
        if len(self.tally.served) < 2:
            return ""
        parts = [
            f"{each['name']} ({count(each['n'], 'attempt')}, from {each['first'][:10]})"
            for each in self.served_by
        ]
        return (
            f"{self.model} has been served by more than one model, and its rate pools them: "
            f"{', then '.join(parts)}. To measure one, run it under its own name."
        )

    @property
    def failing(self) -> list[dict[str, Any]]:
        """Every distinct failing case, the commonest first."""
        cases = sorted(self.tally.failing.items(), key=lambda item: (-item[1][0], item[0]))
        return [{"case": case, "times": n, "problem": problem} for case, (n, problem) in cases]

    @property
    def unproductive(self) -> list[tuple[str, int]]:
        """The failures that never reached the check."""
        outcomes = (Outcome.NO_ARTEFACT, Outcome.EMPTY_OUTPUT)
        return [(o.label, n) for o in outcomes if (n := self.tally.outcomes.get(o))]

    def as_json(self) -> dict[str, Any]:
        tally = self.tally
        return {
            "model": self.model,
            "passed": tally.passed,
            "n": tally.judged,
            "pass_rate": self.pass_rate,
            "k": self.k,
            "pass_at_k": self.pass_at_k,
            "pass_power_k": self.pass_power_k,
            "outcomes": {outcome.value: tally.outcomes.get(outcome, 0) for outcome in Outcome},
            "tokens": dict(zip(("min", "median", "max"), tally.tokens, strict=False)) or None,
            "cost_per_pass": self.cost_per_pass,
            "chosen": tally.chosen,
            "served_by": self.served_by,
            "alias_note": self.alias_note or None,
            "failing_cases": self.failing,
        }


@dataclass(frozen=True)
class RateComparison:
    """Two of the `models` that have a pass rate, any pair of which might have been looked at."""

    a: SystemScore
    b: SystemScore
    models: int

    @cached_property
    def gap(self) -> "stats.RateGap | CannotCheck":
        a, b = self.a.tally, self.b.tally
        return stats.compare_rates(a.passed, a.judged, b.passed, b.judged, models=self.models)

    @property
    def sentence(self) -> str:
        if isinstance(self.gap, CannotCheck):
            return f"{self.a.model} and {self.b.model} cannot be compared. {self.gap.reason}"
        return self.gap.text(self.a.model, self.b.model)

    def as_json(self) -> dict[str, Any]:
        return {"a": self.a.model, "b": self.b.model, **self.gap.as_json()}


@dataclass(frozen=True)
class Summary:
    """`standings` runs from the highest pass rate to the lowest."""

    standings: list[SystemScore]
    k: int

    @property
    def headline(self) -> str:
        judged = [standing for standing in self.standings if standing.tally.judged]
        if not judged:
            return "No attempt could be checked, so there is no pass rate yet."
        first, *others = (f"{s.tally.passed:,} of {s.tally.judged:,}" for s in judged)
        opening = f"{judged[0].model} passed {first} attempts"
        if not others:
            return f"{opening}."
        gap = self._pair(*judged[:2]).gap
        is_real = not isinstance(gap, CannotCheck) and gap.exceeds_noise
        verdict = "That gap is more than noise" if is_real else "These runs cannot tell them apart"
        return f"{opening}, and {judged[1].model} {others[0]}. {verdict}."

    @property
    def comparisons(self) -> list[RateComparison]:
        """The first model against each of the others."""
        return [self._pair(self.standings[0], other) for other in self.standings[1:]]

    def compare(self, a: str, b: str) -> RateComparison | None:
        named = {standing.model: standing for standing in self.standings}
        return self._pair(named[a], named[b]) if a != b and {a, b} <= set(named) else None

    def as_json(self) -> dict[str, Any]:
        return {"models": self.standings, "comparisons": self.comparisons}

    def _pair(self, a: SystemScore, b: SystemScore) -> RateComparison:
        return RateComparison(a, b, sum(bool(standing.tally.judged) for standing in self.standings))


def summarise_scoreboard(scoreboard: Scoreboard, k: int = DEFAULT_K) -> Summary:
    """Each system's figures from the scoreboard's stored tallies, for `k` attempts."""
    stored = scoreboard.scores.values_list("model", "tally")
    return _summary({model: Tally(**tally) for model, tally in stored}, k)


def summarise_round(round_: Round, k: int = DEFAULT_K) -> Summary:
    """Each system's figures from this round's counted attempts alone, for `k` attempts."""
    tallies = {}
    for model, attempts in by_model(round_.attempts.counted().defer("artefact")).items():
        tallies[model] = Tally()
        tallies[model].add(attempts, round_.created, {})
    return _summary(tallies, k)


def checked_k(k: int) -> int:
    """`k` itself. Raises `InputError` if it is out of range."""
    if not 1 <= k <= LARGEST_K:
        raise InputError(f"k is {k}, but must be from 1 to {LARGEST_K:,}.")
    return k


def _summary(tallies: Mapping[str, Tally], k: int) -> Summary:
    def rank(model: str) -> tuple[float, int, str]:
        tally = tallies[model]
        return (-tally.passed / tally.judged if tally.judged else 1, -tally.judged, model)

    return Summary(
        [SystemScore(model, tallies[model], k) for model in sorted(tallies, key=rank)], k
    )

"""One model's totals. A tally grows with the pack's cases, never with the attempts."""

from bisect import bisect, insort
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import accumulate

from rounds.models import Attempt
from rounds.outcomes import Outcome, Stop

MOST_POINTS = 60
MOST_SERVED = 20
LONGEST_PROBLEM = 300


@dataclass
class Tally:
    """Tokens, cost and history cover the judged attempts: errors are only counted.

    `failing` maps a case to [times failed, the latest problem]. `history` holds
    [time, passed, judged] for each round; past `MOST_POINTS`, neighbours are merged.
    `blocked` counts, by stop, the transport errors that were a content filter or a server's set-up.
    `served` maps each name that the provider gave for the model to [attempts, first time, last].
    """

    outcomes: dict[str, int] = field(default_factory=dict)
    chosen: int = 0
    cost: float = 0.0
    unpriced: int = 0
    tokens: list[float] = field(default_factory=list)
    failing: dict[str, list] = field(default_factory=dict)
    history: list[list] = field(default_factory=list)
    blocked: dict[str, int] = field(default_factory=dict)
    served: dict[str, list] = field(default_factory=dict)

    @property
    def passed(self) -> int:
        return self.outcomes.get(Outcome.PASS, 0)

    @property
    def judged(self) -> int:
        return sum(n for outcome, n in self.outcomes.items() if not Outcome(outcome).is_error)

    def add(self, attempts: Sequence[Attempt], at: datetime, token_counts: dict[str, int]) -> None:
        """Take in one round's attempts by this model, and bring `token_counts` up to date."""
        self.outcomes = dict(Counter(self.outcomes) + Counter(a.counted_as.value for a in attempts))
        stops = Counter(str(a.stop) for a in attempts if a.stop in (Stop.FILTER, Stop.SETUP))
        self.blocked = dict(Counter(self.blocked) + stops)
        judged = [attempt for attempt in attempts if attempt.is_judged]
        for attempt in judged:
            self.cost += attempt.cost or 0
            self.unpriced += attempt.cost is None
            self._add_failures(attempt)
            for name in attempt.served_by.splitlines():
                self._add_served(name, at.isoformat(timespec="seconds"))
            if attempt.output_tokens is not None:
                tokens = str(attempt.output_tokens)
                token_counts[tokens] = token_counts.get(tokens, 0) + 1
        if token_counts:
            self.tokens = _least_median_most(token_counts)
        if judged:
            passed = sum(attempt.outcome == Outcome.PASS for attempt in judged)
            self._add_point([at.isoformat(timespec="seconds"), passed, len(judged)])

    def _add_failures(self, attempt: Attempt) -> None:
        if attempt.outcome != Outcome.FAIL or (result := attempt.result) is None:
            return
        problems = {failure.case: failure.problem for failure in result.failures}
        for case, problem in problems.items():
            times = self.failing[case][0] if case in self.failing else 0
            self.failing[case] = [times + 1, problem[:LONGEST_PROBLEM]]

    def _add_served(self, name: str, time: str) -> None:
        if name in self.served or len(self.served) < MOST_SERVED:
            n, first, last = self.served.get(name, (0, time, time))
            self.served[name] = [n + 1, min(first, time), max(last, time)]

    def _add_point(self, point: list) -> None:
        history = self.history
        insort(history, point, key=lambda entry: entry[0])
        if len(history) > MOST_POINTS:
            at = min(range(len(history) - 1), key=lambda i: history[i][2] + history[i + 1][2])
            (_, passed, judged), later = history.pop(at), history[at]
            later[1:] = [later[1] + passed, later[2] + judged]


def _least_median_most(counts: dict[str, int]) -> list[float]:
    used = sorted(map(int, counts))
    ends = list(accumulate(counts[str(tokens)] for tokens in used))
    low, high = (used[bisect(ends, rank)] for rank in ((ends[-1] - 1) // 2, ends[-1] // 2))
    return [used[0], low if low == high else (low + high) / 2, used[-1]]

"""What the sources that make plain calls share: a rolling sample, and jobs under one budget."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, TypeVar

from assay.errors import InputError
from assay.hashes import digest
from assay_site import jobs
from calibration.models import MonitorRun
from calibration.monitors.readings import Reading
from calibration.monitors.runner import Measured
from rating.models import Scoring
from rounds.batch.caps import Cap
from rounds.models import Generation
from rounds.providers import Receipt

Step = TypeVar("Step", Generation, Scoring)


class Steps:
    """A run's `count` jobs. Each gets an even share of what is left of the budget."""

    def __init__(self, run: MonitorRun, lease: jobs.Lease, count: int) -> None:
        self.run, self.lease, self.count = run, lease, count
        self.taken: list[Any] = []

    def take(self, name: str, model: type[Step], start: Callable[..., Step]) -> Step:
        """Start the job, unless this run already has, and wait for it."""
        work = self.run.work
        if name not in work:
            with self.lease.write():
                work[name] = str(start(cap=self._cap()).pk)
                self.lease.update(work=work)
        self.lease.progress(len(self.taken), self.count)
        row = model.objects.filter(pk=work[name])
        jobs.wait(row)
        self.taken.append(row.get())
        return self.taken[-1]

    def measured(self, reading: Reading, learnt: dict[str, Any] | None = None) -> Measured:
        """What held a job up explains an empty series, or else is a note."""
        problems = [step.error or getattr(step, "judge_error", "") for step in self.taken]
        problems += ["The budget cap cut the run short." for step in self.taken if step.capped]
        trouble = " ".join(dict.fromkeys(filter(None, problems)))[:1000]
        if reading.missing:
            reading, trouble = (
                replace(reading, failure=f"{reading.missing[:900]} {trouble}".strip()),
                "",
            )
        receipt = Receipt.total(step.receipt for step in self.taken)
        return Measured(reading, receipt.output_tokens, receipt.cost, trouble, learnt or {})

    def _cap(self) -> Cap:
        monitor, left = self.run.monitor, self.count - len(self.taken)
        calls = [step.receipt for step in self.taken]
        tokens = monitor.max_tokens - sum(
            (r.prompt_tokens or 0) + (r.output_tokens or 0) for r in calls
        )
        cost = monitor.max_cost and monitor.max_cost - sum(r.cost or 0 for r in calls)
        if tokens < left or (cost is not None and cost <= 0):
            raise InputError("The budget cap was spent before the run was scored. Raise it.")
        return Cap(tokens // left, cost and cost / left)


def rolling_sample(run: MonitorRun, cases: Iterable[tuple[str, int]]) -> list[int]:
    """Of cases as (key, number), the next stretch of one fixed shuffle: each has its turn."""
    order = sorted((digest(key), number) for key, number in cases)
    size = min(run.monitor.sample, len(order))
    return [order[((run.number - 1) * size + at) % len(order)][1] for at in range(size)]

"""The job behind a suite's run. It starts the rounds that are owed, and holds the cap and the race.

Each attempt is a round of its own, so that a later run can take it over whatever other models,
packs or repeats that run has. The job keeps no place: after a stop it goes through the same steps,
finds what is done, and comes to the same decisions.
"""

from collections import defaultdict, deque
from collections.abc import Sequence
from contextlib import suppress
from statistics import fmean
from typing import NamedTuple

from django.conf import settings
from django.db import transaction
from django.db.models import Avg, F, Max, QuerySet
from django.db.models.functions import Greatest

from assay.errors import InputError
from assay.hashes import digest
from assay.stats import Race
from assay_site import jobs
from assay_site.plurals import count
from packs.kinds import kind_named
from packs.models import PackVersion, StoredPack
from packs.store import require_valid
from rounds import reruns
from rounds.batch.actions import resume
from rounds.batch.caps import Cap
from rounds.models import Attempt, Document, Generation, Round, Run, SuiteJob
from rounds.outcomes import Outcome
from rounds.runs import Terms
from rounds.start import start_round
from rounds.systems import parse_systems

#: Attempts queued for each worker, which keep it busy while this job makes one itself.
QUEUED = 3
#: Until one has ended, an attempt is taken to use this many times its ceiling, prompts included.
LIKELY_CEILINGS = 5
#: A race of many cases asks at once for at least this share of those that it has seen.
GROWTH = 0.1


class Step(NamedTuple):
    """One item of evidence: an attempt at a task by each system, or their answers to one case."""

    version: PackVersion
    #: Which attempt at the task, or the case's number.
    number: int


def perform(job: SuiteJob, lease: jobs.Lease) -> None:
    lease.progress(0, 0)
    driver = _Driver(job, lease)
    for version in () if job.simulated else driver.tasks:
        lease.end_if_stopping()
        require_valid(version, since=job.funded)
    steps, race = driver.steps(), driver.race
    while steps:
        size = driver.stage_size() if driver.terms.race else len(steps)
        stage, steps = steps[:size], steps[size:]
        if not driver.take(stage):
            break
        if driver.terms.race:
            if not any(found := driver.values(stage)) and driver.problems:
                break
            for values in found:
                race.add(values)
            with lease.write():
                job.run.record(dropped=race.dropped, saved=driver.saved)
    errors = driver.own.unjudged().count() if not driver.is_capped() else 0
    problems = [f"{count(errors, 'attempt')} ended in an error, and did not count."] * bool(errors)
    problems += driver.problems.values()
    lease.finish(error=" ".join(dict.fromkeys(problems)))


def stop_own_work(job: SuiteJob) -> None:
    """Have the rounds that it pays for end, once their replies in flight are stored."""
    attempts = job.attempts.filter(state__in=Attempt.UNFINISHED).defer("artefact")
    for each in (*attempts, *job.run.generations.filter(state__in=Generation.UNFINISHED)):
        jobs.stop(each)


class _Driver:
    def __init__(self, job: SuiteJob, lease: jobs.Lease) -> None:
        self.job, self.lease, self.run = job, lease, job.run
        self.terms, self.race = Terms(**self.run.suite["terms"]), Race(self.run.suite["systems"])
        self.tasks = dict(zip(self.run.versions, self.run.suite["tasks"], strict=True))
        self.datasets = {v for v in self.tasks if not kind_named(v.kind).in_workspace}
        self.is_fresh = self.terms.fresh or self.terms.blind
        self.own = Attempt.objects.filter(round__runs=self.run).defer("artefact", "check_result")
        self.unfinished = self.own.filter(state__in=Attempt.UNFINISHED)
        self.attempts: dict[tuple[Step, str], object] = {}
        self.begun = self.saved = 0
        self.told = (0, 0)
        #: Each dataset's latest. The models that it does not concern go on.
        self.problems: dict[int, str] = {}

    def steps(self) -> list[Step]:
        """Every task once before any twice, in an order that the names seed and no result sways."""
        order: dict[Step, tuple[int, str]] = {}
        for version, task in self.tasks.items():
            if version in self.datasets:
                numbers = kind_named(version.kind).cases(version).numbers()[: task["cases"]]
                order |= {Step(version, n): (0, digest([n, version.name])) for n in numbers}
            else:
                repeats = range(self.terms.n)
                order |= {Step(version, n): (n, digest([n, version.name])) for n in repeats}
        return sorted(order, key=order.__getitem__)

    def stage_size(self) -> int:
        """The steps to take at once. Nobody can be dropped before the last, so none is wasted."""
        return max(
            self.race.items_to_next_drop, int(GROWTH * self.race.items * bool(self.datasets))
        )

    def take(self, stage: Sequence[Step]) -> bool:
        """Have the systems that are left take these steps. False if it cannot go on."""
        cells: deque[tuple[Step, str]] = deque()
        cases: dict[PackVersion, list[int]] = defaultdict(list)
        for step in stage:
            entered = self.tasks[step.version]["systems"]
            alive = [system for system in entered if system not in self.race.dropped]
            if step.version in self.datasets:
                cases[step.version] += [step.number] * bool(alive)
                self.saved += (len(entered) - len(alive)) * self.terms.n
            else:
                cells += [(step, system) for system in alive]
                self.saved += len(entered) - len(alive)
        while self._top_up(cells) or cells:
            jobs.wait(self.unfinished, lambda *_: self._top_up(cells))  # type: ignore[arg-type]
        for version, numbers in cases.items():
            self._ask(version, numbers)
        return not self.is_capped()

    def values(self, stage: Sequence[Step]) -> list[dict[str, float]]:
        """Each step's values by system. Of a blind run, only the race may know them."""
        found: dict[tuple[int, int], dict[str, list[float]]] = defaultdict(
            lambda: defaultdict(list)
        )
        taken = set(stage)
        steps = {pk: step for (step, _), pk in self.attempts.items() if step in taken}
        for attempt in self.own.judged().filter(pk__in=steps):
            version, number = steps[attempt.pk]
            found[version.pk, number][attempt.system].append(attempt.outcome == Outcome.PASS)
        for version in self.datasets:
            outputs = Document.objects.filter(
                generation__in=self.run.generations.filter(round__version=version),
                number__in=[step.number for step in stage if step.version == version],
            )
            for output in outputs.exclude(value=None).only("number", "model", "prompt", "value"):
                found[version.pk, output.number][output.system].append(output.value or 0)
        return [
            {system: fmean(own) for system, own in found[version.pk, number].items()}
            for version, number in stage
        ]

    def is_capped(self) -> bool:
        self.job.refresh_from_db(fields=["capped", "max_tokens", "max_cost", "tokens", "cost"])
        return self.job.capped

    def _may_pay(self, price: float = 0) -> bool:
        job = self.job
        if not self.is_capped() and (job.cost == job.max_cost or not job.has_room(1, price)):
            self.lease.update(capped=True)
            job.capped = True
        return not job.capped

    def _tell(self, left: int) -> None:
        self.lease.end_if_stopping()
        if (now := (max(self.begun - left, 0), self.run.size - self.saved)) != self.told:
            self.lease.progress(*now)
            self.told = now

    def _top_up(self, cells: deque[tuple[Step, str]]) -> int:
        """Begin what there is room for, and return the number of attempts under way."""
        flying = self.unfinished.count()
        self._tell(flying)
        while cells and (not flying or self._has_room_beside(flying, cells[0][0].version)):
            cells[0][0].version.load()  # Unpacked before the database is locked.
            with self.lease.write():
                if attempt := self._take_up(*cells[0]):
                    self.attempts[cells[0]], self.begun = attempt.pk, self.begun + 1
            cells.popleft()
            flying = self.unfinished.count()
        return flying

    def _has_room_beside(self, flying: int, version: PackVersion) -> bool:
        """Fewer run at once as the cap nears, so that it cuts few of them short."""
        if flying >= QUEUED * settings.ASSAY_WORKERS or self.is_capped():
            return False
        usual = self.own.judged().aggregate(
            tokens=Avg(F("prompt_tokens") + F("output_tokens")), dollars=Avg("cost")
        )
        tokens = usual["tokens"] or LIKELY_CEILINGS * self._ceiling(version)
        if self.job.max_cost is not None and not self.own.judged().exists():
            return False
        return self.job.has_room(tokens * (flying + 1), (usual["dollars"] or 0) * (flying + 1))

    def _ceiling(self, version: PackVersion) -> int:
        return self.terms.max_tokens or version.load().budget.max_tokens

    def _take_up(self, step: Step, system: str) -> Attempt | None:
        """The system's attempt: this run's, an earlier run's or, within the cap, a new one."""
        StoredPack.objects.select_for_update().get(pk=step.version.pack_id)
        attempt = self._found(step, system)
        if attempt is None:
            if not self._may_pay():
                return None
            round_ = start_round(
                step.version, [system], 1, max_tokens=self.terms.max_tokens, by=self.run.started_by
            )
            round_.attempts.update(paid_by=self.job)
            attempt = round_.attempts.get()
        elif attempt.is_stopping:
            jobs.resume(attempt)
        elif attempt.has_ended and not attempt.is_judged and self._may_pay():
            with suppress(InputError):  # It stays among those that did not count.
                reruns.reopen(attempt.round, self.run.started_by or None)
                attempt.round.attempts.update(paid_by=self.job)
        self._hold(attempt.round)
        return attempt

    def _found(self, step: Step, system: str) -> Attempt | None:
        (named,) = parse_systems([system])
        alike = Attempt.objects.filter(
            round__version=step.version,
            round__max_tokens=self._ceiling(step.version),
            model=str(named.model),
            harness__iexact=named.harness,
        )
        alike = alike.select_related("round").defer("artefact", "check_result")
        taken = [self.attempts.get((step._replace(number=n), system)) for n in range(step.number)]
        alike = alike.exclude(pk__in=filter(None, taken)).order_by("round__created")
        if (own := alike.filter(round__runs=self.run).first()) or self.is_fresh:
            return own
        shared = Run.objects.filter(suite__terms__fresh=False).exclude(pk__in=Run.objects.blind())
        return alike.filter(round__runs__in=shared).first()

    def _hold(self, round_: Round) -> None:
        self.run.rounds.add(round_)
        if self.job.for_monitor:
            Round.objects.filter(pk=round_.pk).update(for_monitor=True)

    def _ask(self, version: PackVersion, numbers: list[int]) -> None:
        """Have a dataset's cases answered, by rounds that are each given what the cap has left."""
        wanted = set(numbers)
        for earlier in list(self.run.generations.filter(round__version=version)):
            covered = wanted if earlier.case_numbers is None else wanted & set(earlier.case_numbers)
            if not covered:
                continue
            wanted = wanted - covered
            if earlier.can_resume and (cap := self._cap_left()):
                resume(earlier, cap)
            self._wait_for(Generation.objects.filter(pk=earlier.pk))
        if wanted and (cap := self._cap_left()):
            is_whole = len(wanted) == len(kind_named(version.kind).cases(version).numbers())
            with self.lease.write():
                round_ = start_round(
                    version,
                    self.run.suite["models"],
                    self.terms.n,
                    max_tokens=self.terms.max_tokens,
                    by=self.run.started_by,
                    only=None if is_whole else sorted(wanted),
                    left_out=sorted(self.race.dropped.keys() & self.tasks[version]["systems"]),
                    cap=cap,
                    fresh=self.is_fresh,
                )
                self._hold(round_)
            self._wait_for(Generation.objects.filter(round=round_))

    def _cap_left(self) -> Cap | None:
        job = self.job
        if not self._may_pay(price=self._count_calls()):
            return None
        return Cap(job.max_tokens - job.tokens, job.max_cost and job.max_cost - job.cost)

    def _wait_for(self, row: QuerySet[Generation]) -> None:
        size = row.get().round.size
        self.begun += size
        jobs.wait(row, lambda done, _: self._tell(max(size - done, 0)))
        self._count_calls()
        if (ended := row.get()).capped:
            self.lease.update(capped=True)
        if ended.error:
            self.problems[ended.round.version_id] = ended.error

    @transaction.atomic
    def _count_calls(self) -> float:
        """Enter plain calls on the bill, which their own jobs keep, and return the dearest."""
        funded = self.lease.row.values_list("funded", flat=True).first() or self.job.funded
        calls = self.run.calls.filter(sent__gte=funded)
        tokens, cost = calls.spent()
        self.lease.row.update(tokens=Greatest("tokens", tokens), cost=Greatest("cost", cost))
        return calls.aggregate(dearest=Max("cost", default=0.0))["dearest"]

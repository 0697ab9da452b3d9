"""A run of code packs, a task at a time, so that one cap and a race can hold across them.

Each attempt is a round of its own. So any later run can take it over, whatever other models,
packs or repeats that run has.
"""

from collections.abc import Callable, Iterator
from uuid import uuid4

from django.db import transaction
from django.db.models import Sum

from assay.errors import InputError
from assay.hashes import digest
from assay_site import jobs
from assay_site.jobs.dispatch import mark_interrupted
from assay_site.plurals import count
from packs import briefs
from packs.models import PackVersion, StoredPack
from packs.suites import Suite
from rounds.batch.caps import Cap
from rounds.models import Attempt, Round, Run
from rounds.reruns import run_again
from rounds.results import results
from rounds.start import MOST_ATTEMPTS, start_round
from rounds.systems import Systems, entrants

UNFINISHED = "Some tasks have not been attempted yet."
CAPPED = "It reached its budget cap."


def plan_run(
    suite: Suite,
    models: Systems = None,
    n: int | None = None,
    *,
    race: bool = False,
    fresh: bool = False,
    max_tokens: int | None = None,
) -> Run:
    """The run in which each of `models` attempts each pack `n` times. `advance` does its work.

    The same request gives the same run, unless it is `fresh`, which also reuses no attempt.
    `max_tokens` replaces the packs' ceiling on one attempt.
    """
    systems = sorted({str(each) for v in suite.versions for each in entrants(v, models)})
    most = MOST_ATTEMPTS // (len(systems) * len(suite.versions))
    if not 1 <= (n := 1 if n is None else n) <= most:
        raise InputError(
            f"n is {n}, but must be from 1 to {most:,}: "
            f"a suite's run holds at most {MOST_ATTEMPTS:,} attempts."
        )
    if race and len(systems) < 2:
        raise InputError("A race needs at least two models.")
    version = digest(sorted(each.hash for each in suite.versions))
    asked: dict[str, object] = {
        "systems": systems,
        "n": n,
        "race": race,
        "fresh": fresh,
        "max_tokens": max_tokens,
    }
    tasks = []
    for each in suite.versions:
        history = briefs.history_of(each.load())
        facts: dict[str, str] = {k: str(history[k]) for k in ("commit", "date") if k in history}
        tasks.append(dict(facts, pack=each.name, hash=each.hash))
    about: dict[str, object] = {
        "name": suite.name,
        "flagged": suite.flagged,
        "version": version[:8],
        "tasks": tasks,
    }
    plan = uuid4().hex if fresh else digest([version, asked])
    state: dict[str, object] = {"dropped": {}, "saved": 0, "problem": UNFINISHED}
    run, is_new = Run.objects.get_or_create(plan=plan, defaults={"suite": asked | about | state})
    if not is_new:
        _record(run, **about)
    return run


def advance(run: Run, cap: Cap, tell: Callable[[int, int], None] = lambda *_: None) -> None:
    """Make the attempts that are owed, and return when they have ended or `cap` is spent.

    No task is begun once the cap is reached, and one that has begun is finished. An attempt that
    did not count goes on from its stored turns. `tell` is given the tasks done and their number.
    """
    from assay.stats import Race

    mark_interrupted()
    race, steps = Race(run.suite["systems"]), list(_steps(run))
    tokens, cost, saved, is_capped = 0, 0.0, 0, False
    for done, (repeat, version) in enumerate(steps):
        tell(done, len(steps))
        may_pay = tokens < cap.tokens and (cap.cost is None or cost < cap.cost)
        rounds, before = _take_up(run, version, repeat, race.alive, may_pay)
        attempts = Attempt.objects.filter(round__in=rounds)
        jobs.wait(attempts)
        after = _spent(rounds)
        tokens, cost = tokens + after[0] - before[0], cost + after[1] - before[1]
        if not may_pay and attempts.judged().count() < len(race.alive):
            is_capped = True
            if run.suite["race"]:  # What comes later must not overtake this task.
                break
        elif run.suite["race"]:
            saved += len(race.dropped)
            race.add({result.system: result.value for result in results(rounds)})
    problem = CAPPED if is_capped else ""
    if left := Attempt.objects.filter(round__runs=run).unjudged().count():
        problem += f" {count(left, 'attempt')} ended in an error, and did not count."
    _record(run, dropped=race.dropped, saved=saved, problem=problem.strip())


def _steps(run: Run) -> Iterator[tuple[int, PackVersion]]:
    """Every task once before any twice, in an order that the names seed and no result sways."""
    hashes = [task["hash"] for task in run.suite["tasks"]]
    versions = list(PackVersion.objects.filter(hash__in=hashes).select_related("pack"))
    for repeat in range(run.suite["n"]):
        order = {version: digest([repeat, version.name]) for version in versions}
        yield from ((repeat, version) for version in sorted(versions, key=order.__getitem__))


@transaction.atomic
def _take_up(
    run: Run, version: PackVersion, repeat: int, systems: list[str], may_pay: bool
) -> tuple[list[Round], tuple[int, float]]:
    """Each system's round of this task, found or started, and what those had cost already."""
    StoredPack.objects.select_for_update().get(pk=version.pack_id)
    ceiling = run.suite["max_tokens"]
    holders = [run] if run.suite["fresh"] else Run.objects.filter(suite__fresh=False)
    alike = Round.objects.filter(
        runs__in=holders, version=version, max_tokens=ceiling or version.load().budget.max_tokens
    )
    earlier = Attempt.objects.filter(round__in=alike).select_related("round")
    known = list(earlier.defer("artefact", "check_result").order_by("round__created"))
    found = [
        attempt
        for system in systems
        for attempt in [each for each in known if each.system == system][repeat : repeat + 1]
    ]
    rounds = [attempt.round for attempt in found]
    before = _spent(rounds)
    if may_pay:
        for round_ in rounds:
            if round_.uncounted:
                run_again(round_)
        owed = [system for system in systems if system not in {each.system for each in found}]
        rounds += [start_round(version, [system], 1, max_tokens=ceiling) for system in owed]
    run.rounds.add(*rounds)
    return rounds, before


def _spent(rounds: list[Round]) -> tuple[int, float]:
    spent = Attempt.objects.filter(round__in=rounds).aggregate(
        tokens=Sum("prompt_tokens", default=0) + Sum("output_tokens", default=0),
        dollars=Sum("cost", default=0.0),
    )
    return spent["tokens"], spent["dollars"]


def _record(run: Run, **facts: object) -> None:
    run.suite |= facts
    run.save(update_fields=["suite"])

"""One of the two sites of `benchmarks.pages`, in a process of its own."""

import io
import time
from contextlib import redirect_stdout
from dataclasses import asdict
from datetime import timedelta
from functools import cache, partial
from uuid import uuid4

from django.conf import settings
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext

from assay_site import cli, jobs
from assay_site.jobs import claims
from assay_site.jobs.dispatch import job_models
from assay_site.models import LogEntry, Role, User
from benchmarks.calibrate import write_study
from benchmarks.crawler import crawl, kind_of
from packs.loader import load_pack
from packs.store import store
from rating.models import Study
from rating.queue import members
from rounds.demo.history import twin
from rounds.models import Attempt, Round, Run, Score, Scoreboard, SuiteJob
from rounds.runs import start_run
from rounds.scoreboard.counter import by_model, conditions_of
from rounds.scoreboard.tally import Tally

STUDY, DATASET = "big", "sums"
#: One answer may wait for another, as an audit's detail does for its calibration.
MOST_JOBS = 4
MANIFEST = f"""
name = "{DATASET}"
version = "1"
kind = "dataset"
dataset.file = "cases.csv"
grader = [{{ type = "number", expected = "answer" }}]
"""


def command(*arguments: object) -> None:
    with redirect_stdout(io.StringIO()):
        if cli.main(list(map(str, arguments))):
            raise RuntimeError(f"assay {arguments[0]} failed.")


def grow(ratings: int, rounds: int) -> None:
    folder = settings.ASSAY_HOME
    # Even the small run is past the size that a page compares as it loads, as the study is.
    _run_dataset(cases=2 * rounds)
    write_study(folder, ratings)
    command("import", STUDY, folder / "ratings.csv", "--items", folder / "items.csv")
    study = Study.objects.get(name=STUDY)
    members.invite(study)
    study.invites.update(secret="the-same-on-both-sites")
    _copy_rounds(rounds)
    _copy_suite_runs(rounds // 10)
    _vacuum()


def _vacuum() -> None:
    """As autovacuum would, on a site that grew over a year."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")


def _run_dataset(cases: int) -> None:
    """A dataset pack of so many sums, and a run of three systems' outputs for it."""
    folder = settings.ASSAY_HOME / DATASET
    folder.mkdir()
    rows = "".join(f"c{n},What is {n} + 1?,{n + 1}\n" for n in range(cases))
    (folder / "cases.csv").write_text(f"id,question,answer\n{rows}")
    (folder / "brief.md").write_text("{{question}}")
    (folder / "pack.toml").write_text(MANIFEST)
    sent = {
        f"app-{period}": {n: [str(n + bool(n % period))] for n in range(cases)}
        for period in (3, 5, 7)
    }
    with jobs.run_here():
        jobs.wait(start_run(store(load_pack(folder)), sent=sent).generations)


@transaction.atomic
def _copy_rounds(rounds: int) -> None:
    """Copies of a decided round, spread over the year before it."""
    decided = Round.objects.filter(status=Round.Status.DECIDED, runs=None).latest("created")
    attempts, step = list(decided.attempts.all()), timedelta(days=365) / rounds
    copies = Round.objects.bulk_create(
        twin(decided, id=uuid4(), created=decided.created - step * age)
        for age in range(rounds, 0, -1)
    )
    Attempt.objects.bulk_create(
        twin(attempt, id=uuid4(), round_id=each.pk) for each in copies for attempt in attempts
    )
    board = Scoreboard.objects.get(**conditions_of(decided))
    for model, own in by_model(attempts).items():
        score = Score.objects.get(scoreboard=board, model=model)
        tally = Tally(**score.tally)
        for each in copies:
            tally.add(own, each.created, score.token_counts)
        score.tally = asdict(tally)
        score.save()
    for each in copies:
        LogEntry.record("the benchmark", "chose in", each)


@transaction.atomic
def _copy_suite_runs(runs: int) -> None:
    job = SuiteJob.objects.select_related("run").get()
    rounds = list(job.run.rounds.all())
    for age in range(1, runs + 1):
        when = job.run.created - timedelta(days=365) * age / runs
        run = twin(job.run, id=uuid4(), plan=uuid4().hex, created=when)
        run.save(force_insert=True)
        run.rounds.set(rounds)
        twin(job, id=None, run=run, funded=when).save(force_insert=True)


def own_names() -> list[str]:
    """The parts of addresses that differ between the two sites."""
    run = Run.objects.get(rounds__pack__name=DATASET)
    return [str(run.pk), str(run.rounds.get().pk), run.rounds.get().version.hash]


@cache
def _admin() -> Client:
    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.get_or_create(username="admin", role=Role.ADMIN)[0])
    return client


def _html(path: str, *, hurry: bool = False) -> str:
    """The page once its background work is done. A download is no page.

    In a `hurry`, only work that the page shows is waited for.
    """
    with jobs.run_here():
        response = _admin().get(path)
        for turn in range(MOST_JOBS):
            if (hurry or turn) and b'class="job"' not in response.getvalue():
                break
            for model in job_models():
                for left in model._base_manager.filter(claims.claimable()):  # Left for a server.
                    claims.claim_and_perform(model, left.pk)
                jobs.wait(model._base_manager.filter(state__in=model.UNFINISHED))
            response = _admin().get(path)
    if response.status_code not in (200, 302):
        raise RuntimeError(f"{path} answered {response.status_code}.")
    is_page = response.status_code == 200 and "Content-Disposition" not in response
    return response.text if is_page else ""


def pages(each: int) -> list[tuple[str, str]]:
    study = Study.objects.get(name=STUDY)
    sections = ["packs", "rounds", "scoreboard", "studies", "calibration", "monitors", "report"]
    run = Run.objects.get(rounds__pack__name=DATASET)
    # What has grown comes first, so that it is the example of each kind that it has.
    starts = [each.get_absolute_url() for each in (study, run, run.rounds.get().pack)]
    starts += [*(f"/{s}/" for s in sections), "/suites/", "/", "/team/people/", "/account/"]
    found: dict[str, str] = {}
    # Several of a kind, as only some rounds and studies lead to the rest.
    for path, page in crawl(partial(_html, hurry=True), starts, each=each):
        if page.main:
            found.setdefault(kind_of(path), path)
    return list(found.items())


def settle(path: str) -> int:
    """Let the page's stored results be computed, then count its queries."""
    _html(path)
    with CaptureQueriesContext(connection) as queries:
        _admin().get(path)
        return len(queries)


def seconds(path: str) -> float:
    began = time.perf_counter()
    _admin().get(path)
    return time.perf_counter() - began

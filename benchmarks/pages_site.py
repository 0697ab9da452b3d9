"""One of the two sites of `benchmarks.pages`, in a process of its own."""

import copy
import io
import time
from contextlib import redirect_stdout
from datetime import timedelta
from functools import cache
from typing import Any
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
from rating.models import Study
from rating.queue import members
from rounds.models import Attempt, Round
from rounds.scoreboard.counter import count

STUDY = "big"


def command(*arguments: object) -> None:
    with redirect_stdout(io.StringIO()):
        if cli.main(list(map(str, arguments))):
            raise RuntimeError(f"assay {arguments[0]} failed.")


def grow(ratings: int, rounds: int) -> None:
    folder = settings.ASSAY_HOME
    write_study(folder, ratings)
    command("import", STUDY, folder / "ratings.csv", "--items", folder / "items.csv")
    study = Study.objects.get(name=STUDY)
    members.invite(study)
    study.invites.update(secret="the-same-on-both-sites")
    _copy_rounds(rounds)
    _vacuum()


def _vacuum() -> None:
    """As autovacuum would, on a site that grew over a year."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")


def _copy_rounds(rounds: int) -> None:
    """Copies of a decided round, spread over the year before it."""
    decided = Round.objects.filter(status=Round.Status.DECIDED).latest("created")
    attempts = list(decided.attempts.all())
    for number in range(rounds):
        created = decided.created - timedelta(days=365) * (rounds - number) / rounds
        round_ = _copy(decided, created=created)
        with transaction.atomic():
            round_.save(force_insert=True)
            Attempt.objects.bulk_create(_copy(attempt, round_id=round_.pk) for attempt in attempts)
            count(round_)
            LogEntry.record("the benchmark", "chose in", round_)
        if number == 1000:
            _vacuum()


def _copy(row: Any, **changes: Any) -> Any:
    twin = copy.copy(row)
    for name, value in (changes | {"id": uuid4()}).items():
        setattr(twin, name, value)
    return twin


@cache
def _admin() -> Client:
    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.get_or_create(username="admin", role=Role.ADMIN)[0])
    return client


def _html(path: str) -> str:
    """The page once its background work is done. A download is no page."""
    with jobs.run_here():
        _admin().get(path)
        for model in job_models():
            for waiting in model._base_manager.filter(claims.claimable()):  # Left for a server.
                claims.claim_and_perform(model, waiting.pk)
            jobs.wait(model._base_manager.filter(state__in=model.UNFINISHED))
    response = _admin().get(path)
    if response.status_code not in (200, 302):
        raise RuntimeError(f"{path} answered {response.status_code}.")
    is_page = response.status_code == 200 and "Content-Disposition" not in response
    return response.text if is_page else ""


def pages() -> list[tuple[str, str]]:
    study = Study.objects.get(name=STUDY)
    sections = ["packs", "rounds", "scoreboard", "studies", "calibration", "monitors", "report"]
    starts = [study.get_absolute_url(), *(f"/{s}/" for s in sections), "/", "/team/people/"]
    found: dict[str, str] = {}
    # Several of a kind, as only some rounds and studies lead to the rest.
    for path, page in crawl(_html, starts, each=8):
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

"""The demo's rounds: scripted models, through the real loop and the real check."""

from collections.abc import Callable
from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from rich.console import RenderableType

from assay_site import jobs
from packs.store import named
from packs.suites import suite_from
from rounds.blind_view import blind_board
from rounds.board import terminal
from rounds.decision import NONE, choose
from rounds.demo import documents, history, tickets
from rounds.models import Attempt, Round, SuiteJob
from rounds.providers import available_providers
from rounds.start import start_round
from rounds.suite_runs import start_suite

SIMULATED_ROUND = ("simulated:careful", "simulated:hasty", "simulated:sloppy")
STARTED_BY = "the demo"
DAYS_AGO = (26, 19, 13, 8, 3)


def populate(show: Callable[[RenderableType], None]) -> None:
    """Add the demo's rounds unless they are there, and `show` the latest board."""
    rounds = Round.objects.filter(simulated=True, started_by=STARTED_BY)
    if not rounds.exists():
        _fill()
    _run_suite()
    documents.populate(by=STARTED_BY)
    tickets.populate(by=STARTED_BY)
    latest = rounds.filter(kind=Round.Kind.BLIND).latest("created")
    if latest.status != Round.Status.RUNNING:
        show(terminal.render(blind_board(latest)))
    if latest.status == Round.Status.READY:
        show("\nThis round waits for your choice, under Rounds on the site.")
    if providers := available_providers():
        show(
            f"A key for {providers[0]} is set, so you can run a live round, which may cost money: "
            "press Start a round on the site, or run `assay run chore-recurrence`."
        )


def _fill() -> None:
    chores, bill = named("chore-recurrence"), named("split-the-bill")
    # It runs alone and first, so that each model gives the first answer of its cycle.
    jobs.wait(start_round(chores, SIMULATED_ROUND, by=STARTED_BY).attempts.all())
    with transaction.atomic():
        earlier = [
            _aged(start_round(bill, SIMULATED_ROUND, by=STARTED_BY), 22),
            _aged(start_round(bill, SIMULATED_ROUND, 2, by=STARTED_BY), 10),
            _aged(start_round(chores, "simulated:flaky", 2, by=STARTED_BY), 6),
            *(_aged(start_round(chores, SIMULATED_ROUND, by=STARTED_BY), age) for age in DAYS_AGO),
        ]
    jobs.wait(Attempt.objects.filter(round__in=earlier))
    for round_ in earlier:
        if round_.kind == Round.Kind.BLIND:
            passing = round_.attempts.filter(outcome="pass").in_order().first()
            choose(round_, passing.label if passing else NONE, by=STARTED_BY)
    for version in (bill, chores):
        history.extend(version, STARTED_BY)


def _run_suite() -> None:
    """The same request gives the same run, so a second demo adds nothing."""
    suite = suite_from([named("chore-recurrence"), named("split-the-bill")], "household")
    run = start_suite(suite, SIMULATED_ROUND, by=STARTED_BY)
    jobs.wait(SuiteJob.objects.filter(run=run))


def _aged(round_: Round, days: int) -> Round:
    Round.objects.filter(pk=round_.pk).update(created=timezone.now() - timedelta(days=days))
    return round_

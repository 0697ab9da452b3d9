"""Simulated sorters of support tickets, and the demo's run of them."""

import re

from assay_site import jobs
from packs.store import named
from rounds.models import Run
from rounds.providers.scripted import Asked, Say
from rounds.runs import start_run

PACK = "ticket-triage"
SORTERS = ("simulated:close-reader", "simulated:skimmer")
CLUES = re.compile(
    r"(?P<billing>charged|invoice|refund|discount)|(?P<delivery>parcel|courier|tracking)|"
    r"(?P<account>password|sign in|newsletter|profile)|(?P<product>broken|battery|manual|size)"
)


def populate(by: str) -> Run:
    """The same request gives the same run, so a second demo adds nothing."""
    run = start_run(named(PACK), SORTERS, by=by)
    jobs.wait(run.generations)
    return run


def close_reader(asked: Asked) -> Say:
    """Goes by a ticket's last clue if it is told to look past the first. With none, it guesses."""
    teams = _teams(asked) or ["product"]
    return Say(teams[-1 if asked.messages[0]["role"] == "system" else 0], cost=0.0004)


def skimmer(asked: Asked) -> Say:
    """Goes by the first clue. With none, it gives no answer that can be read."""
    teams = _teams(asked)
    return Say(f"This is for {teams[0]}." if teams else "I cannot tell.", cost=0.0001)


def _teams(asked: Asked) -> list[str]:
    ticket = asked.messages[-1]["content"].rpartition("\n")[2]
    return [str(clue.lastgroup) for clue in CLUES.finditer(ticket)]

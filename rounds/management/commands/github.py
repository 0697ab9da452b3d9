import json
import os
from argparse import Namespace
from contextlib import nullcontext
from pathlib import Path

from django.conf import settings

from assay.errors import InputError
from assay_site import jobs
from assay_site.commands import AssayCommand, Output
from assay_site.database import open_database
from rounds.github import loop
from rounds.github.api import GitHub
from rounds.github.checkouts import DefaultBranch
from rounds.github.crypto import VARIABLE
from rounds.github.events import Event, Ignored, read_event
from rounds.models import IssueRound
from rounds.providers.keys import setting


class Command(AssayCommand):
    help = (
        "Handle the event of a GitHub workflow run: a label starts a round in its issue, and "
        "`/assay choose` ends it in a pull request. Reads the standard GITHUB_* variables."
    )

    def uses_database(self, options: Namespace) -> bool:
        return False  # Not until the sender has been checked.

    def run(self, options: Namespace) -> Output:
        try:
            event = _event()
            with GitHub(event.repository) as github:
                loop.require_writer(github, event)
                result = _handle(github, event)
        except Ignored as reason:
            return Output({"status": "ignored", "reason": str(reason)}, f"Nothing to do. {reason}")
        if result.problems or not result.link:
            raise InputError("\n".join(result.problems))
        return _described(result.link)


def _event() -> Event:
    name, path = (os.environ.get(f"GITHUB_EVENT_{part}") for part in ("NAME", "PATH"))
    if not name or not path:
        raise InputError(
            f"GITHUB_EVENT_{'PATH' if name else 'NAME'} is not set. This command runs inside a "
            "GitHub workflow, which `assay init --github` writes."
        )
    try:
        payload = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"The event file {path} cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError):
        raise InputError(f"The event file {path} is not JSON.") from None
    repository, server = setting("GITHUB_REPOSITORY"), setting("GITHUB_SERVER_URL")
    return read_event(name, payload, repository=repository, server=server)


def _handle(github: GitHub, event: Event) -> loop.IssueState:
    checkout = DefaultBranch(Path(os.environ.get("GITHUB_WORKSPACE") or ".").resolve())
    host = loop.Host(IssueRound.Ran.WORKFLOW, setting(VARIABLE), lambda: nullcontext(checkout))
    open_database()
    with nullcontext() if settings.ASSAY_HAS_BROKER else jobs.run_here():
        return loop.handle(github, event, host)


def _described(link: IssueRound) -> Output:
    """Every reader of the repository can read the log, so this names no model."""
    round_ = link.round
    attempts = list(round_.attempts.in_order().values("label", "outcome"))
    lines = [f"{str(round_).capitalize()} is in {link.url}"]
    lines.append(round_.decision or "Its board is waiting for a choice.")
    if link.pull_url:
        lines.append(f"Pull request: {link.pull_url}")
    data = {
        "status": round_.status,
        "round": link.key,
        "issue": link.url,
        "attempts": attempts,
        "chosen": round_.choice or None,
        "pull_request": link.pull_url or None,
    }
    return Output(data, "\n".join(lines))

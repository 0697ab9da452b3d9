"""What a harness must supply."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from packs.cases import Prompt
from packs.pack import Pack
from packs.sandbox import Sandbox
from rounds.harnesses.meter import Meter
from rounds.outcomes import Stop
from rounds.providers import Model


@dataclass(frozen=True)
class Task:
    """One case for one model. `root` holds a fresh fixture, and what is left there is checked."""

    model: Model
    prompt: Prompt
    pack: Pack
    root: Path
    sandbox: Sandbox


@dataclass(frozen=True)
class Ending:
    """Why the work stopped. `error` is the provider's or, with FAULT or INTERRUPTED, our own."""

    stop: Stop
    error: str = ""


class Harness(Protocol):
    def identify(self, model: Model) -> str:
        """NAME or NAME@VERSION, which is stored with each attempt and keys the scoreboard.

        Raises `InputError` if it cannot run this model here. No call has been made by then.
        """

    def work(self, task: Task, meter: Meter) -> Ending:
        """Make the attempt, with every call going through `meter.ask`, whose errors may pass.

        After a crash it is called again, and `meter.turns` holds what was paid for.
        """

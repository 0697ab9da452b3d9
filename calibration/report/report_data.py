"""Choose what a report covers, and gather it as plain JSON. No model is called."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from django.db.models import Q

import assay
from assay.errors import InputError
from assay.results import Json
from assay_site.commands import Encoder
from calibration.models import Monitor
from calibration.report import conclusions, monitors, scoreboards, studies, suites
from packs.models import StoredPack
from rating.documentation.checkouts import is_for_ci
from rating.models import Study
from rounds.models import Scoreboard, StoredSuite, SuiteJob

FORMAT = 1
TITLE = "Evaluation report"
PACKAGES = ("django", "numpy", "scipy", "tree-sitter")


@dataclass(frozen=True)
class Contents:
    """What a report covers, and what it was asked for but must leave out."""

    suites: list[SuiteJob]
    scoreboards: list[Scoreboard]
    studies: list[Study]
    monitors: list[Monitor]
    withheld_studies: list[Study]
    withheld_monitors: list[Monitor]


def select(names: Sequence[str] = (), *, simulated: bool = True) -> Contents:
    """Everything, or the studies, monitors, suites and packs named, with all that is theirs."""
    _check_names(names)
    wanted = Q(name__in=names) | Q(pack__name__in=names) if names else Q()
    real = Q() if simulated else Q(simulated=False)
    runs = list(suites.latest(names, simulated=simulated))
    wanted_boards = Q(version__pack__name__in=names) if names else ~suites.tasks_alone(runs)
    boards = Scoreboard.objects.filter(real, wanted_boards)
    # Sorted in Python, because databases differ on how to sort text.
    every_study = sorted(Study.objects.filter(real, wanted), key=lambda s: (s.simulated, s.name))
    every_monitor = sorted(
        Monitor.objects.filter(
            real, (wanted | Q(suite__name__in=names)) if names else wanted
        ).select_related("pack"),
        key=lambda monitor: (monitor.simulated, monitor.name),
    )
    closed = set(Study.objects.filter(publishable=False, pack__isnull=False).values_list("pack"))
    return Contents(
        runs,
        sorted(boards.select_related("version__pack"), key=_newest_version_first),
        [study for study in every_study if study.publishable],
        [monitor for monitor in every_monitor if (monitor.pack_id,) not in closed],
        [study for study in every_study if not study.publishable],
        [monitor for monitor in every_monitor if (monitor.pack_id,) in closed],
    )


def gather(
    contents: Contents,
    *,
    title: str = TITLE,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Json:
    """The whole report on `contents`, as JSON. `progress` is told as each section starts."""
    steps: list[tuple[str, Callable[[Any], Json], Any]] = [
        *(("suites", suites.section, each) for each in contents.suites),
        *(("scoreboards", scoreboards.section, each) for each in contents.scoreboards),
        *(("studies", studies.section, each) for each in contents.studies),
        *(("monitors", monitors.section, each) for each in contents.monitors),
    ]
    parts: Json = {"suites": [], "scoreboards": [], "studies": [], "monitors": []}
    for done, (part, section, subject) in enumerate(steps):
        progress(done, len(steps))
        parts[part].append(json.loads(_canonical(section(subject))))
    withheld = {
        "studies": sum(not is_for_ci(study) for study in contents.withheld_studies),
        "monitors": len(contents.withheld_monitors),
    }
    packages = {"assay": assay.__version__} | {name: version(name) for name in PACKAGES}
    return {
        "format": FORMAT,
        "title": title,
        **conclusions.draw(parts, withheld),
        **parts,
        "withheld": withheld,
        "stamps": {
            "digest": hashlib.sha256(_canonical(parts).encode()).hexdigest(),
            "packages": packages,
        },
    }


def as_text(report: Json) -> str:
    """The report as the text of a JSON file."""
    return json.dumps(report, indent=1, allow_nan=False) + "\n"


def _canonical(value: Any) -> str:
    """With sorted keys, since PostgreSQL gives stored JSON back in an order of its own."""
    return json.dumps(value, cls=Encoder, sort_keys=True, allow_nan=False)


def _newest_version_first(board: Scoreboard) -> tuple[Any, ...]:
    age = -board.version.created.timestamp()
    return board.simulated, board.version.name, age, *board.policy_fields.values()


def _check_names(names: Sequence[str]) -> None:
    models: tuple[Any, ...] = (Study, Monitor, StoredPack, StoredSuite)
    known = {name for model in models for name in model.objects.values_list("name", flat=True)}
    if unknown := [name for name in names if name not in known]:
        listed = ", ".join(sorted(known)[:20])
        advice = f"There are: {listed}." if known else "This site is empty."
        raise InputError(f"No study, pack, suite or monitor is named {unknown[0]!r}. {advice}")

"""What the commands print of a blind run: its board, and then its reveal."""

from dataclasses import asdict
from typing import Any

from django.urls import reverse
from rich.console import Group
from rich.table import Table
from rich.text import Text

from assay_site.addresses import link_to
from assay_site.commands import Output
from rounds import blind_runs
from rounds.models import Run

MOST_SHOWN = 20
LONGEST_CELL = 300


def link_of(run: Run) -> str:
    """The full address of the run's page."""
    # The whole site's routes would import every app's views.
    return link_to(reverse("run", urlconf="rounds.urls", args=[run.pk]))


def board(run: Run, *, all_cases: bool = False) -> Output:
    """The first cases on which the systems differ or, with `all_cases`, the first of any."""
    facts = _described(run) | {"complete": not run.problems, "problems": run.problems}
    lines = [f"The run is not complete. {why} Give the command again." for why in run.problems]
    if run.is_cut_short:
        lines.append(f"Nothing is shown until it is. To give up: assay choose {run.short_id} none")
        return Output(facts, "\n".join(lines), passed=False)
    found = blind_runs.differences(run)
    places = found["places"]
    if all_cases:
        places = list(dict.fromkeys([*places, *blind_runs.first_places(run, MOST_SHOWN)]))
    rows = blind_runs.board_rows(run, places[:MOST_SHOWN])
    table = Table("Case", show_lines=True)
    for mark in found["marks"]:
        passed = f"\npassed {mark['passed']:,} of {mark['graded']:,}" * bool(mark["graded"])
        table.add_column(
            mark["label"] + passed + "\ndropped" * bool(mark["dropped"]), overflow="fold"
        )
    for row in rows:
        case = [row.asked or row.name, *(f"Expected: {cell}" for cell in row.expected.values())]
        cells = (
            _cell([f"{cell.verdict}\n{cell.text}" for cell in row.cells if cell.label == label])
            for label in sorted(run.labels)
        )
        table.add_row(_cell(case), *cells)
    choices = "|".join([*sorted(run.labels), "none"])
    lines.append(f"Choose, and see who was who: assay choose {run.short_id} {choices}")
    lines.append(f"Every case that differs is on the site: {facts['url']}")
    heading = Text(found["sentence"] + (" (Simulated.)" if facts["simulated"] else ""), "bold")
    facts |= {"systems": found["marks"], "differing": found["differing"]}
    return Output(
        facts | {"cases": list(map(asdict, rows))},
        Group(heading, *[table] * bool(rows), Text("\n".join(lines))),
        passed=not run.problems,
    )


def revealed(run: Run) -> Output:
    """What a command prints once the run's choice is made."""
    facts = _described(run) | {"chosen": run.choice or None, "labels": run.labels}
    steps = f"The comparison: assay compare {run.short_id}, or {facts['url']}"
    return Output(facts, Text(f"{run.decision} {run.who_was_who}\n{steps}"))


def _cell(texts: list[str]) -> Text:
    """No control character in a reply reaches the terminal."""
    cut = (text[:LONGEST_CELL] + "…" * (len(text) > LONGEST_CELL) for text in texts)
    return Text("".join(c if c.isprintable() or c == "\n" else " " for c in "\n\n".join(cut)))


def _described(run: Run) -> dict[str, Any]:
    if run.suite:
        return {"run": str(run.pk), "simulated": run.job.simulated, "url": link_of(run)}
    round_ = run.rounds.latest("created")
    return {
        "run": str(run.pk),
        "round": str(round_.pk),
        "pack": round_.version.name,
        "pack_hash": round_.version.hash,
        "simulated": round_.simulated,
        "url": link_of(run),
    }

"""A scoreboard's part of the report. A scoreboard counts no round that awaits a choice."""

from assay.results import Json
from calibration.audits.pack_controls import controls_of
from calibration.monitors.scoreboards import model_charts
from rounds.models import Scoreboard
from rounds.scoreboard.summary import summarise_scoreboard


def section(board: Scoreboard) -> Json:
    """A scoreboard's part of the report, with each model's errors and drift."""
    summary, version = summarise_scoreboard(board), board.version
    drift = {
        chart.model: {"status": chart.status, "text": chart.sentence}
        for chart in model_charts(board, board.updated)
    }
    models = []
    for standing in summary.standings:
        row = standing.as_json() | {"errors": standing.errors, "drift": drift.get(standing.model)}
        del row["failing_cases"]  # They quote the hidden check, and a report travels.
        models.append(row)
    return {
        "name": version.name,
        "simulated": board.simulated,
        "task": version.summary,
        "sentence": summary.headline,
        "k": summary.k,
        "models": models,
        "comparisons": [each.as_json() | {"text": each.sentence} for each in summary.comparisons],
        "controls": controls_of(version).as_json(),
        "conditions": board.policy,
        "stamps": {"pack_version": version.version, "pack_hash": version.hash}
        | board.policy_fields,
    }

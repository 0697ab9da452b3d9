"""A benchmark's results: for each task and system, what its tests said. Those are checks."""

import numpy as np

from assay.tables import Column
from assay.tables.cells import number_text
from rating.import_export import evidence, guesses, headers
from rating.import_export.formats.protocol import File, FileTable

NAME = "a benchmark's results"
_TASKS = ("task", "task_id", "instance_id", "problem_id", "question_id", "case", "case_id")
_TASKS_OTHERWISE = ("task_name", "problem", "instance", "test_case", "doc_id")
_SYSTEMS = ("agent", "agent_name", "model_name_or_path", "submission")
_SUCCESSES = ("successes", "n_success", "num_successes", "passes", "n_correct", "num_correct")
_TRIALS = ("trials", "n_trials", "num_trials", "attempts", "n_samples", "num_samples")
_REPEATS = ("trial", "attempt", "epoch", "sample", "seed")


def recognises(file: File) -> bool:
    if not file.holds_ratings or file.column_for("rater") or not _task(file):
        return False
    if _counts(file):
        return True
    if not any(headers.is_check(name) or headers.is_grader(name) for name in file.table.headers):
        return False
    plain = guesses.lay_out(file.table, ratings=True, choices=file.choices)
    return bool(plain.one("check")) and not plain.all("person", "judge", "value")


def read(file: File) -> FileTable:
    table, task, system = file.table, _task(file), file.column_for("system", *_SYSTEMS)
    assert task
    roles = {task: "item"}
    if system:
        one_each = len(set(system.keys())) > 1 and not evidence.differs_within(system, [task])
        roles[system] = "system" if one_each else "item_system"
    if counts := _counts(file):
        roles |= dict.fromkeys(counts, "extra") | {table.add("tests", _shares(*counts)): "check"}
    again = table.find(*_REPEATS)
    if again and not table.has("repeat") and evidence.differs_within(again, list(roles)[:2]):
        roles[again] = "repeat" if evidence.sort_of(again) == evidence.POINTS else "run"
    return FileTable(table, roles)


def _task(file: File) -> Column | None:
    return file.column_for("item", *_TASKS, *_TASKS_OTHERWISE)


def _counts(file: File) -> tuple[Column, Column] | None:
    trials = file.table.find(*_TRIALS)
    successes = file.table.find(*_SUCCESSES) or (
        file.table.has("trials") and file.table.find("value")
    )
    return (successes, trials) if successes and trials else None


def _shares(successes: Column, trials: Column) -> list[str]:
    """One value for each task: the file does not say which of its trials passed."""
    passed, tried = successes.numbers(), trials.numbers()
    wrong = (passed < 0) | (passed > tried)
    successes.refuse(
        wrong, lambda at: f"{passed[at]:g} of {tried[at]:g} trials cannot have passed."
    )
    shares = np.divide(passed, tried, out=np.full(len(passed), np.nan), where=tried > 0)
    return ["" if np.isnan(share) else number_text(share) for share in shares.tolist()]

"""The files of a new dataset pack, guessed from its table."""

import re
from pathlib import PurePath
from typing import Any

import tomlkit

from assay.tables import Column, Table, read_table
from assay.tables.cells import name_key
from packs.dataset.format import ID_COLUMNS
from packs.dataset.prompts import chat_in
from packs.graders.json_value import is_json
from packs.graders.number import is_number
from packs.manifest import FORMAT
from packs.pack import PackError
from packs.tree import File, Tree

EXPECTED = (
    *("expected", "expected answer", "expected output", "correct answer", "ground truth"),
    *("answer", "target", "ideal", "gold", "reference", "label", "output", "response", "solution"),
    *("class", "category", "sentiment", "intent", "result"),
)
ASKED = ("question", "input", "prompt", "query", "problem", "text", "message", "instruction")
BESIDE = re.compile(r"context|passage|document|choices|options|(option|choice)?[a-f]")
MOST_LABELS = 20
SHORT_ANSWER = 80
REPLY_TOKENS = 4_000
NO_GRADER = """
# Without a grader, outputs are stored for people to rate. To have a model grade them:
# [[grader]]
# type = "judge"
# rubric = "The reply answers the question, and nothing in it is false."
"""


def dataset_files(name: str, data: bytes, filename: str, expected: str | None = None) -> Tree:
    """A pack around the table in `data`, which is kept as it is. `pack_of_files` checks it.

    `expected` names the column of right answers, which is otherwise guessed, as the prompt and
    the grader are.
    """
    table = read_table(data, filename, expect=[expected or "", *EXPECTED, *ASKED])
    answers = table.column(expected) if expected else _expected(table)
    suffix = PurePath(filename).suffix.lower()
    file = "cases" + (suffix if re.fullmatch(r"\.\w{1,6}", suffix) else ".csv")
    chat = next((c.name for c in table.columns if c is not answers and _is_chat(c)), "")
    grader, instruction = _grader(answers) if answers else ({}, "")
    if chat:
        prompt = f"[system]\n{instruction or 'You are a helpful assistant.'}\n"
    else:
        prompt = f"{_question(table, answers)}\n\n{instruction}".strip() + "\n"
    settings = {
        "format": FORMAT,
        "name": name,
        "version": "1",
        "kind": "dataset",
        "dataset": {"file": file, **({"chat": chat} if chat else {})},
        "budget": {"max_tokens": REPLY_TOKENS},
        **({"grader": [grader]} if grader else {}),
    }
    toml = tomlkit.dumps(settings) + NO_GRADER * (not grader)
    return {file: File(data), "brief.md": File(prompt.encode()), "pack.toml": File(toml.encode())}


def _inputs(table: Table) -> list[Column]:
    apart = set(map(name_key, (*ID_COLUMNS, "group", "index", "column 1")))
    return [c for c in table.columns if name_key(c.name) not in apart] or table.columns


def _expected(table: Table) -> Column | None:
    """By its name, or else the second of just two columns."""
    if len(inputs := _inputs(table)) < 2:
        return None
    found = table.find(*EXPECTED) or next((c for c in inputs if "expected" in c.name.lower()), None)
    is_input = name_key(inputs[1].name) in ASKED or BESIDE.fullmatch(name_key(inputs[1].name))
    found = found or (inputs[1] if len(inputs) == 2 and not is_input else None)
    return found if found and any(found.distinct) else None


def _question(table: Table, answers: Column | None) -> str:
    """Beside a question, only its context and options: another column may give the answer away."""
    inputs = [c for c in _inputs(table) if c is not answers and not re.search('[{}"]', c.name)]
    if any(name_key(column.name) in ASKED for column in inputs):
        inputs = [
            c for c in inputs if name_key(c.name) in ASKED or BESIDE.fullmatch(name_key(c.name))
        ]
    else:
        inputs = [c for c in inputs if name_key(c.name) not in map(name_key, EXPECTED)] or inputs
    if not inputs:
        raise PackError(f"{table.name} has no column to ask a model about. {table.listing()}")
    if len(inputs) == 1:
        return f"{{{{{inputs[0].name}}}}}"
    return "\n".join(f"{column.name}: {{{{{column.name}}}}}" for column in inputs)


def _grader(answers: Column) -> tuple[dict[str, Any], str]:
    """A grader that suits the expected answers, and what the prompt must ask for."""
    cells = [cell.strip() for cell in answers.distinct if cell]
    labels = sorted({cell.lower(): cell for cell in cells}.values())
    grader = {"type": "exact", "expected": answers.name}
    if 2 * sum(map(is_number, cells)) > len(cells):  # Validation names a stray word among them.
        return grader | {"type": "number"}, "End your reply with the answer, as a number."
    if all(cell.startswith(("{", "[")) and is_json(cell) for cell in cells):
        return grader | {"type": "json"}, "Reply with JSON alone."
    if max(map(len, cells)) > SHORT_ANSWER:
        rubric = "The output agrees with the expected answer in substance, however it is worded."
        return grader | {"type": "judge", "rubric": rubric}, ""
    if 2 <= len(labels) <= min(MOST_LABELS, len(answers) / 2) and "{{" not in "".join(labels):
        return grader | {"type": "choice"}, f"Reply with one of: {', '.join(labels)}."
    return grader, "Reply with the answer alone, with no sentence around it and no full stop."


def _is_chat(column: Column) -> bool:
    try:
        return all(cell.startswith("[") and chat_in(cell) for cell in column.distinct)
    except ValueError:
        return False

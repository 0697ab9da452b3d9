"""Votes between two outputs or systems: arenas, MT-Bench, AlpacaEval's preference records.

An item is one question put to one pair of systems, in either order.
"""

from collections import Counter
from collections.abc import Callable

from assay.scales import PAIR_WORDS
from assay.tables import Column
from assay.tables.cells import as_key, as_label, fold, name_key, quoted
from assay.tables.coded import Coded, zipped
from assay.tables.numbers import readings
from rating.import_export import evidence
from rating.import_export.formats import chat, sides
from rating.import_export.formats.protocol import File, FileTable
from rating.import_export.formats.records import digest, key
from rating.import_export.roles import Roles, having

NAME = "votes between pairs"
_VERDICTS = ("winner", "preference", "preferred", "choice", "better", "overall_preference")
_FLAGS = {"winner_model_a": "A", "winner_model_b": "B", "winner_tie": "tie"}
_QUESTIONS = ("question_id", "prompt_id", "task_id", "instruction_id", "query_id", "task")
_PLAIN_SIDES = (("left", "right"), ("a", "b"), ("first", "second"))
_WORDS = {0.0: "tie", 1.0: "A", 2.0: "B"}
#: Without -1, which may be a judge's code for "none".
_STRENGTHS = {str(number) for number in (-3, -2, *range(3, 11))}


def recognises(file: File) -> bool:
    found = _sides(file)
    if not found and not file.table.has("conversation_a", "conversation_b"):
        return False
    if file.table.has(*list(_FLAGS)[:2]) or _winner(file):
        return True
    value = file.column_for("value")
    systems = {fold(cell) for c, role in found.items() if "system" in role for cell in c.distinct}
    labels = set(filter(None, value.distinct_labels)) if value else set()
    votes = [label for label in labels if name_key(label) in PAIR_WORDS or label in systems]
    return bool(labels) and len(votes) == len(labels) and not labels <= {"0", "1"}


def read(file: File) -> FileTable:
    table = file.table
    roles = _sides(file) | _conversations(file)
    roles[_votes(file, roles)] = "value"
    for side in having(roles, "system", "system_b") if file.choices.to_compare else ():
        side.keys(required=True)
    rater = file.column_for("rater", "judge", "voter")
    roles |= {rater: "rater"} if rater else {}
    own_key = file.column_for("item", "pair", "pair_id", "battle_id", "comparison_id")
    roles |= _prompt(file, own_key)
    if own_key and not any(evidence.differs_within(c, [own_key]) for c in _pair(file, roles)):
        roles[own_key] = "item"
        own_key = None
    question = own_key or file.column_for("group", *_QUESTIONS) or _first(roles, "group")
    if question:
        roles = {c: "extra" if role == "group" else role for c, role in roles.items()}
        roles[question] = "group"
    if not _first(roles, "item") and (question or not _first(roles, "text")):
        keys, roles = _keyed(file, roles, anonymous=rater is None)
        roles[table.add("pair", keys)] = "item"
    if rater is None and file.choices.to_compare:
        roles[table.add("rater", ["voters"] * len(table))] = "rater"
        table.notes.append(f'{file.name} names no voter, so its votes go under the name "voters".')
    asked = _first(roles, "input") or file.column_for("input")
    if asked and not question and not file.column_for("value"):
        groups = [f"question-{digest(cell.strip())}" if cell else "" for cell in asked.distinct]
        roles[table.add("question key", asked.spread(groups))] = "group"
    # In an arena it is the language that people spoke, not that of any code.
    return FileTable(table, {c: "extra" for c in table.columns if c.name == "language"} | roles)


def _winner(file: File) -> Column | None:
    """None where the owner, or a column called `value`, says that the values are elsewhere."""
    winner = file.table.find(*_VERDICTS)
    said = file.table.has("value") or "value" in file.choices.roles.values()
    return None if said and file.column_for("value") is not winner else winner


def _first(roles: Roles, wanted: str) -> Column | None:
    return next(iter(having(roles, wanted)), None)


def _sides(file: File) -> Roles:
    roles: Roles = {}
    for role in ("system", "text"):
        first, second = file.column_for(role), file.column_for(f"{role}_b")
        if first and second:
            roles |= {first: role, second: f"{role}_b"}
    for names in _PLAIN_SIDES:
        if file.table.has(*names):
            first, second = map(file.table.column, names)
            if evidence.holds_scores(first) and evidence.sort_of(first) != evidence.NUMBERS:
                continue
            cells = [cell.strip() for cell in (*first.distinct, *second.distinct)]
            sentences = sum(cell.endswith((".", "!", "?")) for cell in cells)
            prose = 2 * sentences > len(cells) or any(len(c) > 100 or "\n" in c for c in cells)
            role = "text" if prose or _first(roles, "system") else "system"
            roles |= {} if _first(roles, role) else {first: role, second: f"{role}_b"}
    return roles


def _conversations(file: File) -> Roles:
    table = file.table
    if not table.has("conversation_a", "conversation_b") or file.column_for("text"):
        return {}
    first, second = table.column("conversation_a"), table.column("conversation_b")
    turn = table.find("turn")
    turns = turn.keys() if turn else [""] * len(table)
    rows = zip(first.texts(), second.texts(), turns, strict=True)
    halves = [chat.split_pair(one, other, int(n) if n.isdecimal() else 0) for one, other, n in rows]
    table.columns = [column for column in table.columns if column not in (first, second)]
    names = {"asked": "input", "first reply": "text", "second reply": "text_b"}
    return {
        table.add(name, cells): role
        for (name, role), cells in zip(names.items(), zip(*halves, strict=True), strict=True)
    }


def _prompt(file: File, own_key: Column | None) -> Roles:
    """A column `prompt` holds the question, its number, or the name of a judge's prompt."""
    prompt = file.table.find("prompt")
    if not prompt or "" in prompt.distinct or file.table.has("rater_kind"):
        return {}
    if any(map(evidence.is_sentence, prompt.distinct)):
        return {prompt: "input"}
    question = own_key or file.table.find(*_QUESTIONS)
    return {} if question and evidence.differs_within(prompt, [question]) else {prompt: "group"}


def _pair(file: File, roles: Roles) -> list[Column]:
    """The columns that tell one pair from another under the same question."""
    systems = [_first(roles, "system"), _first(roles, "system_b")]
    texts = [_first(roles, "text"), _first(roles, "text_b")]
    return [c for c in (*(systems if all(systems) else texts), file.table.find("turn")) if c]


def _keyed(file: File, roles: Roles, *, anonymous: bool) -> tuple[list[str], Roles]:
    """Each row's item, and the roles once its rows all face one way."""
    question = _first(roles, "group") or _first(roles, "input") or file.column_for("input")
    if not question or file.column_for("order"):
        return _keys(file, roles, question, anonymous=anonymous), roles
    backwards = sides.backwards(roles, len(file.table))
    sorted_ = sides.exchanged(roles, backwards)
    in_order = {sorted_.get(column, column): role for column, role in roles.items()}
    keys = _keys(file, in_order, question, anonymous=anonymous)
    return keys, sides.face_alike(file.table, roles, keys, backwards)


def _keys(file: File, roles: Roles, question: Column | None, *, anonymous: bool) -> list[str]:
    """Votes that nothing ties together are items of their own, so that no agreement is invented."""
    columns = [column for column in (question, *_pair(file, roles)) if column]
    texts = having(roles, "text", "text_b")
    if any(evidence.differs_within(text, columns) for text in texts):
        columns += texts
    parts = [column.spread(list(map(_part(column, roles), column.distinct))) for column in columns]
    keys = [key(*filter(None, row)) for row in zip(*parts, strict=True)]
    if question and not anonymous:
        return keys
    votes = _first(roles, "value")
    batch = [] if question or not votes else [digest([keys, votes.labels()])]
    seen: Counter[str] = Counter()
    for row, name in enumerate(keys):
        seen[name] += 1
        keys[row] = key(*batch, name, *([seen[name]] if seen[name] > 1 else []))
    return keys


def _part(column: Column, roles: Roles) -> Callable[[str], str]:
    if name_key(column.name) == "turn":
        return lambda cell: "" if as_key(cell) in ("", "1") else f"turn {as_key(cell)}"
    if roles.get(column) in ("system", "system_b"):
        return fold
    return as_key if roles.get(column) == "group" else lambda cell: digest(cell.strip())


def _votes(file: File, roles: Roles) -> Column:
    """The verdicts, as A, B or tie."""
    table = file.table
    if table.has(*list(_FLAGS)[:2]):
        flags = {table.column(name): word for name, word in _FLAGS.items() if table.has(name)}
        ticked = zipped(*flags).map(
            lambda cells: " and ".join(
                word
                for word, cell in zip(flags.values(), cells, strict=True)
                if as_label(cell) in ("1", "true")
            )
        )
        table.columns = [column for column in table.columns if column not in flags]
        return table.add("winner", ticked.spread(ticked.distinct))
    named = _winner(file)
    column = named or file.column_for("value")
    assert column
    systems = [c for c in (_first(roles, "system"), _first(roles, "system_b")) if c]
    clear = _clear(column, {name for side in systems for name in side.distinct_labels})
    # A vote for `left` names the column of that name, in whatever order the pair was shown.
    names = {fold(side.name): "B" if role.endswith("_b") else "A" for side, role in roles.items()}
    words = zipped(clear, *systems).map(
        lambda row: names.get(fold(row[0])) or _word(*row, numbers=column is named)
    )
    table.columns[table.columns.index(column)] = reworded = column.holding(words)
    return reworded


def _clear(column: Column, systems: set[str | None]) -> Coded[str]:
    """The votes, with a blank for each number that is refused."""
    labels, unclear = set(filter(None, column.distinct_labels)), _STRENGTHS - systems
    if "0" in labels and labels <= {"0", "1"}:
        column.refuse(
            column.first_with(column.distinct_labels.index("0")),
            f"with only 0 and 1, {quoted('0')} could be the first output, the second or a tie. "
            "Write A, B or tie.",
        )
        return column.map(lambda cell: "")
    column.refuse(
        Coded(column.distinct_labels, column.codes).where(unclear.__contains__),
        lambda row: (
            f"{quoted(column[row])} is not a vote. If it gives the strength of a "
            "preference, nothing says which end is the first output. Write A, B or tie."
        ),
    )
    return column.map(lambda cell: "" if as_label(cell) in unclear else cell)


def _word(cell: str, *systems: str, numbers: bool) -> str:
    winners = [
        word
        for word, system in zip(("A", "B"), systems, strict=False)
        if system and fold(system) == fold(cell)
    ]
    if len(winners) == 1:
        return winners[0]
    number = readings(cell).point if numbers else None
    if number is not None and 1 < number < 2:
        # AlpacaEval gives 1 plus the chance that the second is better.
        number = 0.0 if number == 1.5 else float(round(number))
    return cell if number is None else _WORDS.get(number, cell)

"""Preference records with a `chosen` and a `rejected` output, as texts or as whole chats."""

from rating.import_export import evidence
from rating.import_export.formats import chat
from rating.import_export.formats.protocol import File, FileTable
from rating.import_export.formats.records import digest

NAME = "preference records"
_NAMES = ("{}", "{}_response", "response_{}", "{}_text", "text_{}")
_SYSTEMS = ("{}_model", "model_{}", "{}_system", "{}_generator")


def recognises(file: File) -> bool:
    both = _both(file, _NAMES)
    return bool(both) and not evidence.holds_scores(file.table.column(both[0]))


def read(file: File) -> FileTable:
    table = file.table
    texts, systems = ([table.column(n) for n in _both(file, names)] for names in (_NAMES, _SYSTEMS))
    rows = map(chat.split_pair, *(column.texts() for column in texts))
    asked, chosen, rejected = zip(*rows, strict=True)
    # Were the chosen one always first, every vote would be A, and no agreement could be measured.
    swapped = [digest(one) > digest(other) for one, other in zip(chosen, rejected, strict=True)]
    table.columns, spare = [c for c in table.columns if c not in (*texts, *systems)], texts[0]
    table.columns.insert(0, spare)
    roles = {table.add("vote", ("B" if swap else "A" for swap in swapped)): "value"}
    sides = {"text": (list(chosen), list(rejected))}
    sides |= {"system": (systems[0].texts(), systems[1].texts())} if systems else {}
    for role, both in sides.items():
        pairs = list(zip(swapped, *both, strict=True))
        roles[table.add(f"first {role}", (b if swap else a for swap, a, b in pairs))] = role
        roles[table.add(f"second {role}", (a if swap else b for swap, a, b in pairs))] = f"{role}_b"
    table.columns.remove(spare)
    if any(asked):
        repeated = [c for c in table.columns if c.name in ("prompt", "question", "messages")]
        roles |= dict.fromkeys(repeated, "extra") | {table.add("earlier turns", asked): "input"}
    elif prompt := table.find("prompt"):
        roles[prompt] = "input"
    return FileTable(table, roles)


def _both(file: File, patterns: tuple[str, ...]) -> list[str]:
    pairs = ([pattern.format(side) for side in ("chosen", "rejected")] for pattern in patterns)
    return next((names for names in pairs if file.table.has(*names)), [])

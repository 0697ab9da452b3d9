import json

from cases import CASES, attempt, show

COLUMNS = ["First", "Second", "Third", "Fourth"]


def cells(result: object) -> list[str]:
    shown = [show(day) for day in result] if isinstance(result, list) else [str(result)]
    if len(shown) > len(COLUMNS):
        shown[len(COLUMNS) - 1 :] = [f"{len(shown) - len(COLUMNS) + 1} more dates"]
    return shown + [""] * (len(COLUMNS) - len(shown))


rows = []
for case in CASES:
    result, why = attempt(case)
    shown = {"cells": cells(result), "expected": cells(case.expected)}
    rows.append({"label": case.label, "note": case.note, "why": why, **shown})

heading = {"title": "When each chore is due", "subtitle": "The first four dates of each chore."}
print(json.dumps({**heading, "columns": COLUMNS, "rows": rows}))

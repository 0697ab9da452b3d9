import json

from cases import CASES, NAMES, attempt, money


def cells(result: object) -> list[str]:
    if not isinstance(result, list):
        return [""] * len(NAMES) + [str(result)]
    shown = [money(share) for share in result[: len(NAMES)]]
    return shown + [""] * (len(NAMES) - len(shown)) + [money(sum(result))]


rows = []
for label, note, total, weights, expected in CASES:
    result, why = attempt(total, weights, expected)
    shown = {"cells": cells(result), "expected": cells(expected)}
    rows.append({"label": label, "note": note, "why": why, **shown})

heading = {"title": "Who pays what", "subtitle": "The shares must add back up to the bill."}
print(json.dumps({**heading, "columns": [*NAMES, "Together"], "rows": rows}))

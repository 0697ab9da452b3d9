"""The rows of the board: what the attempt's code produces, beside what it should."""

import json

from cases import CASES, attempt

rows = [
    {
        "label": label,
        "note": f"The name is “{name}”.",
        "cells": [str(attempt(name))],
        "expected": [expected],
        "why": why,
    }
    for label, name, expected, why in CASES
]
heading = {"title": "Initials", "subtitle": "What each name is shortened to."}
print(json.dumps({**heading, "columns": ["Initials"], "rows": rows}))

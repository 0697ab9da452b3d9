"""A pack small enough to read at a glance."""

RIGHT = "def double(n):\n    return n * 2\n"
WRONG = "def double(n):\n    return n * n\n"
FIXTURE = "def double(n):\n    raise NotImplementedError\n"
CHECK = """
import json
from solution import double
failures = [[f"Twice {n}", f"gave {double(n)}"] for n in (0, 2, 3) if double(n) != n + n]
print(json.dumps({"passed": not failures, "total": 3, "passed_count": 3 - len(failures),
                  "failures": failures}))
"""
BREAKS_ON_A_PASS = f"{CHECK}if not failures: print('oops, the answer')"
OUTCOME = """
import json
from solution import double
rows = [{"label": f"Twice {n}", "note": "", "cells": [str(double(n))], "expected": [str(n + n)],
         "why": "It does not double the number."} for n in (0, 2, 3)]
print(json.dumps({"title": "Doubles", "subtitle": "", "columns": ["Answer"], "rows": rows}))
"""


def write_pack(folder, *, turns=4, tokens=1000, seconds=120, tools=(), files=None):
    manifest = (
        f'name = "{folder.name}"\nversion = "1"\n'
        f'[task]\nentrypoint = "solution.py"\ntools = {list(tools)}\n'
        f"[budget]\nmax_turns = {turns}\nmax_tokens = {tokens}\nwall_seconds = {seconds}\n"
    )
    contents = {
        "pack.toml": manifest,
        "brief.md": "Make `double` double a number.",
        "fixture/solution.py": FIXTURE,
        "check.py": CHECK,
        "outcome.py": OUTCOME,
    }
    for name, text in (contents | (files or {})).items():
        if text is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
    return folder


def label_of(round_, model):
    return round_.attempts.get(model=f"openai:{model}").label

"""The hidden check. Its last line of output is the verdict."""

import json

from cases import CASES, attempt

failures = [
    [label, f"gave {result!r}, not {expected!r}"]
    for label, name, expected, _ in CASES
    if (result := attempt(name)) != expected
]
counts = {"total": len(CASES), "passed_count": len(CASES) - len(failures)}
print(json.dumps({"passed": not failures, **counts, "failures": failures}))

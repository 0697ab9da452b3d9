import json

from cases import CASES, attempt

failures = []
for label, _, total, weights, expected in CASES:
    _, problem = attempt(total, weights, expected)
    if problem:
        failures.append([label, problem])

counts = {"total": len(CASES), "passed_count": len(CASES) - len(failures)}
print(json.dumps({"passed": not failures, **counts, "failures": failures}))

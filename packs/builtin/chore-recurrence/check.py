import json

from cases import CASES, attempt

failures = [[case.label, problem] for case in CASES if (problem := attempt(case)[1])]
counts = {"total": len(CASES), "passed_count": len(CASES) - len(failures)}
print(json.dumps({"passed": not failures, **counts, "failures": failures}))

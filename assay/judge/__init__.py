"""Can this LLM judge be believed?

    report = judge.audit(model=verdicts, human=labels, scores=scores, texts=answers)
    print(report.text())
    assert report.ok

Every function takes lists, arrays or Series of booleans, numbers or labels such as "pass" and
"FAIL". None, NaN, "" and "n/a" are gaps. Each also takes `groups=` (the task or prompt that an
item belongs to), `probabilities=` (its chance of being drawn for people), `resamples=`, `seed=`
and `thresholds=`.
"""

from assay.judge.bias import length_bias
from assay.judge.favour import self_preference
from assay.judge.findings import Agreement, Finding, Report
from assay.judge.full_audit import audit, check, position_bias, rubric_sensitivity
from assay.judge.repeats import repeatability
from assay.judge.simulated import demo, demo_data
from assay.judge.thresholds import Thresholds

__all__ = [
    "Agreement",
    "Finding",
    "Report",
    "Thresholds",
    "audit",
    "check",
    "demo",
    "demo_data",
    "length_bias",
    "position_bias",
    "repeatability",
    "rubric_sensitivity",
    "self_preference",
]

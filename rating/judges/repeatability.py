"""How often a judge agrees with itself, and how often it gives no verdict."""

from django.utils.module_loading import import_string

from rating import results
from rating.models import JudgeRun

#: The audit answers, so that a run's page and the judge's audit cannot differ.
AUDIT = "calibration.audits.verdicts.of_run"


def of(run: JudgeRun, *, wait: bool = False) -> results.Cached:
    """By criterion, over every rating that this judge has given under the run's name."""
    return import_string(AUDIT)(run, wait=wait)

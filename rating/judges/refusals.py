"""Sampling settings that are part of a judge's identity, but that its provider would not take."""

from rating.models import JudgeRun, Rater
from rounds.models.calls import Call, job_name
from rounds.providers.requests import SAMPLING


def refused_settings(rater: Rater) -> list[str]:
    """The names of the settings that were left out of any of this judge's answered calls."""
    if rater.sampling.keys().isdisjoint(SAMPLING):
        return []
    runs = [job_name(JudgeRun, pk) for pk in rater.runs.values_list("pk", flat=True)]
    calls = Call.objects.filter(job__in=runs).answered().exclude(dropped=[])
    dropped = {
        name for names in calls.values_list("dropped", flat=True).distinct() for name in names
    }
    return sorted(dropped & rater.sampling.keys())


def refusal_note(rater: Rater) -> str:
    """A sentence for wherever the judge's settings are shown. Empty if all were applied."""
    if not (names := refused_settings(rater)):
        return ""
    settings = " and ".join(f"{name} {rater.sampling[name]}" for name in names)
    return f"The provider refused {settings}, so this judge ran at the provider's default instead."

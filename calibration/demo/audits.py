"""Calibrate the simulated studies, so that their pages open filled."""

from collections.abc import Callable

from rich.console import RenderableType

from calibration.audits.standing import Question, ranked
from calibration.demo import lenient
from rating.models import Rater, Study


def populate(show: Callable[[RenderableType], None]) -> None:
    lenient.make()
    judged = Rater.objects.filter(kind__in=[Rater.Kind.JUDGE, Rater.Kind.CHECK]).values("study")
    for study in Study.objects.filter(simulated=True, pk__in=judged).order_by("pk"):
        question = Question(study, wait=True)
        calibration = question.calibration().value
        for row in ranked(calibration["judges"])[:1]:
            question.detail(row)
        show(f"{study} (simulated): {calibration['sentence']}")

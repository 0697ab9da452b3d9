"""Calibrate the simulated studies, so that their pages open filled."""

from collections.abc import Callable

from rich.console import RenderableType

from calibration.audits.verdicts import StudyAudit
from calibration.demo import lenient
from packs.kinds import kind_named, kind_names
from packs.models import PackVersion, Validation
from rating.models import Rater, Study
from rounds.demo import STARTED_BY


def populate(show: Callable[[RenderableType], None]) -> None:
    """Audit each simulated study that has a judge or a check, and `show` its sentence."""
    lenient.make()
    _queue_validations()
    judged = Rater.objects.filter(kind__in=[Rater.Kind.JUDGE, Rater.Kind.CHECK]).values("study")
    for study in Study.objects.filter(simulated=True, pk__in=judged).order_by("pk"):
        calibration = StudyAudit(study, wait=True).calibration().value
        show(f"{study} (simulated): {calibration['sentence']}")


def _queue_validations() -> None:
    """A pack's validation is its controls. These are left for the server, so it opens no later."""
    checked = [name for name in kind_names() if kind_named(name).has_check]
    unvalidated = PackVersion.objects.filter(kind__in=checked, validations=None)
    for version in unvalidated.filter(rounds__started_by=STARTED_BY).distinct():
        Validation.objects.create(version=version)

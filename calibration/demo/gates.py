"""Validate the demo's documentation gate, and score its documents with the fitted version."""

from collections.abc import Callable

from rich.console import RenderableType

from assay_site import jobs
from calibration.gate_validation.records import validation_of
from calibration.gate_validation.trials import start_trial
from calibration.models import GateTrial
from packs.models import StoredPack
from rating import from_pack
from rating.documentation.job import start_scoring
from rating.documentation.setups import Wish, setup_for
from rating.models import Scoring
from rating.scoring import summary
from rounds.demo.documents import PACK


def populate(show: Callable[[RenderableType], None]) -> None:
    """Fit the gate unless it has a version already, and `show` how it did."""
    pack = StoredPack.objects.filter(name=PACK).first()
    if not (study := pack and from_pack.find_study(pack, simulated=True)):
        return
    if not study.gate_versions.exists() and (first := study.scorings.order_by("pk").first()):
        jobs.wait(GateTrial.objects.filter(pk=start_trial(study, Wish(), by="the demo").pk))
        again = start_scoring(study, setup_for(study, Wish()), generation=first.generation)
        jobs.wait(Scoring.objects.filter(pk=again.pk))
    scoring = study.scorings.filter(run="", summary__isnull=False).order_by("pk").last()
    if scoring and scoring.summary and (validation := validation_of(study)):
        scored = summary.headline(scoring.summary["decisions"], judged=bool(scoring.rater))
        show(f"{PACK} (simulated): {scored} {validation['sentence']}")

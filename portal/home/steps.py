"""The steps from a new site to a number that can be believed. Simulated data completes none."""

from dataclasses import dataclass

from django.urls import reverse

from calibration.models import Headline, Monitor
from packs.models import StoredPack
from packs.pack import builtin_names
from rating.models import Study
from rounds.models import Round


@dataclass(frozen=True)
class Step:
    title: str
    why: str
    url: str
    command: str
    done: bool


def first_steps() -> list[Step]:
    rounds = Round.objects.filter(simulated=False)
    return [
        Step(
            "Describe your task",
            "A pack holds a brief, a starting tree and a hidden check.",
            reverse("packs:list"),
            "assay init my-task",
            StoredPack.objects.exclude(name__in=builtin_names()).exists(),
        ),
        Step(
            "Run a round",
            "Several models attempt it, each alone and under the same ceilings.",
            reverse("rounds:new"),
            "assay run my-task",
            rounds.exists(),
        ),
        Step(
            "Choose blind",
            "See what each attempt produces. Names and costs come after the choice.",
            reverse("rounds:list"),
            "assay choose ROUND A",
            rounds.filter(status=Round.Status.DECIDED).exists(),
        ),
        Step(
            "Gather ratings",
            "Invite people to rate outputs, or bring the ratings that you have.",
            reverse("rating:studies"),
            "assay import my-study ratings.csv",
            Study.objects.filter(simulated=False).exists(),
        ),
        Step(
            "Audit your judge",
            "Learn whether it agrees with people, and what the true score probably is.",
            reverse("calibration:index"),
            "assay calibrate my-study",
            Headline.objects.filter(study__simulated=False)
            .exclude(verdict="CANNOT_CHECK")
            .exists(),
        ),
        Step(
            "Watch for drift",
            "A monitor raises one alert when quality falls, and names the cause.",
            reverse("calibration:monitors"),
            "assay drift-check",
            Monitor.objects.filter(simulated=False).exists(),
        ),
    ]

"""What is waiting for a person."""

from typing import Any

from django.db.models import QuerySet
from django.utils.text import capfirst

from assay.results import Verdict
from assay_site.plurals import count
from calibration.models import Alert, Headline, Lapse, Monitor
from calibration.monitors import history
from rounds.board.values import listed
from rounds.models import Round, Run

SHOWN = 4


def attention() -> dict[str, Any]:
    """The first few `rows` of each thing that waits, and a `sentence` that is empty if none does.

    Nothing is counted, so the page costs the same on any site.
    """
    history.renew()
    rounds = Round.objects.awaiting_choice().select_related("pack").order_by("-created")
    runs = Run.objects.awaiting_choice()
    failing = Headline.objects.filter(verdict=Verdict.FAIL).select_related("study").order_by("-pk")
    lapses = Lapse.objects.filter(reinstated=None).select_related("judge__study").order_by("-pk")
    waiting: dict[str, tuple[QuerySet[Any], str]] = {
        "alerts": (Alert.objects.open(), "alert is open,alerts are open"),
        "monitors": (Monitor.objects.troubled(), "monitor needs a look,monitors need a look"),
        "rounds": (rounds, "round waits for a choice,rounds wait for a choice"),
        "runs": (runs, "blind run waits for a choice,blind runs wait for a choice"),
        "failing": (failing, "study fails its audit,studies fail their audit"),
        "lapses": (lapses, "judge’s audit has lapsed,judges’ audits have lapsed"),
    }
    shown, phrases = {}, []
    for name, (rows, words) in waiting.items():
        if found := list(rows[: SHOWN + 1]):
            has_more = len(found) > SHOWN
            shown[name] = {"rows": found[:SHOWN], "has_more": has_more}
            phrases.append("more than " * has_more + count(min(len(found), SHOWN), words))
    return shown | {"sentence": f"{capfirst(listed(phrases))}." if phrases else ""}

"""What is waiting for a person."""

from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from assay.results import Verdict
from calibration.models import Alert, Headline, Lapse, Monitor
from calibration.monitors import history
from rounds.models import Round, Run

SHOWN = 4


@dataclass(frozen=True)
class Some:
    """The first few rows. Nothing is counted, so the page costs the same on any site."""

    rows: list[Any]
    has_more: bool

    @classmethod
    def of(cls, rows: QuerySet[Any]) -> "Some":
        found = list(rows[: SHOWN + 1])
        return cls(found[:SHOWN], len(found) > SHOWN)

    def __bool__(self) -> bool:
        return bool(self.rows)

    def phrase(self, one: str, many: str) -> str:
        count = f"more than {SHOWN}" if self.has_more else len(self.rows)
        return f"{count} {one if count == 1 else many}" if self.rows else ""


@dataclass(frozen=True)
class Attention:
    alerts: Some
    monitors: Some
    rounds: Some
    runs: Some
    failing: Some
    lapses: Some

    @property
    def sentence(self) -> str:
        """Empty when nothing needs attention."""
        phrases = [
            self.alerts.phrase("alert is open", "alerts are open"),
            self.monitors.phrase("monitor needs a look", "monitors need a look"),
            self.rounds.phrase("round waits for a choice", "rounds wait for a choice"),
            self.runs.phrase("blind run waits for a choice", "blind runs wait for a choice"),
            self.failing.phrase("study fails its audit", "studies fail their audit"),
            self.lapses.phrase("judge’s audit has lapsed", "judges’ audits have lapsed"),
        ]
        if not (phrases := list(filter(None, phrases))):
            return ""
        listed = " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))
        return f"{listed[0].upper()}{listed[1:]}."


def attention() -> Attention:
    history.renew()
    failing = Headline.objects.filter(verdict=Verdict.FAIL).select_related("study")
    lapses = Lapse.objects.filter(reinstated=None).select_related("judge__study")
    return Attention(
        Some.of(Alert.objects.open()),
        Some.of(Monitor.objects.troubled()),
        Some.of(Round.objects.awaiting_choice().select_related("pack").order_by("-created")),
        Some.of(Run.objects.awaiting_choice()),
        Some.of(failing.order_by("-pk")),
        Some.of(lapses.order_by("-pk")),
    )

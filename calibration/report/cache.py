"""The site's stored report. Reading it costs the same few queries however large the site is."""

from collections.abc import Callable

from django.db.models import Count, Max, Sum
from django.utils import timezone

from assay.results import Json
from assay_site.jobs import cache
from assay_site.models import LogEntry
from calibration.audits import standards
from calibration.models import Alert, Monitor
from calibration.report import document, report_data
from packs.models import Validation
from rating.models import GateVersion, Scoring, Study
from rounds.models import Scoreboard, SuiteJob

#: Past this many characters, the site's page shows only the report's opening.
LONGEST_PAGE = 1_500_000


def latest() -> cache.Cached:
    """The report's `page`, and its two files as `html` and `json`. A stale one is renewed.

    One that holds a study which may no longer be published answers another question.
    """
    withheld = sorted(Study.objects.filter(publishable=False).values_list("pk", flat=True))
    function = "calibration.report.cache.work_out"
    return cache.get(function, "report", {"withheld": withheld}, _source(), kept=1)


def work_out(_: object, progress: Callable[[int, int], None], withheld: list[int]) -> Json:
    report, today = (
        report_data.gather(report_data.select(), progress=progress),
        timezone.now().date(),
    )
    page = body = document.body(report, today)
    if len(body) > LONGEST_PAGE:
        page = document.body(report, today, opening_only=True)
    html = document.standalone(report, body)
    return {"page": page, "html": html, "json": report_data.as_text(report)}


def _source() -> object:
    """Changes whenever a report would. The log covers ledgers, lapses, settings and resets."""
    return (
        standards.thresholds().as_json(),
        Study.objects.aggregate(Count("pk"), Max("pk"), Sum("revision")),
        Scoreboard.objects.aggregate(Max("updated")),
        SuiteJob.objects.aggregate(Max("finished")),
        Monitor.objects.aggregate(Count("pk"), Max("last_run_at")),
        Alert.objects.aggregate(Max("pk")),
        GateVersion.objects.aggregate(Max("chosen")),
        Scoring.objects.aggregate(Max("finished")),
        Validation.objects.aggregate(Max("finished")),
        LogEntry.objects.aggregate(Max("pk")),
    )

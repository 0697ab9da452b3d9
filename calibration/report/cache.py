"""The site's stored report. Reading it costs the same few queries however large the site is."""

import time
from dataclasses import dataclass

from django.db.models import Count, Max, Sum
from django.utils import timezone

from assay_site import jobs
from assay_site.jobs import cache
from assay_site.models import LogEntry
from calibration.audits import standards
from calibration.models import Alert, Monitor, SiteReport
from calibration.report import document, report_data
from packs.models import Validation
from rating.models import GateVersion, Scoring, Study
from rounds.models import Scoreboard, SuiteJob

#: Past this many characters, the site's page shows only the report's opening.
LONGEST_PAGE = 1_500_000


@dataclass(frozen=True)
class Latest:
    row: SiteReport
    #: False until one is written, and while it holds a study that may no longer be published.
    is_readable: bool
    is_stale: bool


def latest(text: str) -> Latest:
    """The stored report with one of its texts loaded. If it is stale, another is begun."""
    others = {"page", "html", "json"} - {text}
    row, _ = SiteReport.objects.defer(*others).get_or_create(
        pk=1, defaults={"state": SiteReport.State.DONE}
    )
    is_readable = row.written is not None and set(_unpublishable()) <= set(row.withheld)
    is_stale = row.source != _source() or not is_readable
    if is_stale:
        cache.renew(row, urgently=not is_readable)
    return Latest(row, is_readable, is_stale)


def perform(row: SiteReport, lease: jobs.Lease) -> None:
    began, source, now = time.monotonic(), _source(), timezone.now()
    contents = report_data.select()
    report = report_data.gather(contents, progress=lease.progress)
    page = body = document.body(report, now.date())
    if len(body) > LONGEST_PAGE:
        page = document.body(report, now.date(), opening_only=True)
    lease.finish(
        source=source,
        withheld=[study.pk for study in contents.withheld_studies],
        written=now,
        page=page,
        html=document.standalone(report, body),
        json=report_data.as_text(report),
        seconds=time.monotonic() - began,
    )


def _unpublishable() -> list[int]:
    return list(Study.objects.filter(publishable=False).values_list("pk", flat=True))


def _source() -> str:
    """Changes whenever a report would. The log covers ledgers, lapses, settings and resets."""
    return cache.key(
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

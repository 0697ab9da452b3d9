from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header
from django.utils.safestring import mark_safe
from django.views.decorators.http import require_GET

from assay_site.access import requires
from assay_site.models import Role
from calibration.report import cache

CONTENT_TYPES = {"html": "text/html; charset=utf-8", "json": "application/json"}


@requires(Role.VIEWER)
@require_GET
def report(request: HttpRequest) -> HttpResponse:
    latest = cache.latest()
    # The report's own templates wrote this, and escaped everyone's text.
    body = mark_safe(latest.value["page"]) if latest.value else ""
    return render(request, "calibration/report/page.html", {"latest": latest, "body": body})


@requires(Role.VIEWER)
@require_GET
def download(request: HttpRequest, kind: str) -> HttpResponse:
    """The report that the page shows."""
    latest = cache.latest()
    if not latest.value:
        return redirect("calibration:report")
    name = f"assay-report-{latest.computed:%Y-%m-%d}.{kind}"
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(latest.value[kind], CONTENT_TYPES[kind], headers=headers)

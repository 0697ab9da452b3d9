"""The list of studies, and a study's front page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_GET

from assay_site.access import requires
from assay_site.models import Role
from assay_site.paging import paged
from rating.models import Study


@requires(Role.VIEWER)
@require_GET
def studies(request: HttpRequest) -> HttpResponse:
    page = paged(request, Study.objects.select_related("pack").order_by("-pk"), search=["name"])
    return render(request, "rating/studies.html", {"page": page})


@requires(Role.VIEWER)
@require_GET
def overview(request: HttpRequest, study_id: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=study_id)
    return render(request, "rating/study_base.html", {"study": study})

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from assay_site.access import requires
from assay_site.models import Role


@requires(Role.VIEWER)
@require_GET
def home(request: HttpRequest) -> HttpResponse:
    return render(request, "calibration/home.html")

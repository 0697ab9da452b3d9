from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from assay_site.access import requires
from assay_site.models import Role
from portal.home.attention import attention
from rounds.models import Round

LATEST_ROUNDS = 5


@requires(Role.VIEWER)
@require_GET
def home(request: HttpRequest) -> HttpResponse:
    context = {
        "attention": attention(),
        "latest": Round.objects.select_related("pack").order_by("-created")[:LATEST_ROUNDS],
    }
    return render(request, "portal/home/home.html", context)

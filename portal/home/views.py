from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from assay_site.access import requires
from assay_site.models import Role
from portal.home.attention import attention
from portal.home.steps import first_steps
from rounds.models import Round

LATEST_ROUNDS = 5


@requires(Role.VIEWER)
@require_GET
def home(request: HttpRequest) -> HttpResponse:
    steps = first_steps()
    context = {
        "attention": attention(),
        "steps": steps,
        "next_step": next((step for step in steps if not step.done), None),
        "latest": Round.objects.select_related("pack").order_by("-created")[:LATEST_ROUNDS],
    }
    return render(request, "portal/home/home.html", context)

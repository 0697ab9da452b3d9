from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from assay_site.access import requires
from assay_site.models import Role
from portal.home.attention import attention
from rounds.models import Round, Run

LATEST_ROUNDS = 5


@requires(Role.VIEWER)
@require_GET
def home(request: HttpRequest) -> HttpResponse:
    context = {"attention": attention(), "latest": _latest()}
    return render(request, "portal/home/home.html", context)


def _latest() -> list[Round | Run]:
    """A suite's run stands for its rounds, of which there is one for each attempt."""
    in_suite = Run.objects.filter(rounds=OuterRef("pk"), job__isnull=False)
    rounds = Round.objects.exclude(Exists(in_suite)).select_related("pack").order_by("-created")
    runs = Run.objects.exclude(job=None).select_related("job").order_by("-created")
    found: list[Round | Run] = [*rounds[:LATEST_ROUNDS], *runs[:LATEST_ROUNDS]]
    return sorted(found, key=lambda each: each.created, reverse=True)[:LATEST_ROUNDS]

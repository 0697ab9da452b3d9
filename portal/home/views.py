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
    """A suite's run stands for its rounds, of which there is one for each attempt.

    What a monitor runs is on its own page.
    """
    in_suite = Run.objects.filter(rounds=OuterRef("pk"), job__isnull=False)
    own = Round.objects.filter(~Exists(in_suite), for_monitor=False)
    rounds = own.select_related("pack").order_by("-created")
    runs = Run.objects.filter(job__for_monitor=False).select_related("job").order_by("-created")
    found: list[Round | Run] = [*rounds[:LATEST_ROUNDS], *runs[:LATEST_ROUNDS]]
    return sorted(found, key=lambda each: each.created, reverse=True)[:LATEST_ROUNDS]

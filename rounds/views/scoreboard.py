from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from assay_site.access import requires
from assay_site.models import Role
from assay_site.pagination import paged
from rounds.models import Scoreboard
from rounds.scoreboard.chart import over_time
from rounds.scoreboard.summary import DEFAULT_K, LARGEST_K, Summary, summarise_scoreboard


@requires(Role.VIEWER)
@require_safe
def show(request: HttpRequest, scoreboard_id: int | None = None) -> HttpResponse:
    """One scoreboard in full, by default the latest, beside a list of them all."""
    boards = Scoreboard.objects.select_related("version__pack").order_by("-updated")
    if scoreboard_id is not None:
        board: Scoreboard | None = get_object_or_404(boards, pk=scoreboard_id)
    elif pack := request.GET.get("pack", "").replace("\0", ""):
        board = boards.filter(version__pack__name=pack).first()
    else:
        board = boards.first()
    if board is None:
        return render(request, "rounds/no_scores.html")
    summary = summarise_scoreboard(board, asked_k(request))
    context = {
        "scoreboard": board,
        "chart": over_time(summary),
        "page": paged(request, boards, search=["version__pack__name"], size=10),
        **rates_context(request, summary),
    }
    return render(request, "rounds/scoreboard.html", context)


def asked_k(request: HttpRequest) -> int:
    """The k of pass@k that `?k=` asks for, held between 1 and `LARGEST_K`, or else the default."""
    text = request.GET.get("k", "")
    return min(max(int(text), 1), LARGEST_K) if text.isdecimal() and len(text) < 9 else DEFAULT_K


def rates_context(request: HttpRequest, summary: Summary) -> dict[str, Any]:
    """The `summary`, and the `comparison` of the models `?a=` and `?b=`, or else its first."""
    asked = summary.compare(request.GET.get("a", ""), request.GET.get("b", ""))
    return {"summary": summary, "comparison": asked or next(iter(summary.comparisons), None)}

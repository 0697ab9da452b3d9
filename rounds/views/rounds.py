"""Listing, starting and deciding rounds."""

from contextlib import suppress
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from assay.errors import InputError
from assay_site import input_errors
from assay_site.access import requires
from assay_site.forms import ask_first
from assay_site.models import Role
from assay_site.pagination import paged
from packs.pack import builtin_names
from packs.store import refuse_retired, store_builtins
from packs.views.pages import find_version
from rounds import decision, reruns
from rounds.demo import SIMULATED_ROUND
from rounds.forms import FilterForm, StartForm, code_packs
from rounds.models import Round, Run
from rounds.providers.catalogue import default_names

MOST_COUNTED = 99


@requires(Role.VIEWER)
@require_safe
def index(request: HttpRequest) -> HttpResponse:
    form = FilterForm(request.GET)
    rounds = form.narrow(Round.objects.all()).select_related("pack").order_by("-created")
    rounds = rounds.prefetch_related("github")
    waiting = Round.objects.awaiting_choice()[: MOST_COUNTED + 1].count()
    context = {
        "form": form,
        "page": paged(request, rounds),
        "waiting": f"More than {MOST_COUNTED}" if waiting > MOST_COUNTED else waiting,
        "blind_run": Run.objects.awaiting_choice().first(),
        "has_any": Round.objects.exists(),
    }
    return render(request, "rounds/list.html", context)


@requires(Role.MAINTAINER)
@require_http_methods(["GET", "HEAD", "POST"])
def new(request: HttpRequest) -> HttpResponse:
    store_builtins()
    defaults = []
    with suppress(InputError):  # With no key, the page says how to add one.
        defaults = default_names()
    own = code_packs().exclude(name__in=builtin_names())
    if wanted := request.GET.get("pack", "").replace("\0", ""):
        own = own.filter(name=wanted)
        with input_errors.as_message(request, messages.WARNING):
            refuse_retired(wanted)
    version = find_version(wanted, asked) if (asked := request.GET.get("version")) else None
    is_live = defaults or own.exists() or "models" in request.GET
    simulated = "simulated" in request.GET or not is_live
    offered = SIMULATED_ROUND if simulated else defaults
    initial = {"models": "\n".join(offered)} | request.GET.dict()
    data = request.POST if request.method == "POST" else None
    form = StartForm(data, initial=initial, simulated=simulated, version=version)
    if round_ := form.start(request.user):
        return redirect(round_)
    lacks_key = not defaults and (simulated or form.is_bound or "models" not in request.GET)
    return render(request, "rounds/new.html", {"form": form, "lacks_key": lacks_key})


@requires(Role.MAINTAINER)
@require_POST
def choose(request: HttpRequest, round_id: UUID) -> HttpResponse:
    round_ = get_object_or_404(Round, pk=round_id)
    if request.POST.get("label") == "none" and not round_.is_revealed:
        consequence = "The models are revealed, and no attempt can be chosen afterwards."
        ask_first(request, "Choose none of these attempts?", consequence, "Choose none")
    with input_errors.as_message(request, messages.WARNING):
        decision.choose(round_, request.POST.get("label", ""), by=request.user)
    return redirect(round_)


@requires(Role.MAINTAINER)
@require_POST
def abandon(request: HttpRequest, round_id: UUID) -> HttpResponse:
    round_ = get_object_or_404(Round, pk=round_id)
    revealed = "The models are revealed, and no attempt can be chosen afterwards."
    stopped = "Attempts that have not ended are cut short, and no rate counts them."
    if round_.status == Round.Status.READY:
        ask_first(request, f"Abandon {round_}?", revealed, "Abandon and reveal")
    elif round_.status == Round.Status.RUNNING and round_.kind == Round.Kind.REPEAT:
        ask_first(request, f"Stop {round_}?", stopped, "Stop")
    elif round_.status == Round.Status.RUNNING:
        ask_first(request, f"Stop {round_}?", f"{stopped} {revealed}", "Stop and reveal")
    with input_errors.as_message(request, messages.WARNING):
        decision.abandon(round_, by=request.user)
    return redirect(round_)


@requires(Role.MAINTAINER)
@require_POST
def again(request: HttpRequest, round_id: UUID) -> HttpResponse:
    round_ = get_object_or_404(Round, pk=round_id)
    with input_errors.as_message(request, messages.WARNING):
        refuse_retired(round_.pack.name)
        round_ = reruns.run_again(round_, by=request.user)
    return redirect(round_)

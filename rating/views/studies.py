"""The list of studies, a study's front page, and making one from a pack."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_GET, require_POST

from assay import taxonomy
from assay_site.access import requires
from assay_site.models import Role
from assay_site.pagination import paged
from packs.kinds import kind_names
from packs.models import StoredPack
from rating import from_pack, results, sample_size
from rating.models import Study
from rating.views.versions import rubric_asked

PACKS_OFFERED = 8


@requires(Role.VIEWER)
@require_GET
def studies(request: HttpRequest) -> HttpResponse:
    page = paged(request, Study.objects.select_related("pack").order_by("-pk"), search=["name"])
    kinds = kind_names(in_workspace=True)
    packs = StoredPack.objects.active().filter(current__kind__in=kinds).order_by("-current")
    return render(request, "rating/studies.html", {"page": page, "packs": packs[:PACKS_OFFERED]})


@requires(Role.VIEWER)
@require_GET
def overview(request: HttpRequest, study_id: int) -> HttpResponse:
    study = get_object_or_404(Study.objects.select_related("pack"), pk=study_id)
    rubric = rubric_asked(request, study)
    criteria = list(rubric.criteria.all())
    result = results.get(study, "rating.quality.progress", rubric=rubric)
    plans = []
    if result.value and criteria:
        sample, systems = result.value["sample"], result.value["systems"]
        plans = sample_size.plans(criteria[0], study.raters_per_item, sample, systems)
    context = {
        "study": study,
        "rubric": rubric,
        "criteria": criteria,
        "result": result,
        "progress": result.value,
        "plans": plans,
        "shape": taxonomy.find(study.shape),
        "is_open": study.invites.exists(),
        "delivery": study.deliveries.order_by("pk").last(),
    }
    return render(request, "rating/overview.html", context)


@requires(Role.MAINTAINER)
@require_POST
def send_pack(request: HttpRequest, pack_id: int) -> HttpResponse:
    pack = get_object_or_404(StoredPack, pk=pack_id)
    sent = from_pack.send(pack, pairs=(pairs := "pairs" in request.POST))
    noun = "pair" if pairs else from_pack.layout_of(pack).noun
    if not sent:
        advice = (
            "It takes two systems whose outputs differ."
            if pairs
            else "Run a round of it. A blind round's stay out of studies until it is decided."
        )
        messages.warning(request, f"{pack} has no {noun}s to rate yet. {advice}")
        return redirect("rating:studies")
    for one in sent:
        if one.added or one.goes_on:
            words = f"Sent {one.added} {noun}{pluralize(one.added)} to {one.study}."
            messages.success(request, words + (" More are on their way." if one.goes_on else ""))
    if not any(one.added or one.goes_on for one in sent):
        messages.success(request, f"Every {noun} that can be rated is in {sent[0].study} already.")
    return redirect(sent[0].study)

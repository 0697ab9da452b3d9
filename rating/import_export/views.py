from itertools import chain
from typing import cast

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.views.decorators.http import require_GET, require_http_methods, require_POST
from django_htmx.http import HttpResponseClientRedirect

from assay.tables.limits import MAX_BYTES, MEGABYTE
from assay_site.access import requires
from assay_site.disk import DiskFull, full_disk_named
from assay_site.forms import guard, one_at_a_time
from assay_site.models import Job, Role, User
from rating.import_export import uploads
from rating.import_export.export import FORMATS, export
from rating.import_export.forms import FilesForm, MappingForm
from rating.import_export.goals import Goal, goal_of
from rating.models import Study, Upload


@requires(Role.MAINTAINER)
@require_http_methods(["GET", "POST"])
def choose_files(request: HttpRequest) -> HttpResponse:
    wanted = request.GET.get("study", "")
    study = (
        Study.objects.filter(pk=int(wanted)).first()
        if wanted.isdecimal() and len(wanted) < 19
        else None
    )
    sent = (request.POST, request.FILES) if request.method == "POST" else ()
    form = FilesForm(*sent, goal=(goal := goal_of(request)), initial={"name": study})
    if form.is_valid():
        owner = cast(User, request.user)
        try:
            with full_disk_named("Nothing was imported."):
                key = goal.key if goal else ""
                received = uploads.receive(owner, form.cleaned_data["name"], form.uploaded, key)
                return _on_to(received.get_absolute_url(), goal)
        except DiskFull as error:
            form.add_error(None, str(error))
    context = {"form": form, "study": study, "limit": MAX_BYTES // MEGABYTE, "goal": goal}
    return render(request, "rating/import_export/files.html", context)


def _on_to(path: str, goal: Goal | None) -> HttpResponse:
    return redirect(f"{path}?for={goal.key}" if goal else path)


@requires(Role.MAINTAINER)
@require_http_methods(["GET", "POST"])
@one_at_a_time
def upload(request: HttpRequest, pk: int) -> HttpResponse:
    upload, goal = get_object_or_404(Upload, pk=pk), goal_of(request)
    if upload.study_id and goal:
        messages.success(request, upload.summary["outcome"])
        answer = reverse(goal.answer, args=[upload.study_id])
        is_poll = "HX-Request" in request.headers
        return HttpResponseClientRedirect(answer) if is_poll else redirect(answer)
    if upload.study_id or not upload.has_ended:
        return render(request, "rating/import_export/import.html", {"upload": upload})
    form = MappingForm(upload, request.POST or None, goal.key if goal else "")
    guard(request, form)
    if form.is_valid():
        confirmed = "import" in request.POST
        if confirmed and form.reads_differently:
            messages.info(
                request, "The columns changed, so nothing is stored yet. Check the new preview."
            )
        uploads.revise(upload, form.choices(), confirmed=confirmed and not form.reads_differently)
        return _on_to(request.path, goal)
    context = {"upload": upload, "preview": upload.preview, "form": form, "goal": goal}
    context["faults"] = upload.preview.get("error", "").splitlines()
    # Results that were read well need only a glance. Labels need a look at who is a judge.
    is_ready = form.goal == "comparison" and upload.preview.get("systems", 0) > 1
    context["is_folded"] = is_ready and not form.errors
    return render(request, "rating/import_export/preview.html", context)


@requires(Role.MAINTAINER)
@require_POST
def discard(request: HttpRequest, pk: int) -> HttpResponse:
    Upload.objects.filter(pk=pk, study=None).exclude(state__in=Job.UNFINISHED).delete()
    return _on_to(reverse("rating:import"), goal_of(request))


@requires(Role.VIEWER)
@require_GET
def download(request: HttpRequest, pk: int) -> StreamingHttpResponse:
    study = get_object_or_404(Study, pk=pk)
    form = request.GET.get("format", "csv")
    if form not in FORMATS:
        raise Http404
    # Excel takes a CSV file for UTF-8 only if it starts with a byte-order mark.
    pieces = chain("\ufeff" if form == "csv" else "", export(study, form))
    response = StreamingHttpResponse(pieces, content_type=f"{FORMATS[form]}; charset=utf-8")
    name = f"{slugify(study.name, allow_unicode=True) or 'study'}.{form}"
    response["Content-Disposition"] = content_disposition_header(True, name) or ""
    return response

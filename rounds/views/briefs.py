"""Briefs drafted by a model. Admins alone: it reads hidden tests, and its drafts change packs."""

from contextlib import suppress

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods

from assay.errors import InputError
from assay_site import input_errors
from assay_site.access import requires
from assay_site.models import Role
from assay_site.plurals import count
from packs import acceptance, briefs, store
from packs.models import Mining
from rounds import brief_job
from rounds.batch.caps import CapForm
from rounds.forms import code_packs
from rounds.models import BriefJob, Call
from rounds.providers import default_models


class DraftForm(CapForm):
    model = forms.CharField(max_length=200, help_text="As provider:name.")
    field_order = ["model"]


@requires(Role.ADMIN)
@require_http_methods(["GET", "HEAD", "POST"])
def new(request: HttpRequest) -> HttpResponse:
    """For the packs in `?pack=`."""
    named = code_packs().filter(name__in=request.GET.getlist("pack")).order_by("name")
    found = [pack.current for pack in named.select_related("current__pack") if pack.current]
    versions = [version for version in found if briefs.may_be_drafted(version.load())]
    form = DraftForm(request.POST or None)
    with suppress(InputError):
        form.initial["model"] = str(default_models()[0])
    if versions and form.is_valid():
        with input_errors.on_form(form, "model"):
            return redirect(brief_job.start(versions, form.cleaned_data["model"], form.cap))
    return render(request, "rounds/briefs/new.html", {"form": form, "versions": versions})


@requires(Role.ADMIN)
@require_http_methods(["GET", "HEAD", "POST"])
def show(request: HttpRequest, pk: int) -> HttpResponse:
    """The drafts, to be read. A POST stores those that are ticked."""
    job = get_object_or_404(BriefJob, pk=pk)
    versions = list(job.versions.select_related("pack__current").order_by("pack__name"))
    drafts = {
        version: acceptance.with_draft(version.load(), job.drafts[version.hash]["brief"], job.model)
        for version in versions
        if job.has_ended and "brief" in job.drafts.get(version.hash, {})
    }
    if request.method == "POST":
        used = [version for version in drafts if version.hash in request.POST.getlist("use")]
        with input_errors.as_message(request):
            for version in used:
                store.store_brief(version, drafts[version], request.user)
            messages.success(request, f"Stored {count(len(used), 'new brief')}.")
        return redirect(job)
    rows = [
        {
            "version": version,
            "draft": (draft := drafts.get(version)),
            "grade": draft and briefs.grade(draft),
            "reason": job.drafts.get(version.hash, {}).get("reason", "It has no draft yet."),
            "is_open": draft and version.pack.current_id == version.pk,
            "is_used": draft and version.pack.versions.filter(hash=draft.hash).exists(),
        }
        for version in versions * job.has_ended
    ]
    suites = Mining.objects.filter(
        name__in={v.name.rpartition("-")[0] for v in versions}, commit=""
    )
    context = {"job": job, "rows": rows, "receipt": Call.objects.of(job).receipt()}
    context |= {"waiting": sum(bool(row["is_open"]) for row in rows), "mining": suites.last()}
    return render(request, "rounds/briefs/drafts.html", context)

"""Suites: the list, one suite with its versions and runs, and the form that starts a run."""

from contextlib import suppress
from pathlib import PurePath
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db import transaction
from django.db.models import Count, OuterRef, Subquery, UUIDField
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from assay.errors import InputError
from assay_site import input_errors
from assay_site.access import requires
from assay_site.forms import Seen
from assay_site.models import LogEntry, Role
from assay_site.pagination import paged
from packs.archive import MAX_ZIP_BYTES
from packs.kinds import kind_named, kind_names
from packs.loader import packs_of_upload
from packs.models import StoredPack
from packs.pack import Pack, builtin_names
from packs.repositories import allowed_source
from packs.store import store, store_builtins
from packs.suites import LONGEST_NAME, suite_from
from rounds import suite_runs
from rounds.batch.caps import CapForm
from rounds.demo import SIMULATED_ROUND
from rounds.forms import refuse_simulated
from rounds.models import Run, StoredSuite, SuiteJob
from rounds.providers import default_models
from rounds.runs import Terms
from rounds.systems import unversioned

MOST_REPEATS = 100


class ModelsForm(CapForm):
    models = forms.CharField(
        max_length=4_000,
        widget=forms.Textarea({"rows": 3, "class": "code", "spellcheck": "false"}),
        help_text="One provider:name or AGENT+provider:name on each line.",
    )
    field_order = ["models"]


class SuiteForm(ModelsForm):
    name = forms.CharField(
        label="The suite's name",
        required=False,
        max_length=LONGEST_NAME,
        help_text="Other packs under a name that is taken make that suite's next version.",
    )
    packs = forms.ModelMultipleChoiceField(
        StoredPack.objects.none(),
        to_field_name="name",
        required=False,
        widget=forms.CheckboxSelectMultiple({"class": "picks"}),
    )
    archive = forms.FileField(
        label="Zip file",
        required=False,
        help_text=f"A folder of packs, zipped. Up to {MAX_ZIP_BYTES >> 20} MB.",
        widget=forms.FileInput({"accept": ".zip,application/zip"}),
    )
    repository = forms.CharField(
        required=False,
        max_length=1_000,
        help_text="For mined packs, which hold no code: where they were mined from, as a path on "
        "the server or a URL.",
    )
    n = forms.IntegerField(
        label="Attempts at each task", initial=1, min_value=1, max_value=MOST_REPEATS
    )
    race = forms.BooleanField(
        label="Race", required=False, help_text="Stop paying for a model once it is clearly worse."
    )
    blind = forms.BooleanField(
        label="Blind",
        required=False,
        help_text="Show letters for names until you choose one. No earlier attempt is reused.",
    )

    def __init__(self, *args: Any, may_upload: bool, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        kinds = [name for name in kind_names() if kind_named(name).has_check]
        offered = StoredPack.objects.active().filter(current__kind__in=kinds)
        self.fields["packs"].queryset = offered.select_related("current__pack").order_by("name")  # type: ignore[attr-defined]
        if not may_upload:  # A pack's check is code that the server runs.
            del self.fields["archive"], self.fields["repository"]

    def clean(self) -> None:
        data = self.cleaned_data
        self.uploaded: list[Pack] = []
        if upload := data.get("archive"):
            with input_errors.on_form(self, "archive"):
                content = upload.read(MAX_ZIP_BYTES + 1)
                typed = data.get("repository", "")
                self.uploaded = packs_of_upload(content, typed and allowed_source(typed))
            data["name"] = data.get("name") or PurePath(upload.name).stem
        elif not (data.get("packs") or self.errors.keys() & {"packs", "archive"}):
            self.add_error("packs", "Tick the packs to run.")

    @transaction.atomic
    def start(self, by: object) -> Run:
        """Raises `InputError`, and then stores nothing."""
        data = self.cleaned_data
        versions = {pack.name: pack.current for pack in data["packs"]}
        versions |= {pack.name: store(pack, by) for pack in self.uploaded}
        for name in versions:
            refuse_simulated(name, data["models"])
        suite = suite_from(list(versions.values()), data["name"])
        terms = Terms(data["n"], race=data["race"], blind=data["blind"])
        run = suite_runs.start_suite(suite, data["models"], terms, cap=self.cap, by=by)
        LogEntry.record(by, "started", run)
        return run


@requires(Role.VIEWER)
@require_safe
def index(request: HttpRequest) -> HttpResponse:
    latest = SuiteJob.objects.asked_for().filter(suite=OuterRef("pk"))
    rows = StoredSuite.objects.annotate(
        size=Count("packs"),
        run=Subquery(latest.values("run")[:1], output_field=UUIDField()),
        ran=Subquery(latest.values("funded")[:1]),
    )
    page = paged(request, rows.order_by("name"), search=["name"])
    return render(request, "rounds/suites/list.html", {"page": page})


@requires(Role.VIEWER)
@require_safe
def show(request: HttpRequest, pk: int) -> HttpResponse:
    stored = get_object_or_404(StoredSuite, pk=pk)
    context: dict[str, Any] = {"stored": stored, "page": paged(request, stored.jobs.asked_for())}
    try:
        context["suite"] = suite = stored.load()
    except InputError as error:
        context["problem"], suite = str(error), None
    last = stored.jobs.asked_for().first()
    dates = {task["pack"]: task.get("date") for task in last.run.suite["tasks"]} if last else {}
    context["tasks"] = [
        {
            "pack": pack,
            "date": dates.get(pack.name),
            "flags": suite.flagged.get(pack.name) if suite else None,
        }
        for pack in stored.packs.select_related("current").order_by("name")
    ]
    return render(request, "rounds/suites/suite.html", context)


@requires(Role.MAINTAINER)
@require_http_methods(["GET", "HEAD", "POST"])
def new(request: HttpRequest) -> HttpResponse:
    """`?name=` alone offers that suite as it was last run. Each `?pack=` ticks a pack."""
    store_builtins()
    defaults: list[Any] = []
    with suppress(InputError):
        defaults = list(dict.fromkeys(default_models()))
    name, packs = request.GET.get("name", ""), request.GET.getlist("pack")
    last = SuiteJob.objects.asked_for().filter(suite__name=name).first()
    initial: dict[str, Any] = {"name": name, "packs": packs}
    models = defaults or SIMULATED_ROUND * (set(packs) <= set(builtin_names()))
    if last and last.suite:
        models, terms = list(map(unversioned, last.run.suite["models"])), last.run.suite["terms"]
        initial |= {
            "packs": packs or [pack.name for pack in last.suite.packs.all()],
            "n": terms["n"],
        }
        initial |= {"race": terms["race"]}
    form = SuiteForm(
        *((request.POST, request.FILES) if request.method == "POST" else ()),
        initial=initial | {"models": "\n".join(map(str, models))},
        may_upload=getattr(request.user, "is_admin", False),
    )
    stored = sorted(StoredPack.objects.filter(suites__name=name).values_list("name", flat=True))
    if (seen := Seen(request, {"packs": stored})).changed:
        dropped = (pack for pack in stored if pack not in request.POST.getlist("packs"))
        lost = [f"take {pack} out of it" for pack in dropped]
        form.add_error(None, seen.notice(f"{name} now has other packs", lost=lost))
    with input_errors.on_form(form):
        if form.is_valid():
            return redirect(form.start(request.user))
    context = {
        "form": form,
        "seen": seen,
        "has_key": bool(defaults),
        "known": StoredSuite.objects.order_by("name"),
    }
    return render(request, "rounds/suites/new.html", context)


@requires(Role.MAINTAINER)
@require_POST
def add_models(request: HttpRequest, run_id: UUID) -> HttpResponse:
    run, form = get_object_or_404(Run, pk=run_id, job__isnull=False), ModelsForm(request.POST)
    with input_errors.as_message(request):
        if not form.is_valid():
            raise InputError("Name a model to add, and a budget above zero.")
        models = form.cleaned_data["models"]
        if (wider := suite_runs.add_models(run, models, form.cap, request.user)) == run:
            messages.warning(request, "The run has those models already.")
        run = wider
    return redirect(run)

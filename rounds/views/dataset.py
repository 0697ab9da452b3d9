"""A dataset pack's workbench: write prompts, pick graders and models, and start a run."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from assay.errors import InputError
from assay_site import input_errors
from assay_site.access import requires
from assay_site.forms import guard, one_at_a_time
from assay_site.models import Role
from packs.archive import MAX_ZIP_BYTES
from packs.dataset_forms import DatasetForm
from packs.forms import losses
from packs.models import PackVersion
from packs.pack import builtin_names
from packs.store import refuse_retired, store
from packs.views.dataset import find_dataset
from packs.views.pages import about
from rounds.batch.caps import Cap, CapForm
from rounds.blind_runs import start_blind
from rounds.demo.tickets import SORTERS
from rounds.forms import refuse_simulated
from rounds.models import Generation, Run
from rounds.providers import default_models
from rounds.runs import Terms, start_run
from rounds.sent_outputs import read_outputs

TRIAL = 5
STARTS = ("try", "run", "blind")


class RunForm(CapForm):
    models = forms.CharField(
        label="Models to ask",
        required=False,
        max_length=4_000,
        widget=forms.Textarea({"rows": 3, "class": "code", "spellcheck": "false"}),
        help_text="One provider:name on each line. Each is tried with every prompt.",
    )
    n = forms.IntegerField(label="Answers to each case", initial=1, min_value=1, max_value=100)
    outputs = forms.FileField(
        label="Your own application's outputs",
        required=False,
        help_text="Optional: a table with each case's id or input, and a column called output.",
    )

    def start(self, version: PackVersion, action: str, by: object) -> Run:
        """The same request again gives the same run. Raises `InputError`."""
        data, sent = self.cleaned_data, None
        refuse_retired(version.name)
        refuse_simulated(version.name, data["models"])
        if upload := data["outputs"]:
            if upload.size > MAX_ZIP_BYTES:
                raise InputError(f"The outputs are over the limit of {MAX_ZIP_BYTES >> 20} MB.")
            sent = read_outputs(upload.read(), upload.name, version)
        elif not data["models"]:
            raise InputError("Name a model, or send your application's outputs.")
        start = start_blind if action == "blind" else start_run
        terms = Terms(data["n"], limit=TRIAL if action == "try" else None)
        return start(version, data["models"], terms, sent=sent, cap=self.cap, by=by)


@requires(Role.MAINTAINER)
@require_http_methods(["GET", "HEAD", "POST"])
@one_at_a_time
def workbench(request: HttpRequest, name: str) -> HttpResponse:
    """Only an admin changes the pack, as on its other pages. A maintainer runs it as it is."""
    data = request.POST if request.method == "POST" else None
    action, version = request.POST.get("action", ""), find_dataset(name)
    edits = data if getattr(request.user, "is_admin", False) else None
    base = find_dataset(name, edits.get("base", "")) if edits else version
    editor, defaults = _editor(request, base, edits), []
    with suppress(InputError):  # With no key, the page says how to add one.
        defaults = list(dict.fromkeys(map(str, default_models())))
    offered = _last_models(version) or defaults or (SORTERS if name in builtin_names() else ())
    form = RunForm(data, request.FILES or None, initial={"models": "\n".join(offered)})
    if action in (*STARTS, "save") and (saved := _saved(request, editor) if edits else version):
        if action == "save":
            messages.success(request, f"Saved as version {saved.short_hash}.")
            return redirect(request.path)
        editor, version = _editor(request, saved), saved
        with input_errors.on_form(form):
            if not edits and request.POST.get("base", saved.hash) != saved.hash:
                raise InputError(
                    "Nothing was started, because the pack was changed after you opened it. "
                    "This page now shows its new version. Press again to run that."
                )
            if form.is_valid():
                return redirect(form.start(saved, action, request.user))
    context: dict[str, Any] = {"editor": editor, "form": form, "has_key": bool(defaults)}
    context |= {"preview": editor.preview(), "dataset": editor.dataset, "trial": TRIAL}
    return render(request, "rounds/dataset/workbench.html", about(version) | context)


@requires(Role.MAINTAINER)
@require_POST
def run_all(request: HttpRequest, run_id: UUID) -> HttpResponse:
    """Go on from a trial to every case, with its models and its budget."""
    run = get_object_or_404(Run, pk=run_id)
    job = get_object_or_404(run.generations.filter(is_sent=False)[:1])
    terms = Terms(job.repeats, max_tokens=job.round.max_tokens)
    cap = Cap(job.max_tokens, job.max_cost)
    with input_errors.as_message(request):
        refuse_retired(job.round.pack.name)
        run = start_run(job.round.version, job.writers, terms, cap=cap, by=request.user)
    return redirect(run)


def _editor(request: HttpRequest, base: PackVersion, edits: Any = None) -> DatasetForm:
    editor, current, lost = DatasetForm(base.load(), edits), find_dataset(base.name), []
    if base != current:
        newer = DatasetForm(current.load(), edits)
        if (newer.paths, len(newer.graders)) == (editor.paths, len(editor.graders)):
            editor = newer  # Its fields mean the same, so the two edits can be put together.
        lost = losses(editor.pack, newer.pack)
    also = {"the pack's version": current.short_hash}
    guard(request, editor, *editor.prompts, *editor.graders, also=also, lost=lost)
    return editor


def _saved(request: HttpRequest, editor: DatasetForm) -> PackVersion | None:
    return store(pack, request.user) if (pack := editor.edited()) else None


def _last_models(version: PackVersion) -> list[str]:
    asked = Generation.objects.filter(round__pack=version.pack_id, round__for_monitor=False)
    writers = asked.filter(is_sent=False).order_by("created").values_list("writers", flat=True)
    return writers.last() or []

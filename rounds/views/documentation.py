"""The form that starts a documentation round, and its documents as Markdown."""

from contextlib import suppress
from uuid import UUID

from django import forms
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from assay.errors import InputError
from assay_site import folders, input_errors
from assay_site.access import requires
from assay_site.models import Role
from packs.cases import MOST_CASES, chosen
from packs.documentation.views import current_version
from packs.kinds.documentation import Symbols
from packs.models import Corpus
from packs.store import refuse_retired
from rounds.batch.caps import CapForm
from rounds.documents import markdown
from rounds.models import Generation, Round
from rounds.providers import default_models
from rounds.start import start_round


def _offered() -> str:
    with suppress(InputError):
        return str(default_models()[0])
    return "simulated:thorough-writer, simulated:loose-writer"


class GenerateForm(CapForm):
    models = forms.CharField(
        max_length=2000, initial=_offered, help_text="As provider:name, with commas between."
    )
    limit = forms.IntegerField(
        label="Only the first symbols",
        required=False,
        min_value=1,
        max_value=MOST_CASES,
        help_text="A number, for a trial. Blank is the whole corpus.",
    )
    fresh = forms.BooleanField(
        label="Ask again",
        required=False,
        help_text="Otherwise a document that a model has already written is reused at no cost.",
    )
    field_order = ["models", "limit", "max_tokens", "max_cost", "fresh"]

    def start(self, corpus: Corpus, by: object) -> Round:
        refuse_retired(corpus.version.name)
        given, cases = self.cleaned_data, Symbols(corpus)
        models, only, fresh = given["models"], chosen(cases, [], given["limit"]), given["fresh"]
        return start_round(
            corpus.version, models, cases=cases, only=only, cap=self.cap, fresh=fresh, by=by
        )


@requires(Role.MAINTAINER)
def generate(request: HttpRequest, name: str) -> HttpResponse:
    version = current_version(name)
    corpus = Corpus.objects.latest_built(version)
    form = GenerateForm(request.POST or None)
    if corpus and form.is_valid():
        with input_errors.on_form(form):
            return redirect(form.start(corpus, request.user))
    context = {
        "version": version,
        "form": form,
        "symbols": sum(each.symbol_count for each in corpus.snapshots.all()) if corpus else 0,
    }
    return render(request, "rounds/documentation/generate.html", context)


@requires(Role.VIEWER)
@require_safe
def download(request: HttpRequest, round_id: UUID) -> FileResponse:
    generation = get_object_or_404(Generation, round=round_id, corpus__isnull=False)
    round_ = generation.round
    return folders.download(f"{round_.pack.name}-{round_.short_id}", markdown(generation))

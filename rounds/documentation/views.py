from uuid import UUID

from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from assay.errors import InputError
from assay_site import folders
from assay_site.access import requires
from assay_site.models import Role
from assay_site.pagination import paged
from packs.documentation.views import current_version
from packs.models import Corpus
from rounds.documentation import results
from rounds.documentation.forms import GenerateForm
from rounds.models import Document, Generation, Round


@requires(Role.MAINTAINER)
def generate(request: HttpRequest, name: str) -> HttpResponse:
    version = current_version(name)
    corpus = Corpus.objects.latest_built(version)
    form = GenerateForm(request.POST or None)
    if corpus and form.is_valid():
        try:
            return redirect(form.start(corpus, request.user))
        except InputError as error:
            form.add_error(None, str(error))
    context = {
        "version": version,
        "form": form,
        "symbols": sum(each.symbol_count for each in corpus.snapshots.all()) if corpus else 0,
    }
    return render(request, "rounds/documentation/generate.html", context)


def round_page(request: HttpRequest, round_: Round) -> HttpResponse:
    """What `rounds:round` shows for a documentation round."""
    generation = round_.generation
    documents = generation.documents.select_related("symbol", "call").order_by("symbol", "model")
    documents = documents.defer("text", "symbol__details", "call__message")
    context = {
        "round": round_,
        "generation": generation,
        "headline": results.headline(generation),
        "page": paged(request, documents, search=["symbol__name", "model", "outcome"]),
    }
    return render(request, "rounds/documentation/round.html", context)


@requires(Role.VIEWER)
@require_safe
def document(request: HttpRequest, round_id: UUID, pk: int) -> HttpResponse:
    found = Document.objects.select_related("generation__round__pack", "symbol", "call")
    row = get_object_or_404(found, generation__round=round_id, pk=pk)
    context = {"round": row.generation.round, "document": row, "symbol": row.symbol.symbol()}
    return render(request, "rounds/documentation/document.html", context)


@requires(Role.VIEWER)
@require_safe
def download(request: HttpRequest, round_id: UUID) -> FileResponse:
    generation = get_object_or_404(Generation, round=round_id)
    round_ = generation.round
    return folders.download(f"{round_.pack.name}-{round_.short_id}", results.files(generation))

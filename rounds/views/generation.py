"""A round of plain calls, and one of its outputs. A pack kind may extend either template."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from assay_site.access import requires
from assay_site.models import Role
from assay_site.pagination import paged
from packs.kinds import kind_named
from rounds.documents import headline
from rounds.models import Document, Round, Run


def round_page(request: HttpRequest, round_: Round) -> HttpResponse:
    """What `rounds:round` shows for a round that has a `Generation`."""
    generation = round_.generation
    documents = generation.documents.select_related("call").defer("text", "call__message")
    page = paged(request, documents.order_by(*Document.ORDER), search=["name", "model", "outcome"])
    context = {"generation": generation, "headline": headline(generation), "page": page}
    return _render(request, round_, "round", context)


@requires(Role.VIEWER)
@require_safe
def document(request: HttpRequest, round_id: UUID, pk: int) -> HttpResponse:
    found = Document.objects.select_related("generation__round__pack", "symbol", "call")
    row = get_object_or_404(found, generation__round=round_id, pk=pk)
    return _render(request, row.generation.round, "document", {"document": row})


def _render(request: HttpRequest, round_: Round, page: str, context: dict) -> HttpResponse:
    if blind := Run.objects.hiding(round_.pk):
        return redirect(blind)
    templates = [f"rounds/{folder}/{page}.html" for folder in (round_.kind, "generation")]
    return render(request, templates, context | {"round": round_, "kind": kind_named(round_.kind)})

from typing import Any

from django.db import transaction
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_POST

from assay_site.access import requires
from assay_site.models import LogEntry, Role
from assay_site.pagination import paged
from packs.documentation import checks
from packs.documentation.corpus_builder import start_build
from packs.documentation.format import KIND_NAME
from packs.documentation.highlights import faults, marked
from packs.models import Corpus, CorpusSymbol, PackVersion
from packs.symbols import Kind

SKIPPED_SHOWN = 5


@require_GET
@requires(Role.VIEWER)
def corpus(request: HttpRequest, name: str) -> HttpResponse:
    version = current_version(name)
    built = Corpus.objects.latest_built(version)
    context = {"version": version, "build": version.corpora.order_by("pk").last(), "corpus": built}
    return render(
        request,
        "packs/documentation/corpus.html",
        context | (_contents(request, built) if built else {}),
    )


@require_POST
@requires(Role.MAINTAINER)
def build(request: HttpRequest, name: str) -> HttpResponse:
    with transaction.atomic():
        started = start_build(current_version(name))
        LogEntry.record(request.user, "built", started)
    return redirect(started)


@require_GET
@requires(Role.VIEWER)
def skipped(request: HttpRequest, name: str) -> HttpResponse:
    version = current_version(name)
    if (built := Corpus.objects.latest_built(version)) is None:
        return redirect("packs:corpus", name)
    page = paged(request, built.skipped().select_related("snapshot"), search=["path"])
    return render(request, "packs/documentation/skipped.html", {"version": version, "page": page})


@require_GET
@requires(Role.VIEWER)
def symbol(request: HttpRequest, pk: int) -> HttpResponse:
    row = get_object_or_404(CorpusSymbol.objects.select_related("snapshot", "file"), pk=pk)
    context = row.context()
    document = context.symbol.documentation
    checkable = 0 < len(document) <= checks.MAX_DOCUMENT_CHARACTERS
    results = checks.run_checks(document, context) if checkable else {}
    in_document, in_source = faults(results, "document"), faults(results, "source")
    shown = {
        "row": row,
        "symbol": context.symbol,
        "corpus": row.snapshot.corpora.select_related("version__pack").order_by("pk").last(),
        "results": results,
        "unknown": list(dict.fromkeys(e.name for e in in_document if e.kind == "unknown_name")),
        "document": marked(document, in_document),
        "source": marked(context.symbol.source, in_source) if in_source else "",
    }
    return render(request, "packs/documentation/symbol.html", shown)


def current_version(name: str) -> PackVersion:
    """The current version of the documentation pack `name`, or a 404."""
    versions = PackVersion.objects.select_related("pack").filter(kind=KIND_NAME)
    return get_object_or_404(versions, pack__name=name, pack__current=F("pk"))


def _contents(request: HttpRequest, built: Corpus) -> dict[str, Any]:
    snapshots = list(built.snapshots.order_by("name"))
    symbols = built.symbols().defer("details").select_related("snapshot")
    if (kind := request.GET.get("kind", "")) in list(Kind):
        symbols = symbols.filter(kind=kind)
    if (documented := request.GET.get("documented", "")) in {"yes", "no"}:
        symbols = symbols.filter(is_documented=documented == "yes")
    return {
        "headline": built.headline(),
        "snapshots": snapshots,
        "skipped": built.skipped().select_related("snapshot")[:SKIPPED_SHOWN],
        "skipped_count": sum(each.skipped_count for each in snapshots),
        "page": paged(request, symbols, search=["name", "key"]),
        "kinds": list(Kind),
        "kind": kind,
        "documented": documented,
    }

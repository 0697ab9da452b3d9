"""A table becomes a dataset pack, or takes the place of a pack's table."""

import hashlib

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from assay_site.access import requires
from assay_site.forms import guard, one_at_a_time
from assay_site.input_errors import without_flags
from assay_site.models import Role
from assay_site.plurals import count
from packs.dataset.format import data_file, dataset_of
from packs.dataset_forms import TableForm
from packs.kinds import kind_named
from packs.kinds.dataset import KIND
from packs.models import PackVersion
from packs.pack import Pack
from packs.store import store
from packs.views.pages import find_version


def find_dataset(name: str, content_hash: str = "") -> PackVersion:
    """As `find_version`, for the pages that only a dataset pack has."""
    if kind_named((version := find_version(name, content_hash)).kind) is not KIND:
        raise Http404
    return version


def _table_of(pack: Pack) -> str:
    """Words that differ between any two tables, and that a change of prompt leaves alone."""
    content = hashlib.sha256(pack.files[data_file(pack)].content).hexdigest()
    return f"{count(len(dataset_of(pack)), 'case')}, file {content[:8]}"


@requires(Role.ADMIN)
@one_at_a_time
def table(request: HttpRequest, name: str = "") -> HttpResponse:
    base = find_dataset(name) if name else None
    sent = (request.POST, request.FILES) if request.method == "POST" else ()
    form = TableForm(*sent, base=base)
    if base:
        guard(request, form, also={"the table": _table_of(base.load())})
    if form.is_valid():
        version, dataset = store(form.pack, request.user), dataset_of(form.pack)
        guessed = "" if base else " The prompt and the grader below are guesses: check them."
        messages.success(request, f"Read {count(len(dataset), 'case')}.{guessed}")
        for note in dataset.table.notes:
            messages.warning(request, without_flags(note))
        return redirect("rounds:dataset", version.name)
    return render(request, "packs/dataset/table.html", {"form": form, "base": base})

"""A table becomes a dataset pack, or takes the place of a pack's table."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from assay_site.access import requires
from assay_site.models import Role
from assay_site.plurals import count
from packs.dataset.format import dataset_of
from packs.dataset_forms import TableForm
from packs.kinds import kind_named
from packs.kinds.dataset import KIND
from packs.models import PackVersion
from packs.store import store
from packs.views.pages import find_version


def find_dataset(name: str, content_hash: str = "") -> PackVersion:
    """As `find_version`, for the pages that only a dataset pack has."""
    if kind_named((version := find_version(name, content_hash)).kind) is not KIND:
        raise Http404
    return version


@requires(Role.ADMIN)
def table(request: HttpRequest, name: str = "") -> HttpResponse:
    base = find_dataset(name) if name else None
    sent = (request.POST, request.FILES) if request.method == "POST" else ()
    if (form := TableForm(*sent, base=base)).is_valid():
        version, dataset = store(form.pack, request.user), dataset_of(form.pack)
        guessed = "" if base else " The prompt and the grader below are guesses: check them."
        messages.success(request, f"Read {count(len(dataset), 'case')}.{guessed}")
        for note in dataset.table.notes:
            messages.warning(request, note)
        return redirect("rounds:dataset", version.name)
    return render(request, "packs/dataset/table.html", {"form": form, "base": base})

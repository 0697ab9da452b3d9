"""Pages that change packs. They are for admins, and every change goes into the audit log."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from assay_site import input_errors
from assay_site.access import requires
from assay_site.forms import Seen, guard, one_at_a_time
from assay_site.models import Role
from packs import store
from packs.forms import EditForm, TemplateForm, UploadForm, losses
from packs.views.pages import about, find_version


@requires(Role.ADMIN)
def upload(request: HttpRequest) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        version = store.store(form.cleaned_data["archive"], request.user)
        messages.success(request, f"Stored as version {version.short_hash}.")
        if omissions := form.cleaned_data["archive"].omissions:
            messages.warning(request, omissions)
        return redirect(version.pack)
    return render(request, "packs/upload.html", {"form": form})


@requires(Role.ADMIN)
def new_code(request: HttpRequest) -> HttpResponse:
    form = TemplateForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        version = store.store(form.pack, request.user)
        messages.success(request, "The pack is made. Put your own task in place of the example.")
        return redirect("packs:edit", version.name)
    return render(request, "packs/code/new.html", {"form": form})


@require_POST
@requires(Role.ADMIN)
def add_builtins(request: HttpRequest) -> HttpResponse:
    store.store_builtins(request.user)
    return redirect("packs:list")


@requires(Role.ADMIN)
@one_at_a_time
def edit(request: HttpRequest, name: str) -> HttpResponse:
    current = find_version(name)
    base = find_version(name, request.POST.get("base", ""))
    data = request.POST if request.method == "POST" else None
    form, lost = EditForm(base.load(), data), []
    if base != current:
        if (newer := EditForm(current.load(), data)).shape == form.shape:
            form = newer  # Its fields mean the same, so the two edits can be put together.
        lost = losses(form.pack, newer.pack)
    guard(request, form, also={"the pack's version": current.short_hash}, lost=lost)
    if form.is_valid():
        version = store.store(form.edited, request.user)
        saved = f"Saved as version {version.short_hash}."
        messages.success(request, "Nothing was changed." if version == current else saved)
        if omissions := form.edited.omissions if version != current else "":
            messages.warning(request, omissions)
        if "validate" in request.POST and form.has_code:
            store.start_validation(version, request.user)
        return redirect(version.pack)
    return render(request, "packs/edit.html", about(current) | {"form": form})


@require_POST
@requires(Role.ADMIN)
def validate(request: HttpRequest, name: str, content_hash: str) -> HttpResponse:
    version = find_version(name, content_hash)
    with input_errors.as_message(request):
        store.start_validation(version, request.user)
    return redirect(version)


@require_POST
@requires(Role.ADMIN)
def use(request: HttpRequest, name: str, content_hash: str) -> HttpResponse:
    version = find_version(name, content_hash)
    if Seen(request, {"current": version.pack.current_id}).changed:
        words = f"Nothing was changed: {version.pack.current} became current after you opened this."
        messages.warning(request, words)
        return redirect(version)
    store.store(version.load(), request.user)
    messages.success(request, f"New rounds now use version {version.short_hash}.")
    return redirect(version.pack)


@require_POST
@requires(Role.ADMIN)
def accept(request: HttpRequest, name: str, content_hash: str) -> HttpResponse:
    version = find_version(name, content_hash)
    with input_errors.as_message(request):
        new = store.accept(version, request.user)
        messages.success(request, f"Accepted, as version {new.short_hash}. It can now be ranked.")
    return redirect(version.pack)


@require_POST
@requires(Role.ADMIN)
def retire(request: HttpRequest, name: str, retired: bool = True) -> HttpResponse:
    store.set_retired(pack := find_version(name).pack, retired, request.user)
    return redirect(pack)

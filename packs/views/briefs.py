"""Accepting a flagged brief from the pack's page."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from assay_site import input_errors
from assay_site.access import requires
from assay_site.models import Role
from packs import store
from packs.views.pages import find_version


@require_POST
@requires(Role.ADMIN)
def accept(request: HttpRequest, name: str, content_hash: str) -> HttpResponse:
    version = find_version(name, content_hash)
    with input_errors.as_message(request):
        new = store.accept(version, request.user)
        messages.success(request, f"Accepted, as version {new.short_hash}. It can now be ranked.")
    return redirect(version.pack)

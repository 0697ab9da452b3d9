"""Pages that show packs. Only admins see a check, a reference solution or what quotes them."""

from dataclasses import asdict
from typing import Any

from django.db.models import OuterRef, Subquery
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_GET

from assay import taxonomy
from assay_site.access import requires
from assay_site.models import Role
from assay_site.pagination import paged, search_text
from packs import acceptance, briefs
from packs.archive import to_zip
from packs.changes import Changes
from packs.kinds import kind_named
from packs.manifest import NAME
from packs.models import PackVersion, StoredPack, Validation
from packs.pack import Pack, builtin_names
from packs.tree import nested

MAX_SHOWN = 100_000


def find_version(name: str, content_hash: str = "") -> PackVersion:
    """That version of the named pack, or its current one."""
    if not NAME.fullmatch(name) or (content_hash and not content_hash.isalnum()):
        raise Http404
    versions = PackVersion.objects.select_related("pack").filter(has_files=True)
    if content_hash:
        return get_object_or_404(versions, pack__name=name, hash=content_hash)
    return get_object_or_404(
        versions, pk__in=StoredPack.objects.filter(name=name).values("current")
    )


def about(version: PackVersion) -> dict[str, Any]:
    """The context that every page about `version` needs."""
    is_current = version.pack.current_id == version.pk
    return {"version": version, "stored": version.pack, "is_current": is_current}


def _fairness(pack: Pack) -> dict[str, Any]:
    """What is known of a past fix's brief. Nothing for any other pack."""
    if not (history := briefs.history_of(pack)):
        return {}
    return asdict(briefs.grade(pack)) | {
        "open": briefs.open_flags(pack),
        "acceptor": acceptance.acceptor(pack),
        "writer": briefs.writer_of(pack),
        "date": str(history.get("date", "")),
    }


def _last_verdict(version_field: str) -> Subquery:
    ended = Validation.objects.filter(version=OuterRef(version_field), state=Validation.State.DONE)
    return Subquery(ended.order_by("-pk").values("valid")[:1])


@require_GET
@requires(Role.VIEWER)
def pack_list(request: HttpRequest) -> HttpResponse:
    retired = "retired" in request.GET
    packs = StoredPack.objects.usable().filter(retired_at__isnull=not retired)
    packs = (
        packs.select_related("current").annotate(valid=_last_verdict("current")).order_by("name")
    )
    context = {
        "page": paged(request, packs, search=["name", "current__summary"]),
        "retired": retired,
        "has_retired": StoredPack.objects.exclude(retired_at=None).exists(),
        "lacks_builtins": StoredPack.objects.filter(name__in=(names := builtin_names())).count()
        < len(names),
    }
    return render(request, "packs/list.html", context)


@require_GET
@requires(Role.VIEWER)
def detail(request: HttpRequest, name: str, content_hash: str = "") -> HttpResponse:
    version = find_version(name, content_hash)
    pack = version.load()
    context = {
        "pack": pack,
        "kind": kind_named(pack.kind),
        "tools": sorted(pack.tools),
        "shape": taxonomy.find(pack.shape),
        "fairness": _fairness(pack),
        "validation": version.latest_validation(),
        "job": version.validations.defer("findings").order_by("pk").last(),
    }
    templates = [f"packs/{pack.kind}/detail.html", "packs/detail.html"]
    return render(request, templates, about(version) | context)


@require_GET
@requires(Role.VIEWER)
def versions(request: HttpRequest, name: str) -> HttpResponse:
    version = find_version(name)
    rows = version.pack.versions.filter(has_files=True)
    rows = rows.annotate(valid=_last_verdict("pk")).order_by("-pk")
    page = paged(request, rows, search=["hash", "version", "author"])
    return render(request, "packs/versions.html", about(version) | {"page": page})


@require_GET
@requires(Role.VIEWER)
def files(request: HttpRequest, name: str, content_hash: str) -> HttpResponse:
    version = find_version(name, content_hash)
    pack = version.load()
    visible = (
        pack.files if getattr(request.user, "is_admin", False) else nested(pack.fixture, "fixture")
    )
    if path := request.GET.get("path"):
        if path not in visible:
            raise Http404
        file = visible[path]
        shown = {"path": path, "file": file, "text": (file.text or "")[:MAX_SHOWN]}
        shown |= {"is_cut": len(file.text or "") > MAX_SHOWN}
        return render(request, "packs/file.html", about(version) | shown)
    query = search_text(request).lower()
    paths = sorted((p for p in visible if query in p.lower()), key=lambda p: ("/" in p, p))
    page = paged(request, paths, size=50)
    rows = [(p, len(visible[p].content), p == "brief.md" or p.startswith("fixture/")) for p in page]
    return render(request, "packs/files.html", about(version) | {"page": page, "rows": rows})


@require_GET
@requires(Role.ADMIN)
def compare(request: HttpRequest, name: str) -> HttpResponse:
    new = find_version(name, request.GET.get("to", ""))
    stored = new.pack.versions.filter(has_files=True)
    earlier = stored.filter(pk__lt=new.pk).order_by("pk").last() or new
    old = find_version(name, request.GET["from"]) if request.GET.get("from") else earlier
    changes = Changes.between(old.load().files, new.load().files)
    page = paged(request, changes)
    context = {
        "old": old,
        "count": len(changes),
        "page": page,
        "diffs": [(c, (diff := c.diff())[:MAX_SHOWN], len(diff) > MAX_SHOWN) for c in page],
        "choices": dict.fromkeys([*stored.order_by("-pk")[:50], new, old]),
    }
    return render(request, "packs/compare.html", about(new) | context)


@require_GET
@requires(Role.ADMIN)
def download(request: HttpRequest, name: str, content_hash: str) -> HttpResponse:
    version = find_version(name, content_hash)
    disposition = content_disposition_header(True, f"{name}-{version.short_hash}.zip") or ""
    return HttpResponse(
        to_zip(nested(version.load().files, name)),
        content_type="application/zip",
        headers={"Content-Disposition": disposition},
    )

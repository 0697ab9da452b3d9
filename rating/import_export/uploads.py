"""The life of an upload: received, previewed, corrected, imported, forgotten."""

from datetime import timedelta
from functools import partial
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils import timezone

from assay.errors import Faults, InputError
from assay.tables.cells import storable
from assay_site import jobs
from assay_site.models import Job, User
from rating.import_export import preview
from rating.import_export.choices import Choices
from rating.import_export.layout import Layout
from rating.import_export.parser import parse
from rating.import_export.plan import make_plan
from rating.import_export.scales import Scale, parse_scale
from rating.import_export.sources import Source, lay_out_files, read_sources
from rating.import_export.store import Importer, store
from rating.import_export.summary import Summary
from rating.models import Study, Upload, UploadPart

KEPT_FOR = timedelta(days=1)
#: Up to this size, a preview is made while the browser waits.
_QUICK_BYTES = 3 * 2**20
_PART_BYTES = 2**20


def receive(
    owner: User, study_name: str, files: list[tuple[str, UploadedFile]], goal: str = ""
) -> Upload:
    """Store `files`, each with its slot in the form, as an upload, and start its preview."""
    # It starts as an ended job, so that no worker takes it before all its parts are there.
    upload = Upload.objects.create(owner=owner, study_name=study_name, state=Job.State.DONE)
    for slot, file in files:
        for data in iter(partial(file.read, _PART_BYTES), b""):
            upload.parts.create(slot=slot, file_name=storable(file.name or slot), data=data)
    revise(upload, {"goal": goal})
    return upload


def revise(upload: Upload, choices: dict[str, Any], *, confirmed: bool = False) -> None:
    """Preview or import with these choices. An upload that is busy or imported is left alone."""
    idle = Upload.objects.filter(pk=upload.pk, study=None).exclude(state__in=Job.UNFINISHED)
    upload.choices = choices
    if not confirmed and upload.parts.count() * _PART_BYTES <= _QUICK_BYTES:
        fresh = {"state": Job.State.DONE, "error": "", "confirmed": False}
        idle.update(choices=choices, preview=_preview(upload), **fresh)
        return
    with transaction.atomic():
        if idle.update(choices=choices, confirmed=confirmed, progress_done=0, progress_total=0):
            jobs.resume(upload)


def perform(upload: Upload, lease: jobs.Lease) -> None:
    if not upload.confirmed:
        lease.finish(preview=_preview(upload))
        return

    def finish(study: Study, summary: Summary) -> None:
        # The files may hold email addresses, so they go as soon as they have served.
        result = summary.as_json() | {"outcome": summary.outcome}
        lease.finish(study=study, summary=result, preview={})
        upload.parts.all().delete()

    try:
        batch = read_sources(list(_sources(upload).values()), _choices(upload))
        store(
            upload.study_name,
            batch,
            _scales(upload),
            Importer(upload.owner, lease.progress, finish),
        )
    except InputError as error:
        lease.finish(confirmed=False, preview={"error": str(error)} | _preview(upload))


def forget_abandoned() -> None:
    old = Upload.objects.filter(created__lt=timezone.now() - KEPT_FOR)
    old.exclude(state__in=Job.UNFINISHED).delete()


def _preview(upload: Upload) -> dict[str, Any]:
    """As much as can be shown, and every fault."""
    shown: dict[str, Any] = {}
    sources = _sources(upload)
    layouts: list[Layout] = []
    try:
        scales = _scales(upload)
        with Faults() as faults:
            layouts = lay_out_files(list(sources.values()), _choices(upload), faults)
            shown["files"] = list(map(preview.of_file, sources, layouts))
            shown["notes"] = [note for layout in layouts for note in layout.table.notes]
            batch = parse(layouts, _choices(upload))
            shown |= preview.of_batch(batch)
            plan = make_plan(upload.study_name, batch, scales)
        shown |= preview.of_plan(plan)
    except InputError as error:
        shown["error"] = storable(str(error))
        for file, layout in zip(shown.get("files", ()), layouts, strict=False):
            # A role that the owner chose may be the fault, so its menu has to stay.
            if layout.as_written and not sources[file["slot"]].roles:
                file |= preview.as_written(layout.as_written)
    return shown


def _sources(upload: Upload) -> dict[str, Source]:
    """By the file's name in the form: `ratings`, `items`, `items2` and so on."""
    names = dict.fromkeys(upload.parts.order_by("pk").values_list("slot", "file_name"))
    sources: dict[str, Source] = {}
    for slot, name in names:
        parts = upload.parts.filter(slot=slot, file_name=name).order_by("pk")
        data = b"".join(parts.values_list("data", flat=True).iterator(16))
        label = f"{slot}{len(sources.keys() - {'ratings'}) + 1}" if slot in sources else slot
        chosen = upload.choices.get("roles", {}).get(label, {})
        roles = {int(index): role for index, role in chosen.items()}
        sources[label] = Source(name, data, slot == UploadPart.Slot.RATINGS, roles)
    return sources


def _choices(upload: Upload) -> Choices:
    said = upload.choices
    named: dict[str, Any] = {"judges": said.get("judges")}
    if said.get("giver"):
        named = {said["giver_kind"]: [said["giver"]]}
    return Choices(
        criterion=said.get("criterion", ""),
        sheet=said.get("sheet") or None,
        encoding=said.get("encoding") or None,
        plain=said.get("plain", False),
        goal=said.get("goal", ""),
        **named,
    )


def _scales(upload: Upload) -> dict[str, Scale]:
    return {name: parse_scale(text) for name, text in upload.choices.get("scales", {}).items()}

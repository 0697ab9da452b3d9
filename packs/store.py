"""Packs in the database: storing a version, finding what a user means by PACK, and validating."""

import difflib
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from assay_site import jobs
from assay_site.jobs.leases import Lease
from assay_site.models import LogEntry
from packs import acceptance, briefs
from packs.kinds import kind_named
from packs.loader import load_pack
from packs.manifest import NAME
from packs.models import PackArchive, PackVersion, StoredPack, Validation
from packs.pack import Pack, PackError, builtin_folder, builtin_names
from packs.validation import FORMAT, Findings


def store(pack: Pack, by: object = None) -> PackVersion:
    """Make this the current version of the pack of its name. The same files are stored once."""
    known = PackVersion.objects.select_related("pack").filter(hash=pack.hash)
    if (version := known.first()) and version.has_files:
        version.complete_with(pack)
    if version and version.pack.current_id == version.pk:
        return version
    archived = {} if version and version.has_files else PackArchive.parts_of(pack)
    with transaction.atomic():
        stored, _ = StoredPack.objects.select_for_update().get_or_create(name=pack.name)
        version, is_new = stored.versions.get_or_create(
            hash=pack.hash,
            defaults={
                "version": pack.version,
                "kind": pack.kind,
                "summary": pack.summary,
                "author": str(by or ""),
            },
        )
        if is_new or stored.versions.filter(pk=version.pk, has_files=False).update(has_files=True):
            version.has_files = is_new = True
            PackArchive.objects.create(version=version, **archived)
        if stored.current_id != version.pk:
            stored.current = version
            stored.save(update_fields=["current"])
            LogEntry.record(by, "stored" if is_new else "went back to", version)
    return version


def resolve(name_or_folder: str | Path, tell: Callable[[str], None] | None = None) -> PackVersion:
    """The version that PACK means: a folder as it is now, a stored pack's name, or a built-in's.

    `tell` is given a sentence if files in the folder were left out.
    """
    wanted = str(name_or_folder)
    if folder := folder_named(wanted):
        pack = load_pack(folder)
        refuse_retired(pack.name)
        if tell and pack.omissions:
            tell(pack.omissions)
        return _accepted_here(pack) or store(pack)
    if (folder := Path(wanted).expanduser()).exists() and not is_known(wanted):
        load_pack(folder)  # Raises, saying what the folder lacks.
    return named(wanted)


def folder_named(wanted: str) -> Path | None:
    """The folder that PACK means, or None if it is a name."""
    folder = Path(wanted).expanduser()
    if folder.name == "pack.toml":
        return folder.parent
    return folder if not NAME.fullmatch(wanted) or (folder / "pack.toml").exists() else None


def _accepted_here(pack: Pack) -> PackVersion | None:
    """The current version, if it is this pack as someone accepted it away from its folder."""
    current = _current(pack.name) if briefs.history_of(pack) else None
    return current if current and acceptance.is_acceptance(current.load(), pack) else None


@transaction.atomic
def accept(version: PackVersion, by: object = None, in_folder: bool = False) -> PackVersion:
    """Store the current `version` with its brief's flags accepted, and log that `by` did so.

    `in_folder` says that the pack's folder has been given the same line.
    """
    if not briefs.open_flags(pack := version.load()):
        raise PackError(f"{version.name} has no flag to accept.")
    pack = acceptance.accepted(pack, "" if in_folder else str(by or "the command line"))
    LogEntry.record(by, "accepted the brief of", new := store_brief(version, pack, by))
    return new


@transaction.atomic
def store_brief(version: PackVersion, pack: Pack, by: object = None) -> PackVersion:
    """Store `pack`, which is the current `version` but for its brief, and so is as valid."""
    if StoredPack.objects.select_for_update().get(pk=version.pack_id).current_id != version.pk:
        raise PackError(f"{version.name} has changed since. Read it again.")
    new, last = store(pack, by), _validations(version).filter(state=Validation.State.DONE).last()
    if last and last.valid:
        findings = Findings.from_json(last.findings).with_brief_of(pack)
        record_validation(new, findings, last.sandbox, last.finished)
    return new


def record_validation(
    version: PackVersion, findings: Findings, sandbox: str, when: datetime | None = None
) -> None:
    """Keep what its check was already found to do in that sandbox, without running it again."""
    ended = {"state": Validation.State.DONE, "finished": when or timezone.now()}
    version.validations.create(**ended, **_fields(findings, sandbox))


def is_known(name: str) -> bool:
    """Whether a built-in or stored pack has this name."""
    return name in builtin_names() or StoredPack.objects.usable().filter(name=name).exists()


def named(name: str) -> PackVersion:
    """A stored or built-in pack's current version. Unlike `resolve`, this never reads a folder."""
    refuse_retired(name)
    if current := _current(name):
        return current
    if name in builtin_names():
        return store(load_pack(builtin_folder(name)))
    names = [*builtin_names(), *StoredPack.objects.active().values_list("name", flat=True)[:1000]]
    near = difflib.get_close_matches(name.lower(), names, n=1)
    advice = f"Did you mean {near[0]}?" if near else f"Built in: {', '.join(builtin_names())}."
    raise PackError(f"There is no folder or stored pack named {name}. {advice}")


def _current(name: str) -> PackVersion | None:
    stored = StoredPack.objects.select_related("current__pack").filter(name=name).first()
    return stored.current if stored else None


def refuse_retired(name: str) -> None:
    """Raise `PackError` if the stored pack of this name is retired."""
    if StoredPack.objects.filter(name=name).exclude(retired_at=None).exists():
        raise PackError(f"{name} is retired. An admin can bring it back on the pack's page.")


def store_builtins(by: object = None) -> list[PackVersion]:
    """The current version of each built-in pack. One that is stored already is left as it is."""
    packs = StoredPack.objects.filter(name__in=builtin_names()).select_related("current__pack")
    current = {pack.name: pack.current for pack in packs}
    return [current.get(n) or store(load_pack(builtin_folder(n)), by) for n in builtin_names()]


def set_retired(pack: StoredPack, retired: bool, by: object) -> None:
    """Retire the pack or bring it back, and log that `by` did so."""
    with transaction.atomic():
        rows = StoredPack.objects.filter(pk=pack.pk, retired_at__isnull=retired)
        if rows.update(retired_at=timezone.now() if retired else None):
            LogEntry.record(by, "retired" if retired else "brought back", pack)


def start_validation(version: PackVersion, by: object = None) -> Validation:
    """Start a job that validates the version's check. Raises `PackError` if it has none."""
    if not kind_named(version.kind).has_check:
        raise PackError(f"{version.name} has no hidden check. Try `assay build-corpus` instead.")
    with transaction.atomic():
        LogEntry.record(by, "validated", version)
        return jobs.submit(Validation(version=version))


def refuse_unsound(version: PackVersion) -> None:
    """Refuse a version whose check is known to give the wrong verdict. This runs nothing."""
    last = _validations(version).filter(state=Validation.State.DONE).last()
    if last and False in (last.fixture_fails, last.reference_passes):
        raise PackError(_refusal(last))


def require_valid(version: PackVersion, since: datetime | None = None) -> None:
    """Return once the version is known to be valid, validating it if need be, or else refuse it.

    A failure may have been the network's, so one that ended before `since` (or now) is tried again.
    """
    known = _validations(version)
    if known.filter(state=Validation.State.DONE).values_list("valid", flat=True).last():
        return
    with transaction.atomic():
        # The attempts of a round all come here at once, and share one validation.
        PackVersion.objects.select_for_update().get(pk=version.pk)
        ended = Q(finished__gte=since or timezone.now()) & ~Q(state=Validation.State.INTERRUPTED)
        live = Q(state__in=Validation.UNFINISHED) & ~Q(lease_expires__lt=timezone.now())
        validation = known.filter(ended | live).last() or jobs.submit(Validation(version=version))
    jobs.wait(Validation.objects.filter(pk=validation.pk))
    validation.refresh_from_db()
    if not validation.valid:
        raise PackError(_refusal(validation))


def _validations(version: PackVersion) -> QuerySet[Validation]:
    current = ~Q(state=Validation.State.DONE) | Q(findings__format=FORMAT)
    return version.validations.filter(current).order_by("pk")


def _refusal(validation: Validation) -> str:
    findings = validation.findings.get("findings", ())
    why = " ".join(f["sentence"] for f in findings if f["tone"] == "bad") or validation.error
    return (
        f"{validation.version} is not ready for a round, so no model was called. {why} "
        f"Validate it again on its page, or with `assay validate {validation.version.name}`, for "
        "the details."
    )


def perform_validation(validation: Validation, lease: Lease) -> None:
    """The job: have the pack's kind validate it, and store the findings."""
    pack = validation.version.load()
    lease.finish(**_fields(*kind_named(pack.kind).validate(pack)))


def _fields(findings: Findings, sandbox: str) -> dict[str, Any]:
    found = findings.as_json()
    verdicts = {name: found[name] for name in ("fixture_fails", "reference_passes", "valid")}
    return {"sandbox": sandbox, "findings": found, **verdicts}

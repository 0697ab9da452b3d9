"""Build a documentation pack's corpus in the background, and store it."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

from django.db import transaction

from assay.chunks import chunks
from assay.errors import InputError
from assay_site import jobs
from assay_site.jobs.dispatch import mark_interrupted
from packs.documentation.checkouts import Checkout
from packs.documentation.languages import BY_SUFFIX
from packs.documentation.licences import UNKNOWN, is_accepted
from packs.documentation.sources import Opened, opened, sources_of
from packs.models import (
    Corpus,
    CorpusFile,
    CorpusSymbol,
    PackVersion,
    SkippedFile,
    Snapshot,
    SnapshotNames,
)
from packs.symbols import SourceFile, Symbol

# Raise it when the same code would give other symbols: stored snapshots are then not reused.
EXTRACTION_VERSION = 1
# Few enough for one transaction not to keep SQLite's other writers waiting.
FILES_AT_ONCE = 50


def start_build(version: PackVersion, folder: Path | None = None) -> Corpus:
    """Build the corpus, or join the build under way. `folder` is where the pack lies, if known."""
    sources_of(version.load())
    mark_interrupted()
    with transaction.atomic():
        PackVersion.objects.select_for_update().get(pk=version.pk)
        builds = Corpus.objects.filter(version__pack=version.pack_id).order_by("-pk")
        earlier = builds.exclude(base="").values_list("base", flat=True).first()
        base = str(folder.resolve()) if folder else earlier or ""
        under_way = builds.filter(version=version, base=base, state__in=Corpus.UNFINISHED).first()
        return under_way or jobs.submit(Corpus(version=version, base=base))


def folder_of(pack_argument: str) -> Path | None:
    """The folder that a command's PACK means, or None if it is a stored pack's name."""
    path = Path(pack_argument).expanduser()
    folder = path.parent if path.name == "pack.toml" else path
    return folder if (folder / "pack.toml").is_file() else None


def built_corpus(version: PackVersion, folder: Path | None = None) -> Corpus:
    """The version's latest corpus. If it has none, this builds one and waits for it."""
    return Corpus.objects.latest_built(version) or finished(start_build(version, folder))


def finished(corpus: Corpus) -> Corpus:
    """Wait for a build, and raise its error if it has one."""
    jobs.wait(Corpus.objects.filter(pk=corpus.pk))
    corpus.refresh_from_db()
    if corpus.state != Corpus.State.DONE:
        raise InputError(corpus.error)
    return corpus


def perform(corpus: Corpus, lease: jobs.Lease) -> None:
    """The job: store a snapshot of each source whose licence is admitted."""
    pack = corpus.version.load()
    snapshots = []
    for source in sources_of(pack):
        with opened(source, pack, Path(corpus.base) if corpus.base else None) as code:
            licence = _admitted_licence(code)
            checkout = code.read(lease.progress)
        snapshots.append(_store(code, checkout, licence, lease))
    with lease.write():
        corpus.snapshots.set(snapshots)
        lease.finish()


def _admitted_licence(code: Opened) -> str:
    licence, source = code.licence(), code.source
    if is_accepted(licence) or licence.lower() == source.accept_licence.lower():
        return licence
    found = "no licence that Assay knows" if licence == UNKNOWN else f"the licence {licence}"
    raise InputError(
        f"{source.name} has {found}. MIT, Apache-2.0, BSD and ISC are accepted as they are. If "
        f"you may use this code and send it to a model, add accept_licence = {json.dumps(licence)} "
        "to its [[corpus]] table. It will stay out of published reports."
    )


def _store(code: Opened, checkout: Checkout, licence: str, lease: jobs.Lease) -> Snapshot:
    symbols = [symbol for file in checkout.files for symbol in checkout.chosen(file)]
    if not symbols:
        why = (
            f"Files that end in {', '.join(sorted(BY_SUFFIX))} are read; check include and exclude."
        )
        why = str(checkout.skipped[0]) if checkout.skipped else why
        raise InputError(f"{checkout.name} has no public function, class or module. {why}")
    facts = [EXTRACTION_VERSION, repr(code.source), code.commit, checkout.content_hash, licence]
    with lease.write():
        snapshot, new = Snapshot.objects.get_or_create(
            identity=_hash(json.dumps(facts)),
            defaults={
                "name": code.source.name,
                "origin": code.source.origin,
                "commit": code.commit,
                "content_hash": checkout.content_hash,
                "licence": licence,
                "publishable": is_accepted(licence),
                "file_count": len(checkout.files),
                "skipped_count": len(checkout.skipped),
                "symbol_count": len(symbols),
                "documented_count": sum(bool(symbol.documentation) for symbol in symbols),
                "languages": sorted({symbol.language for symbol in symbols}),
            },
        )
        if new:
            SnapshotNames.objects.create(snapshot=snapshot, names=" ".join(sorted(checkout.names)))
            SkippedFile.objects.bulk_create(
                SkippedFile(
                    snapshot=snapshot, path=error.path, line=error.line, reason=error.reason
                )
                for error in checkout.skipped
            )
    for files in chunks(checkout.files, FILES_AT_ONCE):
        with lease.write():
            _store_files(snapshot, checkout, files)
    return snapshot


def _store_files(snapshot: Snapshot, checkout: Checkout, files: Sequence[SourceFile]) -> None:
    """Store those that an earlier, interrupted or simultaneous build has not."""
    Snapshot.objects.select_for_update().get(pk=snapshot.pk)
    stored = set(
        snapshot.files.filter(path__in=[f.path for f in files]).values_list("path", flat=True)
    )
    files = [file for file in files if file.path not in stored]
    rows = CorpusFile.objects.bulk_create(
        CorpusFile(
            snapshot=snapshot, path=f.path, names=" ".join(sorted(f.names)), imports=f.imports
        )
        for f in files
    )
    CorpusSymbol.objects.bulk_create(
        _row(symbol, row)
        for file, row in zip(files, rows, strict=True)
        for symbol in checkout.chosen(file)
    )


def _row(symbol: Symbol, file: CorpusFile) -> CorpusSymbol:
    return CorpusSymbol(
        snapshot_id=file.snapshot_id,
        file=file,
        key=symbol.key,
        name=symbol.full_name + symbol.overload,
        kind=symbol.kind,
        language=symbol.language,
        line=symbol.line,
        is_documented=bool(symbol.documentation),
        source_hash=_hash(symbol.source),
        details=symbol.as_json(),
    )


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()

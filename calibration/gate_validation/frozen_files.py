"""Gather what `assay freeze` writes: gates, golden sets and monitors."""

from dataclasses import dataclass

from assay.errors import InputError
from calibration.monitors import frozen as monitors
from packs.kinds import kind_named, kind_names
from packs.models import StoredPack
from packs.store import resolve
from rating import from_pack
from rating.documentation import frozen, pack_scores
from rating.documentation.documents import holds_documents
from rating.models import Study


@dataclass(frozen=True)
class Subject:
    """A pack, with its study if it has one, or a study that came from no pack."""

    pack: StoredPack | None
    study: Study | None

    @property
    def name(self) -> str:
        return str(self.pack or self.study)

    @property
    def has_gate(self) -> bool:
        current = self.pack and self.pack.current
        return kind_named(current.kind).has_corpus if current else True


def subject_named(target: str) -> Subject:
    """The pack and study that `target` names. Raises `InputError` if it can have no gate."""
    if pack_scores.names_pack(target):
        pack = resolve(target).pack
        pack.refresh_from_db()
        return Subject(pack, from_pack.find_study(pack))
    study = Study.objects.named(target)
    if not (study.pack or holds_documents(study)):
        raise InputError(f"{study} holds no documents, so it has no gate to freeze.")
    return Subject(study.pack, study)


def every_subject() -> list[Subject]:
    """Each documentation pack that has been used, and each validated study. Nothing simulated."""
    packs = StoredPack.objects.active().filter(current__kind__in=kind_names(has_corpus=True))
    subjects = [
        Subject(pack, from_pack.find_study(pack, simulated=False))
        for pack in packs.order_by("name")
    ]
    validated = Study.objects.filter(pack=None, simulated=False, gate_versions__fit__isnull=False)
    return [each for each in subjects if each.study or _is_built_but_unscored(each)] + [
        Subject(None, study) for study in validated.distinct().order_by("name")
    ]


def _is_built_but_unscored(subject: Subject) -> bool:
    assert subject.pack
    has_corpus = subject.pack.versions.filter(corpora__isnull=False).exists()
    return has_corpus and not subject.pack.studies.exists()


def files_of(pack: StoredPack | None, study: Study) -> dict[str, str]:
    """All of it for one study, by path within the frozen folder."""
    files = frozen.files(Subject(pack, study).name, study)
    for monitor in pack.monitors.order_by("name") if pack else ():
        files[f"{monitors.FOLDER}/{monitor.name}.json"] = monitors.as_text(monitor)
    return files

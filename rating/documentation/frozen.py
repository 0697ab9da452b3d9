"""A gate as files to commit, from which an empty machine applies it."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.db import DataError, IntegrityError, transaction
from django.db.models import Max
from django.utils import timezone

from assay.errors import InputError
from assay.hashes import digest
from packs.models import StoredPack
from rating import from_pack, rubrics
from rating.documentation import rubric, scorecards
from rating.documentation.setups import Wish, setup_for, version_in_force
from rating.judges.identity import Judge
from rating.models import GateVersion, GoldenSet, Item, Rater, Scorecard, Study
from rating.scoring import golden
from rating.scoring.composite import DECISIVE_GROUPS, UNTESTED, Gate, GateStatus
from rating.scoring.opinions import ORDERED, RUNS

FORMAT = 1
FOLDER = Path("assay-frozen")
STAMPS = ("name", "prompt", "identity", "model", "prompt_hash", "sampling")
#: The parts that a validation vouches for.
SEALED = ("gate", "rubric", "judge", "standing", "simulated")
DAMAGE = (LookupError, TypeError, ValueError, AttributeError, ValidationError)


@dataclass(frozen=True)
class Frozen:
    """`judge` holds a rater's stamps and, under "settings", the fields of a `Judge` or None."""

    gate: Gate
    standing: GateStatus
    rubric: dict[str, Any]
    judge: dict[str, Any] | None = None
    simulated: bool = False
    path: Path | None = None

    @classmethod
    def starting(cls) -> "Frozen":
        return cls(Gate.starting(), UNTESTED, rubric.written())

    @classmethod
    def of(cls, study: Study) -> "Frozen":
        """The gate in force. Its judge is named only if it has judged something."""
        has_judged = study.raters.filter(kind=Rater.Kind.JUDGE).exists()
        setup, judge = setup_for(study, Wish(static_only=not has_judged)), None
        if setup.rater:
            judge = {name: getattr(setup.rater, name) for name in STAMPS}
            judge |= {"runs": RUNS, "settings": setup.judge and asdict(setup.judge)}
        wording = rubrics.described(setup.rubric)
        return cls(setup.gate, setup.standing, wording, judge, study.simulated)

    def as_json(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if name in SEALED}


def files(name: str, study: Study | None) -> dict[str, str]:
    """The gate and golden set, by path within the frozen folder."""
    sealed = (Frozen.of(study) if study else Frozen.starting()).as_json()
    version = study and version_in_force(study)
    gold = golden.golden_set(study) if study else None
    tested = version.test if version and sealed["standing"]["version"] else None
    content: dict[str, Any] = {
        f"gates/{file_name(name)}": {"format": FORMAT, "name": name, **sealed}
        | {
            "seal": digest(sealed),
            "golden": gold.hash if gold else None,
            "targets": tested["targets"] if tested else [],
            "stamps": version.fit["stamps"] if version and version.fit else {},
        }
    }
    if gold:
        content[f"golden/{file_name(name)}"] = _golden_json(gold)
    return {path: json.dumps(v, indent=1, ensure_ascii=False) + "\n" for path, v in content.items()}


def file_name(name: str) -> str:
    """A study may have any name. Two that differ never share a file."""
    plain = re.sub(r"[^\w.-]+", "-", name).strip(".-")[:100]
    return f"{plain}.json" if plain == name else f"{plain}-{digest(name)[:8]}.json"


def find(name: str, given: Path | None, near: Path | None = None) -> Frozen | None:
    """The pack's gate in the folder or file given, or else in the nearest default folder."""
    inner = Path("gates", file_name(name))
    if given:
        if not (path := given if given.is_file() else given / inner).is_file():
            raise InputError(f"{path} does not exist. Write it with `assay freeze {name}`.")
        return read(path)
    for start in filter(None, [Path.cwd(), near and near.resolve()]):
        for folder in (start, *start.parents):
            if (path := folder / FOLDER / inner).is_file():
                return read(path)
            if (folder / ".git").exists():
                break
    return None


def read(path: Path) -> Frozen:
    """A file may be edited. It is then applied as it stands, and said to be unvalidated."""
    with opened(path) as data:
        standing = GateStatus(**data["standing"])
        if digest({name: data[name] for name in SEALED}) != data["seal"]:
            standing = GateStatus.unvalidated(f"{path.name} was edited after it was frozen.")
        elif _is_decided_too_soon(data.get("targets", [])):
            standing = GateStatus(
                f"Gate version {standing.version} was tested on under {DECISIVE_GROUPS} groups, "
                "so its targets are undecided.",
                "undecided",
                standing.version,
            )
        gate, wording, judge = Gate(**data["gate"]), data["rubric"], data["judge"]
        ordered = {each["name"] for each in wording["criteria"] if each["kind"] in ORDERED}
        if unknown := set(gate.criteria) - ordered:
            raise InputError(f"The gate weighs {min(unknown)}, which its rubric does not have.")
        if judge and judge["settings"]:
            Judge(**judge["settings"])
        return Frozen(gate, standing, wording, judge, bool(data["simulated"]), path)


def _is_decided_too_soon(targets: list[dict[str, Any]]) -> bool:
    """Files of version 1.0 may say so. Only an estimate's warning gives their number of groups."""
    warnings = (
        each["estimate"].get("rough", "") for each in targets if each["status"] != "undecided"
    )
    counts = (re.fullmatch(r"It rests on only (\d+) groups\.", warning) for warning in warnings)
    return any(found and int(found[1]) < DECISIVE_GROUPS for found in counts)


@transaction.atomic
def thaw(folder: Path, pack: StoredPack) -> Study | None:
    """Put the folder's gate and golden set in force in the pack's study, making that if need be."""
    path = folder / "gates" / file_name(pack.name)
    return thaw_gate(read(path), pack) if path.is_file() else None


@transaction.atomic
def thaw_gate(frozen: Frozen, pack: StoredPack) -> Study:
    """Put a gate, and any golden set beside its file, in force. Returns the pack's study."""
    with damage_refused(frozen.path):
        study = from_pack.study_of(pack, simulated=frozen.simulated, wording=frozen.rubric)
    if rubrics.described(study.rubric) != frozen.rubric:
        raise InputError(
            f"{frozen.path} has another rubric than the study {study}. Freeze the gate again."
        )
    install(frozen, study)
    if frozen.path and (path := frozen.path.parent.parent / "golden" / frozen.path.name).is_file():
        _thaw_golden(path, study)
    return study


def install(frozen: Frozen, study: Study) -> None:
    """Put the gate in force in a study that has its rubric. Call it in a transaction."""
    study.touch()  # Also a lock.
    rater, judge = None, frozen.judge
    with damage_refused(frozen.path):
        if judge:
            rater, _ = study.raters.get_or_create(
                **{name: judge[name] for name in STAMPS[:3]},
                defaults={name: judge[name] for name in STAMPS[3:]}
                | {"kind": Rater.Kind.JUDGE, "rubric": study.rubric},
            )
        gate, standing = frozen.gate.as_json(), frozen.standing.as_json()
        known = study.gate_versions.filter(rater=rater).values_list("pk", "gate", "standing")
        if same := [pk for pk, *parts in known if parts == [gate, standing]]:
            study.gate_versions.filter(pk=same[0]).update(chosen=timezone.now())
            return
        GateVersion.objects.create(
            study=study,
            number=next_number(study),
            digest=digest(frozen.as_json()),
            rubric=study.rubric,
            rater=rater,
            judge=judge and judge["settings"],
            gate=gate,
            standing=standing,
        )


def next_number(study: Study) -> int:
    """The number of the study's next gate version, from 1."""
    return study.gate_versions.aggregate(last=Max("number", default=0))["last"] + 1


def _golden_json(gold: GoldenSet) -> dict[str, Any]:
    """The static checks ride along, since they saw a project that the other machine may lack."""
    cards = Scorecard.objects.filter(item__in=golden.golden_items(gold)).order_by("item__key")
    checks = {card.pop("item__key"): card for card in cards.values("item__key", *scorecards.FIELDS)}
    return {"format": FORMAT, "hash": gold.hash, "documents": gold.documents, "checks": checks}


def _thaw_golden(path: Path, study: Study) -> None:
    with opened(path) as data:
        if digest(data["documents"]) != data["hash"]:
            raise InputError("The documents no longer match their hash. Freeze them again.")
        items = [Item(study=study, **{n: d[n] for n in golden.FIELDS}) for d in data["documents"]]
        from_pack.store_items(study, items)
        Scorecard.objects.bulk_create(
            (
                Scorecard(item_id=item.pk, **{name: card[name] for name in scorecards.FIELDS})
                for item in items
                if (card := data["checks"].get(item.key))
            ),
            ignore_conflicts=True,
        )
        golden.put_in_force(study, data["documents"])


@contextmanager
def opened(path: Path) -> Iterator[dict[str, Any]]:
    """A frozen file's content. An error in reading or using it names the file."""
    with damage_refused(path):
        data = json.loads(path.read_bytes())
        if data["format"] != FORMAT:
            raise InputError(f"This is not format {FORMAT}. If a later Assay wrote it, upgrade.")
        yield data


@contextmanager
def damage_refused(path: Path | None) -> Iterator[None]:
    """Raise whatever a damaged file causes in the block as an `InputError` that names it."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{path}: {error}") from error
    except (OSError, json.JSONDecodeError) as error:
        raise InputError(f"{path}: {error}") from error
    except (*DAMAGE, RecursionError, IntegrityError, DataError) as error:
        raise InputError(
            f"{path} is damaged ({type(error).__name__}: {error}). Run `assay freeze` again."
        ) from error

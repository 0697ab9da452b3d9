"""Send a pack's attempts to a study, in a form that someone who cannot read code can rate."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from assay_site import jobs
from packs.hidden_checks import Outcome as Produced
from packs.models import StoredPack
from packs.pack import Pack
from rating import queue, rubrics
from rating.levels import read_levels
from rating.models import Criterion, Delivery, Item, Rater, Rating, Study
from rounds.board import Mask
from rounds.models import Attempt
from rounds.outcomes import Outcome

#: More than this many go on in the background.
BATCH = 200
LONGEST_CODE = 100_000
CHECK = "hidden check"
CRITERION = "does the task"
GUIDELINES = (
    "Read what was asked, then what this attempt produced. You do not need to read any code. "
    "Fail it if one result goes against what was asked."
)
NOTHING_PRODUCED = "This attempt's code produced no results when it was run."


@dataclass(frozen=True)
class Sent:
    study: Study
    added: int
    #: Whether more are on their way in the background.
    goes_on: bool


def send(pack: StoredPack) -> list[Sent]:
    """Real attempts go to one study and simulated ones to another. Sending again adds the new."""
    return [sent for kind in (False, True) if (sent := send_kind(pack, simulated=kind))]


@transaction.atomic
def send_kind(pack: StoredPack, *, simulated: bool) -> Sent | None:
    if not _sendable(pack.pk, simulated).exists():
        return None
    study = _study_of(pack, simulated)
    added = _add_batch(study)
    if goes_on := _waiting(study).exists():
        if not study.deliveries.filter(state__in=Delivery.UNFINISHED).exists():
            jobs.submit(Delivery(study=study))
    elif added:
        queue.refresh(study)
    return Sent(study, added, goes_on)


def perform(delivery: Delivery, lease: jobs.Lease) -> None:
    study, done = delivery.study, 0
    total = _waiting(study).count()
    while _waiting(study).exists():
        with lease.write(progress_done=min(done, total), progress_total=total):
            done += _add_batch(study)
    with lease.write():
        queue.refresh(study)


def _sendable(pack_id: int | None, simulated: bool) -> QuerySet[Attempt]:
    """A check error is our fault, and what it leaves to look at would be held against a model."""
    attempts = Attempt.objects.counted().judged().with_artefact()
    return attempts.filter(round__pack=pack_id, round__simulated=simulated)


def _waiting(study: Study) -> QuerySet[Attempt]:
    there = Item.objects.filter(attempt=OuterRef("pk"), study=study)
    return _sendable(study.pack_id, study.simulated).filter(~Exists(there))


def _study_of(pack: StoredPack, simulated: bool) -> Study:
    StoredPack.objects.select_for_update().get(pk=pack.pk)
    if study := pack.studies.filter(simulated=simulated).order_by("pk").first():
        return study
    name = plain = f"{pack.name}-demo" if simulated else pack.name
    number = 1
    while Study.objects.filter(name=name).exists():
        number += 1
        name = f"{plain}-{number}"
    shape = pack.current.load().shape if pack.current else ""
    study = Study.objects.create(name=name, pack=pack, simulated=simulated, shape=shape)
    levels = "Pass: Every result is what was asked for\nFail: At least one result is not"
    criterion = Criterion(
        name=CRITERION,
        question="Does this do what was asked?",
        kind=Criterion.Kind.BINARY,
        levels=read_levels(Criterion.Kind.BINARY, levels),
    )
    rubrics.publish(study, GUIDELINES, [criterion])
    return study


def _add_batch(study: Study) -> int:
    study.touch()
    attempts = list(_waiting(study).select_related("round__version").order_by("created")[:BATCH])
    # A study that was exported and imported again has these items, without their attempts.
    unlinked = study.items.filter(key__in=[str(attempt.pk) for attempt in attempts])
    known = set(unlinked.values_list("key", flat=True))
    for key in known:
        study.items.filter(key=key).update(attempt=key, laid_out=True)
    attempts = [attempt for attempt in attempts if str(attempt.pk) not in known]
    items = Item.objects.bulk_create(_item(study, attempt) for attempt in attempts)
    binary = study.rubric.criteria.filter(kind=Criterion.Kind.BINARY)
    if criterion := binary.filter(name=CRITERION).first():
        check, _ = Rater.objects.get_or_create(study=study, kind=Rater.Kind.CHECK, name=CHECK)
        Rating.objects.bulk_create(
            Rating(item=item, criterion=criterion, rater=check, value=a.outcome == Outcome.PASS)
            for item, a in zip(items, attempts, strict=True)
        )
    return len(items)


def _item(study: Study, attempt: Attempt) -> Item:
    pack, mask = attempt.round.version.load(), _mask(attempt.model)
    diff = "".join(change.diff() for change in attempt.changes or ())
    if len(diff) > LONGEST_CODE:
        diff = diff[: diff.rfind("\n", 0, LONGEST_CODE) + 1] + "(The rest is left out.)\n"
    diff = mask(diff).replace("\0", "\ufffd")
    item = Item(study=study, key=str(attempt.pk), system=attempt.model, attempt=attempt)
    item.laid_out = True
    item.input = pack.brief.replace("\0", "\ufffd")
    if not _shows_results(pack):
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", diff))])
        item.text = f"{fence}diff\n{diff}\n{fence}"
        return item
    result = attempt.result
    mask = mask.sparing(lambda: pack.case_text)
    item.text = _table(result.outcome, mask) if result and result.outcome else NOTHING_PRODUCED
    item.code, item.language = diff, "diff"
    return item


@lru_cache(maxsize=64)
def _mask(model: str) -> Mask:
    return Mask([model])


def _shows_results(pack: Pack) -> bool:
    """A command check's rows are its tests passing and failing, which is the verdict."""
    return "outcome.py" in pack.files and not pack.shares_process


def _table(produced: Produced, mask: Mask) -> str:
    """What was produced, as Markdown. What should have been, and why not, is the verdict."""

    def plain(text: str) -> str:
        escaped = re.sub(r"([\\`*_\[\]<>|&~#])", r"\\\1", mask(text))
        # A cell would lose the spaces at its ends, and a line break would end its row.
        return re.sub(r"\A\s|\s\Z|[\r\n]", lambda found: f"&#{ord(found[0])};", escaped)

    width = max([len(produced.columns), *(len(row.cells) for row in produced.rows)])

    def line(first: str, cells: Sequence[str]) -> str:
        return "| " + " | ".join([first, *map(plain, cells), *[""] * (width - len(cells))]) + " |"

    lines = [line("Case", produced.columns), line("---", ["---"] * width)]
    for row in produced.rows:
        lines.append(line(f"**{plain(row.label)}** {plain(row.note)}", row.cells))
    heading = [f"### {plain(produced.title)}"] if produced.title else []
    return "\n\n".join([*heading, plain(produced.subtitle), "\n".join(lines)]).strip()

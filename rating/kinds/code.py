"""An attempt, in a form that someone who cannot read code can rate."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial

from django.db.models import Exists, OuterRef

from assay.chunks import chunks
from packs.hidden_checks import OutcomeTable
from packs.kinds import kind_names
from packs.pack import Pack
from rating.from_pack import ItemLayout, Parcel, rounds_of
from rating.models import Item, Study
from rounds.board import Mask
from rounds.models import Attempt
from rounds.outcomes import Outcome

LONGEST_CODE = 100_000
NOTHING_PRODUCED = "This attempt's code produced no results when it was run."


class Attempts(ItemLayout):
    noun = "attempt"
    guidelines = (
        "Read what was asked, then what this attempt produced. You do not need to read any code. "
        "Fail it if one result goes against what was asked."
    )
    levels = "Pass: Every result is what was asked for\nFail: At least one result is not"

    def parcels(self, study: Study) -> Iterator[Parcel]:
        """A check error is our fault, and what it leaves would be held against a model."""
        rounds = rounds_of(study).filter(version__kind__in=kind_names(in_workspace=True))
        there = Item.objects.filter(attempt=OuterRef("pk"), study=study)
        waiting = Attempt.objects.counted().judged().with_artefact().filter(round__in=rounds)
        waiting = waiting.filter(~Exists(there)).order_by("created")
        for chunk in chunks(list(waiting.values_list("pk", flat=True))):
            attempts = list(waiting.filter(pk__in=chunk).select_related("round__version"))
            grades = {str(each.pk): float(each.outcome == Outcome.PASS) for each in attempts}
            items = [_item(study, attempt) for attempt in attempts]
            yield Parcel(items, grades, partial(_link, study, list(grades)))


LAYOUT = Attempts()


def _link(study: Study, keys: list[str]) -> None:
    """A study that was exported and imported again has these items, without their attempts."""
    for key in study.items.filter(key__in=keys, attempt=None).values_list("key", flat=True):
        study.items.filter(key=key).update(attempt=key, laid_out=True)


def _item(study: Study, attempt: Attempt) -> Item:
    pack, mask = attempt.round.version.load(), _mask(attempt.model)
    diff = "".join(change.diff() for change in attempt.changes or ())
    if len(diff) > LONGEST_CODE:
        diff = diff[: diff.rfind("\n", 0, LONGEST_CODE) + 1] + "(The rest is left out.)\n"
    diff = mask(diff).replace("\0", "\ufffd")
    item = Item(study=study, key=str(attempt.pk), system=attempt.system, attempt=attempt)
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


def _table(produced: OutcomeTable, mask: Mask) -> str:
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

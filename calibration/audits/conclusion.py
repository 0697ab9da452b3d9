"""One verdict and one sentence on many audits."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from django.utils.text import get_text_list

from assay.results import Verdict, estimate_from_json
from rating.models import Rater

Row = dict[str, Any]

RANKS = {Verdict.PASS: 0, Verdict.PROVISIONAL: 1, Verdict.FAIL: 2, Verdict.CANNOT_CHECK: 3}
WORST_FIRST = (Verdict.FAIL, Verdict.CANNOT_CHECK, Verdict.PROVISIONAL, Verdict.PASS)
NO_JUDGE = (
    "This study has no judge to calibrate. Run one, or import a judge's ratings. "
    "To see which system is better, open its Systems tab or run assay compare."
)
MOST_NAMED = 3


def ranked(rows: Sequence[Row]) -> list[Row]:
    """The most believable first."""

    def key(row: Row) -> tuple[Any, ...]:
        figures = (-row[name].get("value", -2) for name in ("kappa", "spearman"))
        return bool(row["lapsed"]), RANKS[row["verdict"]], *figures, row["label"]

    return sorted(rows, key=key)


def worst(verdicts: Iterable[str]) -> Verdict:
    """A gate passes only if all that it was asked about does."""
    return Verdict(min(verdicts, key=WORST_FIRST.index, default=Verdict.CANNOT_CHECK))


def conclusion(rows: Sequence[Row], humans: Sequence[Row] = ()) -> tuple[Verdict, str]:
    """The verdict of the best judge on the worst criterion, and a sentence on them all.

    A criterion that `humans` rated counts even if its judges have lapsed, or it never had one.
    """
    if not rows:
        return Verdict.CANNOT_CHECK, NO_JUDGE
    rated = [people["criterion"] for people in humans if people["items"]]
    names = dict.fromkeys([*rated, *(row["criterion"] for row in rows)])
    fields = {name: _field([row for row in rows if row["criterion"] == name]) for name in names}
    best = {name: f[0]["verdict"] if f else Verdict.CANNOT_CHECK for name, f in fields.items()}
    verdict = worst(best.values())
    if len(fields) == 1:
        return verdict, _of_one(*fields.values())
    lacking = [name for name in best if best[name] != Verdict.PASS]
    passed = len(best) - len(lacking)
    words = f"{passed or 'None'} of {len(best)} criteria "
    words += f"{'have' if passed > 1 else 'has'} a judge that can be believed."
    if passed and lacking:
        words += f" There is none for {_listed(lacking)}."
    elif set(best.values()) == {Verdict.CANNOT_CHECK}:
        words += f" {ranked(rows)[0]['sentence']}"
    return verdict, words


def _field(rows: Sequence[Row]) -> list[Row]:
    """Those in the running on one criterion: judges before checks, and the lapsed last of all."""
    judges = [row for row in rows if row["kind"] == Rater.Kind.JUDGE] or rows
    current = [row for row in judges if not row["replaced"]] or judges
    return ranked([row for row in current if not row["lapsed"]] or current)


def _of_one(rows: list[Row]) -> str:
    lead = rows[0]
    if len(rows) == 1 or lead["verdict"] == Verdict.CANNOT_CHECK:
        return lead["sentence"]
    counts = Counter(row["verdict"] for row in rows)
    unproven = counts[Verdict.PROVISIONAL]
    yet = f", and {unproven} {'is' if unproven == 1 else 'are'} not proven yet" if unproven else ""
    words = f"{counts[Verdict.PASS] or 'None'} of {len(rows)} judges can be believed{yet}."
    if "value" not in lead["kappa"]:
        return words
    kappa = estimate_from_json(lead["kappa"])
    if level := [row["label"] for row in rows[1:] if _is_level(row, lead)]:
        return (
            f"{words} {lead['label']} has kappa {kappa}, and cannot be told from {_listed(level)}."
        )
    which = "best" if lead["verdict"] == Verdict.PASS else "closest"
    return f"{words} The {which} is {lead['label']}, with kappa {kappa}."


def _is_level(rival: Row, lead: Row) -> bool:
    """Neither kappa nor a fault of the rival's shows the leader to be better."""
    at_fault = rival["verdict"] == Verdict.FAIL != rival["findings"][0]["verdict"]
    if at_fault and lead["verdict"] != Verdict.FAIL:
        return False
    return "value" in rival["kappa"] and rival["label"] not in lead["ahead_of"]


def _listed(names: list[str]) -> str:
    more = [f"{len(names) - MOST_NAMED} more"] * (len(names) > MOST_NAMED)
    return str(get_text_list([*names[:MOST_NAMED], *more], "or"))

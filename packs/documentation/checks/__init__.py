"""Static checks: what can be said of a document without a model.

A check is a function `score(document, context) -> MetricResult`. Another package adds one by
naming the function, or an object that has it, in the entry point group "assay.checks".
"""

from collections.abc import Iterable
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from assay.errors import InputError
from assay.results import CannotCheck
from packs.documentation.checks import adequacy, coverage, integrity, readability, structure
from packs.documentation.checks.interface import Check, Evidence, MetricResult
from packs.documentation.outline import outline
from packs.symbols import Context

ENTRY_POINT_GROUP = "assay.checks"
MAX_DOCUMENT_CHARACTERS = 200_000
BUILT_IN: dict[str, Check] = {
    "integrity": integrity.score,
    "coverage": coverage.score,
    "structure": structure.score,
    "readability": readability.score,
    "behaviour": adequacy.behaviour,
    "explanation": adequacy.explanation,
    "focus": adequacy.focus,
}


def run_checks(
    document: str, context: Context, names: Iterable[str] | None = None
) -> dict[str, MetricResult | CannotCheck]:
    """Run the named checks, or all that are installed. An empty document scores 0 in each.

    A check that is missing or breaks gives CannotCheck: its fault is not the document's.
    """
    if len(document) > MAX_DOCUMENT_CHARACTERS:
        raise InputError(
            f"The document has {len(document):,} characters, but at most "
            f"{MAX_DOCUMENT_CHARACTERS:,} are checked. Split it by symbol."
        )
    return {
        name: _run(name, document, context)
        for name in (installed_checks() if names is None else names)
    }


def is_empty(document: str) -> bool:
    """Whether there is nothing but space, punctuation, comment marks and bare section titles."""
    return outline(document).is_empty


@cache
def installed_checks() -> dict[str, Check]:
    """The built-in checks, then other packages' by name. None can replace a built-in one."""
    points = sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda point: point.name)
    return BUILT_IN | {
        point.name: _plugged_in(point) for point in points if point.name not in BUILT_IN
    }


def _plugged_in(point: EntryPoint) -> Check:
    def score(document: str, context: Context) -> MetricResult:
        loaded = point.load()
        return getattr(loaded, "score", loaded)(document, context)

    return score


def _run(name: str, document: str, context: Context) -> MetricResult | CannotCheck:
    if (check := installed_checks().get(name)) is None:
        return CannotCheck(f"The check {name} is not installed. Install the package that adds it.")
    if is_empty(document):
        return MetricResult(0.0, "The document is empty.")
    try:
        result = check(document, context)
    except Exception as error:  # noqa: BLE001 - another package's code may raise anything.
        return CannotCheck(f"The check {name} broke: {type(error).__name__}: {error}")
    if not isinstance(result, MetricResult):
        return CannotCheck(f"The check {name} gave a {type(result).__name__}, not a MetricResult.")
    return result

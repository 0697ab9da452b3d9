"""Names of metrics and runs, which people do not always spell the same way twice."""

from collections import Counter
from collections.abc import Collection, Iterable
from unicodedata import normalize

from assay.tables.cells import spellings


def folded(name: str) -> str:
    """The same for names that differ only in letter case, width, spacing or a full stop."""
    return " ".join(normalize("NFKC", name).casefold().split()).rstrip(".")


def one_spelling(names: list[str]) -> list[str]:
    """Each name in its commonest spelling."""
    chosen = spellings(Counter(names), folded)
    return [chosen[name] for name in names]


def unmatched(names: Iterable[str], known: Collection[str]) -> list[str]:
    """The names that are no spelling of any of the known ones."""
    wanted = list(names)
    there = set(map(folded, known)) if wanted else set()
    return [name for name in wanted if folded(name) not in there]

"""The languages that a corpus can be written in."""

from pathlib import PurePosixPath

from packs.documentation.languages import go, java, python, typescript
from packs.documentation.languages.syntax import Syntax

# In the order in which a snippet of unknown language is tried.
LANGUAGES = {
    syntax.name: syntax
    for syntax in (
        python.SYNTAX,
        java.SYNTAX,
        go.SYNTAX,
        typescript.JAVASCRIPT,
        typescript.TYPESCRIPT,
    )
}
BY_SUFFIX = {suffix: syntax for syntax in LANGUAGES.values() for suffix in syntax.grammars}


def suffix_of(path: str) -> str:
    """The path's extension in lower case, with its dot."""
    return PurePosixPath(path).suffix.lower()


def syntax_of(path: str) -> Syntax | None:
    """The language of the file at `path`, or None if Assay does not read it."""
    return BY_SUFFIX.get(suffix_of(path))

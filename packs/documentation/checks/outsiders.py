"""Tell a name that the document gives to something outside the code from a claim about the code."""

import re
from collections.abc import Callable
from functools import lru_cache

from packs.documentation.mentions import Mention, Use
from packs.documentation.outline import outline
from packs.symbols import IDENTIFIER

REACH = 160
#: "where `a` is", "where `a` (resp. `b`) is", "let `a` and `b` be".
DEFINED = re.compile(
    r"(?i)\b(?:where|let)\s+((?:`+\w+`+\)?(?:,|,?\s+and|\s+\(resp\.)?\s+){1,5})(?:is|are|be|denotes?)\b"
)
OPERATOR = r"[-+*/^]"
NATIVE_LINE = re.compile(
    r"(?m)^[ \t]*+(?:c(?:p|type)?def|(?:from \S++ )?cimport)\b.*"
    r"|^.*\b(?:int|double|float|void|char|\w+_(?:t|intp)) \**+\w++ ?[,;()].*"
)
CYTHON = frozenset(("cdef", "cpdef", "ctypedef", "cimport"))
SUPPOSED = re.compile(
    r"(?i)\b(?:if you have|suppose (?:that |you have )|say that|imagine)(?:[^.]|\.\w){0,60}$"
)
ALIAS = re.compile(r"\b(?:known|referred to|called) as\s+$")
OWNER = re.compile(r"\b([A-Z]\w+)['’]s\s+`*$")
TITLE_GOES_ON = re.compile(r" \([A-Z]{2,}\)|(?: [A-Z][a-z]{3,}){2}")


def why_outside(mention: Mention, document: str, knows: Callable[[str], bool], python: bool) -> str:
    """Empty, or what the name belongs to. `knows` says whether the project has a name."""
    name, end = mention.name, mention.start + len(mention.name)
    before = document[max(mention.start - REACH, 0) : mention.start]
    if python and (name in CYTHON or name in _native_names(document)):
        return "it belongs to C or Cython code, which is not at hand"
    if mention.use in (Use.CALL, Use.PARAMETER):
        return ""
    if name in _variables(document):
        return "it is a variable of a formula"
    if SUPPOSED.search(before):
        return "it is given as an example"
    if (owner := OWNER.search(before)) and not (knows(owner[1]) or knows(owner[1].lower())):
        return f"it belongs to {owner[1]}, which is no part of the project"
    is_proper = mention.use is Use.BARE and name[0].isupper()
    is_word = name.isalpha() and not name.endswith(("Error", "Exception"))
    if is_proper and (ALIAS.search(before) or (is_word and TITLE_GOES_ON.match(document, end))):
        return "it is the name of a method or a work"
    return ""


@lru_cache(maxsize=16)
def _variables(document: str) -> frozenset[str]:
    """The operands of its formulas that the document goes on to define."""
    defined = {
        name for found in DEFINED.finditer(document) for name in IDENTIFIER.findall(found[1])
    }
    if not defined:
        return frozenset()
    operands = re.findall(rf"(?:{OPERATOR} ?(?:\w++\()?)(\w++)|\b(\w++)(?= ?{OPERATOR})", document)
    return frozenset(defined.intersection(name for pair in operands for name in pair))


@lru_cache(maxsize=16)
def _native_names(document: str) -> frozenset[str]:
    lines = NATIVE_LINE.findall(outline(document).code)
    return frozenset(name for line in lines for name in IDENTIFIER.findall(line))

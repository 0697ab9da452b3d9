"""Tell a sample value that is set as code, such as `Sunday`, from the name of something."""

import re
import unicodedata
from functools import lru_cache

from packs.documentation.examples import LITERAL
from packs.documentation.mentions import Mention, is_code_shaped, mentions
from packs.documentation.outline import outline
from packs.documentation.words import word_set

CALENDAR = word_set("""
    monday tuesday wednesday thursday friday saturday sunday mon tue wed thu fri sat sun january
    february march april may june july august september october november december jan feb mar apr
    jun jul aug sep oct nov dec
""")
KINDS = (
    r"(?:class|method|function|helper|parameter|argument|option|flag|attribute|field|module|type"
    r"|interface|struct|object|instance|exception|error|decorator|keyword|propert(?:y|ie))(?:e?s)?"
)
#: Other marked-up words of the same list, as in "`red`, `green` or".
LIST = r"(?:`[^`]{1,40}`(?:,|,? or|,? and) )*"
NAMES_BEFORE = re.compile(rf"(?i)\b{KINDS},? (?:such as |like |\(?e\.g\.,? )?{LIST}$")
NAMES_AFTER = re.compile(rf"(?i) {KINDS}\b")
CHANGES = (
    r"(?:becomes?|gives?|yields|produces"
    r"|(?:turns?|turned|converted|changed) (?:in)?to|maps to|→|->|=>)"
)
VALUE_BEFORE = re.compile(
    rf"(?i)(?:{CHANGES}|\b(?:string|word|text|value|input|output|label|name)s?|\bas in"
    rf"|\b(?:turns|converts|maps) `[^`]{{1,40}}` (?:in)?to),? {LIST}$"
)
SUCH_AS = re.compile(rf"(?i)\b(?:such as|like|e\.g\.|for (?:example|instance)|say)[,:]? {LIST}$")
VALUE_AFTER = re.compile(rf" (?:{CHANGES}|(?:in)?to `)")
#: Before a word with a capital, which is as often a place or a person as a class.
PROPER_BEFORE = re.compile(rf"(?i)\b(?:is|are|be|as|for|given|returns?|prints?|from|in) {LIST}$")
DOER = re.compile(r"\w{3,}(?:er|or|Exception)$")
SURNAME = re.compile(r"(?:Mc|Mac|De|Di|Du|La|Le|Van|Von|Fitz|O)[A-Z][a-z]+")
REACH = 120


def is_sample(mention: Mention, document: str) -> bool:
    """Whether a marked-up word is plain, and stands where a value would."""
    word = mention.name
    if not _folded(word) or _folded(word) in _shown_values(document):
        return True
    is_surname = bool(SURNAME.fullmatch(word))
    if not word.isalnum() or (is_code_shaped(word) and not is_surname):
        return False
    before = document[max(mention.start - REACH, 0) : mention.start]
    after = document[mention.start + len(word) : mention.start + len(word) + REACH]
    if after.startswith("(") or re.search(r"(?::\w+:`~?|\{@link\w* |\[)$", before):
        return False
    before = re.sub(r"\s+", " ", re.sub(r"(?:`+|\{@\w+ |<\w+>)$", "", before)).replace("``", "`")
    after = re.sub(r"\s+", " ", re.sub(r"^(?:`+|\}|</\w+>)", "", after))
    if not word.isascii() or word.lower() in CALENDAR:
        return True
    if NAMES_BEFORE.search(before) or NAMES_AFTER.match(after):
        return False
    if VALUE_BEFORE.search(before) or VALUE_AFTER.match(after):
        return True
    is_proper = (word.istitle() or is_surname) and not DOER.match(word)
    return bool(SUCH_AS.search(before) or (is_proper and PROPER_BEFORE.search(before)))


@lru_cache(maxsize=16)
def _shown_values(document: str) -> frozenset[str]:
    """What examples print, and marked-up text that is no name. `cafe` may come of `Café`."""
    shape = outline(document)
    printed = (
        found[0].lstrip("rbf")
        for found in LITERAL.finditer(document)
        if not shape.prose[slice(*found.span())].strip()
    )
    marked = (document[start:end].strip("`") for start, end in mentions(document).code_spans)
    phrases = (t for t in marked if not t.isascii() or re.fullmatch(r"[A-Z]\w*(?: \w+)+!?", t))
    return frozenset(map(_folded, [*printed, *phrases]))


def _folded(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text))).lower()

"""Find the technical names in a document, and say how each is used."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from packs.documentation.examples import DOTTED, LITERAL, TOKEN, Examples, NameUse, read_examples
from packs.documentation.outline import Outline, Section, blank, outline


class Use(Enum):
    PARAMETER = auto()  # heads an entry of the parameter list
    CODE = auto()  # marked up as code
    BARE = auto()  # in plain prose, but shaped like code
    QUOTED = auto()  # in quotation marks, so perhaps a value
    CALL = auto()  # called or caught in an example
    CROSS_REFERENCE = auto()  # listed under "See also"


@dataclass(frozen=True)
class Mention:
    name: str
    start: int
    use: Use
    # Introduced by "for example" or the like.
    illustrative: bool = False


@dataclass(frozen=True)
class Mentions:
    """`own` holds the names that the document itself introduces, such as an example's variables."""

    found: tuple[Mention, ...]
    own: frozenset[str]
    # The prose without markup, links or formulas, and with each stretch of code blanked.
    plain: str
    code_spans: tuple[tuple[int, int], ...]
    examples: Examples


NOT_TEXT = re.compile(
    r"""\b(?:https?|ftp|file)://\S++ | \bwww\.\S++
    | (?<![\w.+-])[\w.+-]++@[\w-]++\.[\w.]++ | \bdoi:\s?\S++
    | :(?!(?:py:|c:)?(?:func|meth|class|attr|exc|obj|mod|data|const|code|any):)
        [\w-]{1,20}:`[^`]{1,2000}+`
    | (?<![`\w])`[^`]{1,300}+`__?(?!\w) | \[\w{1,40}\]_ | (?<=\])\([^()\s]{1,500}+\)
    | \$\$[^$]{1,2000}+\$\$ | \$[^$\s][^$\n]{0,200}(?<!\s)\$ | %\(\w+\)s | &\#?\w{1,10};
    | </?(?:p|a|b|i|em|strong|ul|ol|li|br|hr|h\d|su[bp]|t[rdh]|table|thead|tbody|caption|d[ltd]
            |div|span|img|blockquote|cite|var)(?:\s[^<>]{0,500}+)?/?>
    | \{@(?:inheritDoc|docRoot|index|jls|jvms|extLink|systemProperty)[^{}]{0,300}+\}""",
    re.VERBOSE,
)
INLINE_CODE = re.compile(
    r"""(?::[\w:]{1,20}:)?(?P<ticks>`{1,3})(?P<a>[^`]{1,500}+)(?P=ticks)
    | \{@(?:code|literal|value)\s++(?P<b>[^{}]{1,500}+)\}
    | \{@link(?:plain|code)?\s++(?P<c>[^\s(){}|]++)[^{}]{0,300}+\}
    | <(?:code|tt)>(?P<d>[^<]{1,500}+)</(?:code|tt)>
    | (?<![\w\]])\[\*?(?P<e>(?:[a-z]\w*+\.)?[A-Z][a-z]\w*+(?:\.[A-Z]\w*+)?)\](?![(\[:])""",
    re.VERBOSE,
)
ONE_NAME = re.compile(rf"\s*+(?:[^<>]*+<)?[~.#*@!]*+(?P<name>{DOTTED})(?:\([^()]*+\)|\[\])?>?\s*+")
ILLUSTRATION = re.compile(
    r"(?i)\b(?:e\.\s?g\b|i\.e\b|eg\b|examples?\b|for instance|such as"
    r"|(?<![-\w])like\b(?! with)|suppose|say\b)"
)
SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)[.!?]\s+(?=[A-Z])|\n\s*\n")
# A tuple or a shape that names its parts: "(value, unit)", "(n_samples, n)".
LABELS = re.compile(r"(?<![\w)])\(\w++,(?: ?\w++,?){0,20}+ ?\)")
FILE_OR_HOST = re.compile(
    r"(?i)\.(?:py[cxi]?|[jt]sx?|go|java|jar|c|h|f|m|cpp|txt|md|rst|html?|css|xml|json|ya?ml|toml|ini|cfg"
    r"|conf|csv|log|zip|gz|tar|png|jpe?g|gif|svg|pdf|wav|mat|np[yz]|[mp]o|sh|sql|exe|so|dll|properties"
    r"|com|org|net|edu|gov)$"
)


def is_code_shaped(name: str) -> bool:
    """snake_case, _private, camelCase or HTTPServer: shapes that no English word has."""
    if "_" in name:
        emphasis = name[0] == name[-1] == "_" and "_" not in name.strip("_") and name[1:2] != "_"
        return not emphasis and bool(name.strip("_"))
    return bool(re.search(r"[a-z]\d*[A-Z]|[A-Z]{3}[a-z]{3}", name))


@lru_cache(maxsize=16)
def mentions(document: str) -> Mentions:
    """The names that `document` mentions, with their places."""
    shape = outline(document)
    prose = NOT_TEXT.sub(lambda found: blank(found[0]), shape.prose)
    spans = list(INLINE_CODE.finditer(prose))
    plain = INLINE_CODE.sub(lambda found: blank(found[0]), prose)
    examples = read_examples(_with_inline_calls(shape.code, spans))
    uses = {
        start: (name, use)
        for source in (
            _in_code(shape, examples),
            _bare(plain),
            _marked_up(prose, spans),
            _entries(shape),
        )
        for name, start, use in source
    }
    illustrations = _illustrations(prose)
    found = tuple(
        Mention(name, start, use, bisect_right(illustrations, start) % 2 == 1)
        for start, (name, use) in sorted(uses.items())
    )
    own = _own_names(shape) | examples.bound
    return Mentions(found, own, plain, tuple(span.span() for span in spans), examples)


Found = Iterator[tuple[str, int, Use]]


def _bare(plain: str) -> Found:
    quotes = [edge for literal in LITERAL.finditer(plain) for edge in literal.span()]
    for token in TOKEN.finditer(plain):
        name, after = token[0], plain[token.end() : token.end() + 4]
        parts = re.split(r"\.|#|::", name)
        called = after.startswith("()") or (
            after[:1] == "("
            and not re.match(r"\((?:e?s|ies)\)", after)
            and len(name) > 3
            and name.islower()
        )
        # "e.g" and "the end.Then" are not attributes.
        dotted = (
            len(parts) > 1
            and min(map(len, parts)) > 1
            and not (len(parts) == 2 and parts[0].islower() and parts[1].istitle())
        )
        if (FILE_OR_HOST.search(name) and not called) or re.match(r"/\w", after):
            continue
        if called or dotted or any(map(is_code_shaped, parts)):
            quoted = bisect_right(quotes, token.start()) % 2 == 1
            yield name, token.start(), Use.QUOTED if quoted else Use.BARE


def _marked_up(prose: str, spans: list[re.Match[str]]) -> Found:
    for span in spans:
        start, end = span.span(span.lastgroup or 0)
        content = prose[start:end]
        if one := ONE_NAME.fullmatch(content):
            if not FILE_OR_HOST.search(one["name"]) or "(" in content:
                yield one["name"], start + one.start("name"), Use.CODE
        elif not re.search(r"^\s*[-$]|\w/\w+[./]|^\.?/", content):
            expression = LITERAL.sub(lambda found: blank(found[0]), content)
            for token in TOKEN.finditer(expression):
                variable = re.fullmatch(r"[A-Za-z]_[^\W_]+", token[0])
                if is_code_shaped(token[0]) and not (variable or FILE_OR_HOST.search(token[0])):
                    yield token[0], start + token.start(), Use.BARE


def _with_inline_calls(code: str, spans: list[re.Match[str]]) -> str:
    """A call, signature, import or assignment in a sentence is a small example."""
    letters = list(code)
    for span in spans:
        start, end = span.span(span.lastgroup or 0)
        if re.search(r"\w\(.|^[\w, ]+ = |^(?:from|import) ", text := span[span.lastgroup or 0]):
            letters[start - 1 : end + 1] = f"\n{text}\n"
    return "".join(letters)


def _in_code(shape: Outline, examples: Examples) -> Found:
    for each in examples.references:
        if each.role in (NameUse.CALLED, NameUse.CAUGHT) and shape.code[each.start].strip():
            yield each.name, each.start, Use.CALL


def _entries(shape: Outline) -> Found:
    for entry in shape.entries:
        remark = entry.name.istitle() or entry.name in {"note", "default", "example", "warning"}
        if entry.section is Section.PARAMETERS and (entry.tagged or not remark):
            yield entry.name, entry.start, Use.PARAMETER
        elif entry.section is Section.SEE_ALSO:
            yield entry.name, entry.start, Use.CROSS_REFERENCE


def _illustrations(prose: str) -> list[int]:
    """The edges of each stretch from "for example" to the end of its bracket or sentence."""
    edges: list[int] = []
    for cue in ILLUSTRATION.finditer(prose):
        if not edges or cue.start() > edges[-1]:
            end = SENTENCE_END.search(prose, cue.end())
            edges += [cue.start(), end.start() if end else len(prose)]
    return edges


def _own_names(shape: Outline) -> frozenset[str]:
    returned = (entry.name for entry in shape.entries if entry.section is Section.RETURNS)
    names = {name for name in returned if "_" in name or not re.match(r"[A-Z]\w*[a-z]", name)}
    names.update(
        name for found in LABELS.finditer(shape.prose) for name in re.findall(r"\w+", found[0])
    )
    names.update(entry.name for entry in shape.entries if entry.section is Section.DEFINITIONS)
    return frozenset(names)

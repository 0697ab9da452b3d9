"""What a document's examples define for themselves, and what they say of other code.

Examples are fragments in any of four languages, often with gaps, so they are scanned, not parsed.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

from packs.documentation.outline import blank

DOTTED = r"[^\W\d]\w*+(?:(?:\.|#|::)[^\W\d]\w*+)*+"
TOKEN = re.compile(rf"(?<![\w\\$%&@/]){DOTTED}")
LITERAL = re.compile(r"""(?<!\w)[rbf]?(?:"[^"\n]{0,300}+"|'[^'\n]{0,300}+'|“[^”\n]{0,300}+”)""")
NOT_CODE = re.compile(
    r'"""[^"]{0,5000}+"""|/\*[^*]{0,2000}+\*/|`[^`\n]{0,300}+`'
    rf"|{LITERAL.pattern}|(?:#|//).*|(?m:^[ \t]*+(?:>>>|\.\.\.))"
)
#: Assignments, definitions, a lambda's parameters, declarations as in C, a formula's left side,
#: and whatever a template's tags hold.
BOUND = re.compile(
    r"(?<![\w.])(\w++(?:, ?\w++){0,20}+)[ \t]*+(?::[^=\n]{1,60}+)?:?=(?!=)"
    r"|\b(?:def|class|function|func|const|let|var|as|for|lambda|interface|type|void)[ \t]++"
    r"[(\[{]? ?(\w++(?:, ?\w++)*+)"
    r"|\((\w++(?:, ?\w++){0,20}+)\) ?[-=]>"
    r"|\b(?:int|long|float|double|char|\w++(?= \*\w))[ *]++(\w++)"
    r"|(?<![\w.])(\w++)\([\w, ]{1,40}+\) = "
    r"|\{[{%]([^{}%\n]{0,200}+)"
)
#: `loan = Loan(`, `var loan = new Loan(`, `b, err := &Bucket{` and `with Loan() as loan`.
MADE = (
    re.compile(
        r"(?<![\w.])(?P<name>\w++)(?:, ?(?:err|_))?(?:: ?[\w.]++)? *+:?= *+(?:await )?(?:new )?"
        rf"(?P<maker>{DOTTED})(?:<[^<>\n]{{0,80}}+>)?(?P<opening>[({{])"
    ),
    re.compile(
        rf"\bwith (?P<maker>{DOTTED})(?P<opening>\()(?:[^()\n]|\([^()\n]*+\)){{0,200}}+\)"
        r" as (?P<name>\w++)"
    ),
)
#: Each takes `names` from a `module`.
IMPORTS = tuple(
    re.compile(pattern)
    for pattern in (
        r"\bfrom (?P<module>[\w.]++) import (?P<names>\([^()]{0,2000}+|[^#;\n]*+)",
        r"\bimport (?:type )?(?:\w++, ?)?\{(?P<names>[^{}]{0,2000}+)\} ?from ?"
        r"""['"](?P<module>[^'"\n]++)""",
        r"""\{(?P<names>[^{}]{0,2000}+)\} ?= ?require\(['"](?P<module>[^'"\n]++)""",
        r"\bimport (?:static )?(?P<module>(?:\w++\.(?=\w++\.))*+\w++)\.(?P<names>\w++);",
    )
)
#: Each gives a whole `module` a name, which is its own unless there is an `alias`.
MODULES = tuple(
    re.compile(pattern)
    for pattern in (
        r"(?m)^[ \t>]*+import (?P<module>[\w.]++)(?: as (?P<alias>\w++))?[ \t\r]*+(?:#.*)?$",
        r"""\bimport (?:\* as )?(?P<alias>\w++) from ['"](?P<module>[^'"\n]++)""",
        r"""(?<!\w)(?P<alias>\w++) ?= ?require\(['"](?P<module>[^'"\n]++)""",
    )
)
IMPORTED = re.compile(r"(?<!\w)(?:type )?(?P<name>[^\W\d]\w*+)(?:(?: as |: ?)(?P<alias>\w++))?")
CAUGHT = re.compile(
    r"\b(?:except\*?|raise|throws|instanceof|catch|raises|assertRaises|assertThrows|toThrow)\b"
    r"[ (]++(?P<names>[\w.]++(?:(?:, ?| ?\| ?)[A-Z][\w.]*+)*+)"
    r"|\berrors\.Is\(\w++, ?(?P<error>[\w.]++)"
)
DECLARES = re.compile(r"\b(?:def|function|func(?: \([^()]*\))?) $")
JAVA_DECLARES = re.compile(r"\b(?:public|protected|private|static|void)\b[\w <>\[\],?]* $")
KEYWORD = re.compile(r"\s*+(\w++)\s*+=(?![=>])")
FIELD = re.compile(r"\s*+([A-Z]\w*+):")
ANNOTATED = re.compile(r"\s*+[*.]*+(\w++)\??: ?\w")
FIRST_NAME = re.compile(r"\s*+[*.]*+([^\W\d]\w*+)")
LAST_NAME = re.compile(r"(?<!\w)(\w++)\s*+$")
OPTIONS = re.compile(r"\s*+(\{)")
OPTION = re.compile(r"\s*+([^\W\d]\w*+)\s*+:")
#: A Python class with the indented lines that follow it, and a method among those.
CLASS = re.compile(r"(?m)^(?P<margin> *+)class (?P<name>\w++).*+(?:\n(?:(?P=margin) .*+|\s*?$))*+")
METHOD = re.compile(r"\bdef (\w++)\(")
MEMBER = re.compile(r"\.([^\W\d]\w*+)")


class NameUse(Enum):
    IMPORTED = auto()  # from the module `owner`
    KEYWORD = auto()  # passed by name to `owner`
    OPTION = auto()  # a key of an object that is written out in a call of `owner`
    DECLARED = auto()  # a parameter in a signature of `owner`
    MEMBER = auto()  # of what a call of `owner` gives
    METHOD = auto()  # defined in a class called `owner`
    CALLED = auto()
    READ = auto()  # a dotted name that is not called
    CAUGHT = auto()


@dataclass(frozen=True)
class Reference:
    name: str
    start: int
    role: NameUse
    owner: str = ""


@dataclass(frozen=True)
class Examples:
    """`bound` holds the names that the examples define, and `values` the words in their strings.

    `makers` says which call gave each variable its value, and `modules` where each imported name
    is from.
    """

    references: tuple[Reference, ...]
    bound: frozenset[str]
    values: frozenset[str]
    makers: dict[str, str]
    modules: dict[str, str]


@dataclass
class _Bracket:
    """`edges` are the positions of the opening, of each comma, and of the closing."""

    callee: re.Match[str] | None
    edges: list[int]


def read_examples(written: str) -> Examples:
    """`written` is a document with all but its code blanked."""
    code = NOT_CODE.sub(lambda found: blank(found[0]), written).replace("&", " ")
    brackets = _brackets(code)
    imported, modules = _imports(written, code)
    in_brackets = [found for bracket in brackets.values() for found in _arguments(code, bracket)]
    references = [*_names(code), *_members(code, brackets), *imported, *in_brackets]
    references += [*_options(code, brackets), *_methods(code, brackets)]
    # A keyword looks like an assignment, but defines nothing.
    statements = list(code)
    for each in in_brackets:
        statements[each.start : each.start + len(each.name)] = "\0" * len(each.name)
    bound = (" ".join(filter(None, each.groups())) for each in BOUND.finditer("".join(statements)))
    return Examples(
        tuple({each.start: each for each in references}.values()),
        frozenset(re.findall(r"\w+", " ".join(bound))),
        frozenset(re.findall(r"\w+", " ".join(LITERAL.findall(written)))),
        _makers(code, brackets),
        modules,
    )


def _brackets(code: str) -> dict[int, _Bracket]:
    """Each closed bracket, by the position at which it opens."""
    callees = {token.end(): token for token in TOKEN.finditer(code)}
    closed, stack = {}, []
    for mark in re.finditer(r"[()\[\]{},]", code):
        if mark[0] in "([{":
            stack.append(_Bracket(callees.get(mark.start()), [mark.start()]))
        elif stack:
            stack[-1].edges.append(mark.start())
            if mark[0] != ",":
                bracket = stack.pop()
                closed[bracket.edges[0]] = bracket
    return closed


def _names(code: str) -> Iterator[Reference]:
    for token in TOKEN.finditer(code):
        if code[token.start() - 1 : token.start()] == ".":
            continue
        if code.startswith("(", token.end()):
            yield Reference(token[0], token.start(), NameUse.CALLED)
        elif "." in token[0] and not code.startswith(" = ", token.end()):
            yield Reference(token[0], token.start(), NameUse.READ)
    for caught in CAUGHT.finditer(code):
        for token in TOKEN.finditer(code, *caught.span(caught.lastgroup or 0)):
            if token[0].rpartition(".")[2][0].isupper():
                yield Reference(token[0], token.start(), NameUse.CAUGHT)


def _members(code: str, brackets: dict[int, _Bracket]) -> Iterator[Reference]:
    for opening, bracket in brackets.items():
        member = MEMBER.match(code, bracket.edges[-1] + 1)
        if member and bracket.callee and code[opening] == "(":
            yield Reference(
                member[1], member.start(1), NameUse.MEMBER, _callee(code, bracket.callee)
            )


def _callee(code: str, token: re.Match[str]) -> str:
    """A method at the end of a chain of calls starts with a dot: its receiver has no name."""
    return "." * (code[token.start() - 1 : token.start()] == ".") + token[0]


def _arguments(code: str, bracket: _Bracket) -> Iterator[Reference]:
    opening = bracket.edges[0]
    if bracket.callee is None or code[opening] == "[":
        return
    start = bracket.callee.start()
    before = code[max(start - 100, 0) : start]
    ways = [(KEYWORD, NameUse.KEYWORD), (ANNOTATED, NameUse.DECLARED)]
    if code[opening] == "{":
        ways = [(FIELD, NameUse.KEYWORD)]
    elif JAVA_DECLARES.search(before) and not DECLARES.search(before):
        ways = [(LAST_NAME, NameUse.DECLARED)]
    elif DECLARES.search(before) or code.startswith(" ->", bracket.edges[-1] + 1):
        ways = [(FIRST_NAME, NameUse.DECLARED)]
    for left, right in zip(bracket.edges, bracket.edges[1:], strict=False):
        for pattern, role in ways:
            if pattern is LAST_NAME:
                found = pattern.search(code, max(left + 1, right - 100), right)
            else:
                found = pattern.match(code, left + 1, right)
            if found:
                yield Reference(found[1], found.start(1), role, _callee(code, bracket.callee))


def _options(code: str, brackets: dict[int, _Bracket]) -> Iterator[Reference]:
    """The keys of an object that follows a call's other arguments."""
    for opening, call in brackets.items():
        is_call = code[opening] == "(" and len(call.edges) > 2
        last = OPTIONS.match(code, call.edges[-2] + 1)
        if call.callee and is_call and last and (options := brackets.get(last.start(1))):
            for key in filter(None, (OPTION.match(code, edge + 1) for edge in options.edges[:-1])):
                yield Reference(key[1], key.start(1), NameUse.OPTION, _callee(code, call.callee))


def _methods(code: str, brackets: dict[int, _Bracket]) -> Iterator[Reference]:
    for found in CLASS.finditer(code):
        for method in METHOD.finditer(code, *found.span()):
            yield Reference(method[1], method.start(1), NameUse.METHOD, found["name"])
            if method[1] == "__init__" and (bracket := brackets.get(method.end(1))):
                for each in _arguments(code, bracket):
                    yield replace(each, owner=found["name"])


def _makers(code: str, brackets: dict[int, _Bracket]) -> dict[str, str]:
    """A variable that is given two kinds of value, or the end of a chain of calls, has none."""
    makers: dict[str, str] = {}
    for found in (found for pattern in MADE for found in pattern.finditer(code)):
        bracket = brackets.get(found.start("opening"))
        is_whole = bracket and not code.startswith((".", "["), bracket.edges[-1] + 1)
        maker = found["maker"] if is_whole else ""
        makers[found["name"]] = maker if makers.get(found["name"], maker) == maker else ""
    return makers


def _imports(written: str, code: str) -> tuple[list[Reference], dict[str, str]]:
    references, modules = [], {}
    for found in (found for pattern in IMPORTS for found in pattern.finditer(written)):
        for each in IMPORTED.finditer(code, *found.span("names")):
            start = each.start("name")
            references.append(Reference(each["name"], start, NameUse.IMPORTED, found["module"]))
            modules[each["alias"] or each["name"]] = found["module"]
    for found in (found for pattern in MODULES for found in pattern.finditer(written)):
        modules[found["alias"] or found["module"].partition(".")[0]] = found["module"]
    return references, modules

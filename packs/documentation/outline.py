"""Tell a document's prose from its code, and find its sections and entries.

One reader serves Google, NumPy, Sphinx and Epytext docstrings, Javadoc, JSDoc, Go comments and
Markdown, because models mix them freely and studies often lose their indentation. Whatever is
left out of a view is replaced by spaces, so an offset means the same in every view.
"""

import re
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache


class Section(StrEnum):
    BODY = "body"
    PARAMETERS = "parameters"
    RETURNS = "returns"
    ERRORS = "errors"
    MEMBERS = "members"
    DEFINITIONS = "definitions"
    EXAMPLES = "examples"
    SEE_ALSO = "see also"
    REFERENCES = "references"
    OTHER = "other"


TITLES = {
    title: section
    for section, titles in {
        Section.PARAMETERS: "args arguments argument arg parameters parameter params param input "
        "inputs keyword_args keyword_arguments other_parameters kwargs keyword key kwarg",
        Section.RETURNS: "returns return return_value return_values yields yield output outputs "
        "result results rtype return_type",
        Section.ERRORS: "raises raise throws throw exceptions exception except errors panics warns",
        Section.MEMBERS: "attributes methods members fields properties functions classes exports "
        "options ivar var cvar attr property prop",
        Section.DEFINITIONS: "typedef callback template",
        Section.EXAMPLES: "examples example usage example_usage",
        Section.SEE_ALSO: "see_also see seealso",
        Section.REFERENCES: "references author authors since version copyright license date",
        Section.BODY: "summary description overview brief purpose",
        Section.OTHER: "notes note warning warnings todo remarks deprecated details",
    }.items()
    for title in titles.split()
}
LISTS = {Section.PARAMETERS, Section.RETURNS, Section.ERRORS, Section.MEMBERS, Section.SEE_ALSO}
NAMES_ALONE = {Section.SEE_ALSO, Section.RETURNS}

NAME = r"[^\W\d][\w.]*+"
NAMES = re.compile(NAME)
FIRST_NAME = re.compile(rf"\s*+[\[*`.]*+({NAME})")
UNDERLINE = re.compile(r"\s*+(?:-{3,}|={3,}|~{3,}|\^{3,})\s*$")
HEADING = re.compile(
    r"(?:#{1,6} )?[*_]{0,2}(?P<title>[A-Za-z][A-Za-z ]{1,24})(?:\(s\))?"
    r"[*_]{0,2} ?(?P<colon>::?)?[*_]{0,2}"
)
SPHINX_FIELD = re.compile(r":(?P<tag>[a-zA-Z]+)(?P<head>\s[^:]{0,200}+)?:(?!`)")
AT_TAG = re.compile(r"@(?P<tag>[a-zA-Z]+)\b:?\s*+(?:\{(?!@)(?:[^{}]|\{[^{}]*+\})*+\}\s*+)?")
DRESSED = rf"[`*\\]{{0,4}}(?:\.\.\.)?{NAME}\??(?:\(\))?[`*]{{0,3}}"
ENTRY = re.compile(
    rf"(?P<bullet>[-*+•|] ++|\d+[.)] ++)?(?P<names>{DRESSED}(?:, ?{DRESSED})*+)"
    r"(?: ?\((?:[^()]|\([^()]*+\))*+\)[`*]{0,2})?(?P<mark>\s*+[:|]|\s++(?:--?|[–—])\s|\s*+$)"
)
DIRECTIVE = re.compile(r"\.\. ++(?:(?P<name>[\w-]+) ?::)?")
CODE_DIRECTIVES = {"code", "code-block", "sourcecode", "doctest", "testcode", "plot", "ipython"}
PROSE_DIRECTIVES = {
    *("note", "warning", "seealso", "deprecated", "versionadded", "versionchanged", "tip"),
    *("caution", "important", "admonition", "attention", "hint", "danger"),
}
STATEMENT = re.compile(
    r"(?:def|class|function|func) \w++ ?[(:{]|(?:const |let |var )?[\w.]++ :?= \S"
    r"|from [\w.]++ import |import [\w.]++;?$|@[\w.]++\(|@\w++\.\w"
)
FENCED_DOCUMENT = re.compile(r"```(?:markdown|md|text)\b|```\w* *\n\s*+(?:/\*\*|\"\"\")")
JOINED_TAG = re.compile(r"(?<=[^\s*-]) (?= {0,8}@(?:param|returns?|throws|exception) )")
CODE_SIGNS = re.compile(r"[=;{}<>\[\]|]|\w\(|^(?:from|import|def|class|#|//|\$|@)|^\S+$")


@dataclass(frozen=True)
class Entry:
    """A name that heads an item of a list, such as a parameter. `tagged`: by @param or :param."""

    section: Section
    name: str
    start: int
    tagged: bool = False


@dataclass(frozen=True)
class Outline:
    """`prose` and `code` are as long as the document. `sections` holds what each one says."""

    prose: str
    code: str
    entries: tuple[Entry, ...]
    sections: dict[Section, str]
    breaks: tuple[int, ...]

    @property
    def is_empty(self) -> bool:
        return not re.search(r"[^\W_]", self.prose + self.code)


@lru_cache(maxsize=16)
def outline(document: str) -> Outline:
    """The structure of `document`."""
    # Data sets often join a Javadoc's lines, and its tags with them.
    return _Reader(JOINED_TAG.sub("\n", _unwrapped(document))).read()


def blank(text: str) -> str:
    """Spaces in place of `text`, with its length and line ends kept."""
    return re.sub(r"[^\n]", " ", text) if "\n" in text else " " * len(text)


def _unwrapped(document: str) -> str:
    """Without the quotes, comment marks or fence that may surround a whole document."""
    text = re.sub(r"[\r\ufeff]", " ", document)
    whole = text.strip()
    if FENCED_DOCUMENT.match(whole) and whole.endswith("```"):
        text = re.sub(r"\A\s*+```\w*|```\s*+\Z", lambda found: blank(found[0]), text)
        whole = text.strip()
    marks = r"\A\s*+---[ ]*\n(?:[\w-]+:.*\n)++---|(?s:<!--.{0,2000}?-->)"
    if whole.startswith("/*"):
        marks = r"\A\s*+/\*+|\*++/\s*+\Z|(?m:^[ \t]*+\*(?!/))"
    elif whole and all(line.lstrip().startswith("//") for line in whole.split("\n")):
        marks = r"(?m)^[ \t]*+//+"
    elif whole.startswith(('"""', "'''", 'r"""')):
        marks = r"""\A\s*+r?["']{3}|["']{3}\s*+\Z"""
    return re.sub(marks, lambda found: blank(found[0]), text)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


class _Reader:
    def __init__(self, text: str) -> None:
        self.lines = text.split("\n")
        self.prose: list[str] = []
        self.code: list[str] = []
        self.entries: list[Entry] = []
        self.said: dict[Section, list[str]] = {}
        self.breaks: list[int] = []
        self.section, self.section_indent = Section.BODY, 0
        self.entry_indent: int | None = None
        self.offset = self.row = 0
        # A docstring's first line stands beside its quotes, so its indentation says nothing.
        self.margin = min((_indent(line) for line in self.lines[1:] if line.strip()), default=0)
        if self.lines[0].strip() and self.margin and len(self.lines) > 1:
            self.margin = 0 if self.lines[0].rstrip().endswith(":") else self.margin
        self.last, self.last_indent = "", 0

    def read(self) -> Outline:
        while self.row < len(self.lines):
            line = self.lines[self.row]
            if not line.strip():
                self.breaks.append(self.offset)
                self.take()
            elif not self.block(line):
                self.text_line(line)
        said = {section: "\n".join(lines) for section, lines in self.said.items()}
        return Outline(
            "\n".join(self.prose),
            "\n".join(self.code),
            tuple(self.entries),
            said,
            tuple(self.breaks),
        )

    def take(self, *, prose_from: int | None = None, code: bool = False) -> None:
        line = self.lines[self.row]
        empty = " " * len(line)
        prose = empty if prose_from is None else empty[:prose_from] + line[prose_from:]
        self.prose.append(prose)
        self.code.append(line if code else empty)
        if prose.strip():
            self.said.setdefault(self.section, []).append(prose.strip())
        self.offset += len(line) + 1
        self.row += 1

    def peek(self, ahead: int = 0) -> str:
        return self.lines[self.row + ahead] if self.row + ahead < len(self.lines) else ""

    def take_deeper(self, indent: int, *, code: bool) -> None:
        while self.row < len(self.lines) and (
            not self.peek().strip() or _indent(self.peek()) > indent
        ):
            self.take(code=code)

    def take_through(self, closer: str) -> None:
        while self.row < len(self.lines):
            line = self.peek()
            self.take(code=not line.lstrip().startswith(("```", "~~~")))
            if closer in line:
                return

    def block(self, line: str) -> bool:
        """Take the code, formula or citation that starts at this line, if one does."""
        text, indent = line.strip(), _indent(line)
        self.breaks.append(self.offset)
        if fence := re.match(r"(`{3,}|~{3,})[^`~]*$", text):
            self.take()
            self.take_through(fence[1])
        elif re.match(r"(?:<blockquote>|<p>)?<pre\b|\{@snippet", text):
            self.take_through("</pre>" if "<pre" in text else "}")
        elif text.startswith(">>>"):
            self.session()
        elif (directive := DIRECTIVE.match(text)) and directive["name"] not in PROSE_DIRECTIVES:
            self.take()
            self.take_deeper(indent, code=directive["name"] in CODE_DIRECTIVES)
        elif self.is_literal(text, indent):
            self.take_deeper(self.last_indent, code=True)
        elif self.section not in LISTS and STATEMENT.match(text) and not _reads_as_prose(text):
            self.take(code=True)
        else:
            self.breaks.pop()
            return False
        return True

    def session(self) -> None:
        while text := self.peek().strip():
            # What is printed is neither code nor prose, unless it plainly is a sentence.
            typed = text.startswith((">>>", "..."))
            sentence = not typed and re.fullmatch(r"[A-Z][a-z]+ .*\.", text)
            self.take(code=typed, prose_from=0 if sentence else None)

    def is_literal(self, text: str, indent: int) -> bool:
        if not self.last or indent <= self.last_indent:
            return False
        if self.last.endswith("::") and not DIRECTIVE.match(self.last):
            return True
        apart = not self.lines[self.row - 1].strip() or self.last.endswith(":")
        listed = self.section in LISTS or re.match(r"[-*+] |\d+[.)] |[:@]\w+\s", text)
        return apart and not listed and bool(CODE_SIGNS.search(text)) and not _reads_as_prose(text)

    def text_line(self, line: str) -> None:
        text, at = line.strip(), _indent(line)
        indent = self.margin if self.row == 0 else at
        if self.entry_indent is not None and indent <= self.section_indent < self.entry_indent:
            self.enter(Section.OTHER, indent)
        self.last, self.last_indent = text, indent
        if UNDERLINE.match(line) or re.fullmatch(r"[-|:= +]+", text):
            self.take()
        elif not (self.tag(text, at) or self.heading(text, at)):
            if directive := DIRECTIVE.match(text):
                self.take(prose_from=at + directive.end())
            else:
                self.entry(text, at)
                self.take(prose_from=0)

    def enter(self, section: Section, indent: int) -> None:
        self.section, self.section_indent, self.entry_indent = section, indent, None
        self.breaks.append(self.offset)

    def heading(self, text: str, at: int) -> bool:
        underlined, marked = bool(UNDERLINE.match(self.peek(1))), bool(re.match(r"#{1,6} ", text))
        found = HEADING.match(text)
        title = found["title"].strip().lower().replace(" ", "_") if found else ""
        rest = text[found.end() :] if found else text
        # "result: the sum" is an entry and "Result: the sum" a heading.
        entry = (
            rest
            and self.section in LISTS
            and (text[0].islower() or at > self.section_indent or " :" in text[: len(title) + 2])
        )
        alone = not rest and (underlined or not text[0].islower())
        if found and title in TITLES and not entry and (alone or found["colon"]):
            self.enter(TITLES[title], at)
            self.entry(rest.lstrip(), at + len(text) - len(rest.lstrip()))
            self.entry_indent = None
            self.take(prose_from=at + found.end())
            return True
        if underlined or marked:
            self.enter(Section.OTHER if self.said.get(Section.BODY) else Section.BODY, at)
            self.take(prose_from=0)
            self.said[self.section].pop()
            self.breaks.append(self.offset)
        return underlined or marked

    def tag(self, text: str, at: int) -> bool:
        bullet = len(text) - len(text := text.removeprefix("- "))
        at += bullet
        if not (found := SPHINX_FIELD.match(text) or AT_TAG.match(text)):
            return False
        tag, end = found["tag"].lower(), found.end()
        if (
            tag not in TITLES
            and tag not in {"type", "vartype"}
            and (found.re is AT_TAG and not found["tag"][0].islower())
        ):
            return False
        section = TITLES.get(tag, Section.OTHER)
        self.enter(section, at)
        if section in {Section.PARAMETERS, Section.ERRORS, Section.MEMBERS, Section.DEFINITIONS}:
            if found.re is SPHINX_FIELD and found["head"]:
                named = list(NAMES.finditer(text, *found.span("head")))
                named = named if section is Section.ERRORS else named[-1:]
            elif section is Section.ERRORS and "{" in found[0]:
                named = list(NAMES.finditer(text, text.index("{"), end))
            else:
                first = FIRST_NAME.match(text, end)
                named = list(NAMES.finditer(text, *first.span(1))) if first else []
            self.entries += [
                Entry(section, n[0].rstrip("."), self.offset + at + n.start(), True) for n in named
            ]
            end = min([end, *(n.start() for n in named)])
        self.entry_indent = -1
        self.take(prose_from=None if section is Section.REFERENCES else at + end)
        if section is Section.EXAMPLES:
            while self.row < len(self.lines) and not AT_TAG.match(self.peek().strip()):
                self.take(code="```" not in self.peek())
        return True

    def entry(self, text: str, at: int) -> None:
        found = ENTRY.match(text) if self.section in LISTS else None
        if found is None:
            if re.match(r"[-*+•|] |\d+[.)] ", text):
                self.breaks.append(self.offset + at)
            return
        self.breaks.append(self.offset + at)
        alone = not found["mark"].strip()
        described = _indent(self.peek(1)) > at and bool(self.peek(1).strip())
        if alone and (
            text.endswith(".") or not (described or found["bullet"] or self.section in NAMES_ALONE)
        ):
            return
        if text.startswith("|") and re.fullmatch(r"[-|: ]+", self.peek(1)):
            return
        if self.entry_indent is None:
            self.entry_indent = at
        section = self.section if at <= self.entry_indent else Section.MEMBERS
        for name in NAMES.finditer(text, *found.span("names")):
            self.entries.append(
                Entry(section, name[0].rstrip("."), self.offset + at + name.start())
            )


def _reads_as_prose(text: str) -> bool:
    return bool(re.search(r"(?:\b[A-Za-z]+,? ){5}", text)) and not text.startswith(("#", "//"))

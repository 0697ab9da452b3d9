"""Turn source text into symbols. The code is parsed, never imported or run."""

import inspect
import re
import textwrap
from bisect import bisect_left, bisect_right
from collections import Counter
from dataclasses import replace
from functools import cache

from tree_sitter import Language, Node, Parser

from assay.errors import InputError
from packs.documentation.languages import BY_SUFFIX, suffix_of, syntax_of
from packs.documentation.languages.syntax import Definition, Doc, ParsedFile
from packs.symbols import IDENTIFIER, Kind, SourceFile, Symbol

MAX_FILE_BYTES = 2_000_000


class ParseError(InputError):
    """A file that cannot be read as code. A corpus reports it and goes on."""

    def __init__(self, path: str, line: int, reason: str) -> None:
        super().__init__(f"{path}:{line}: {reason}")
        self.path, self.line, self.reason = path, line, reason


def extract(content: str | bytes, path: str) -> SourceFile:
    """The symbols of a file. `path` is relative to the repository, and gives the language."""
    if syntax_of(path) is None:
        known = ", ".join(sorted(BY_SUFFIX))
        raise ParseError(path, 1, f"The language is not known. A source file ends in {known}.")
    source = normalised(content, path)
    root = parse(source, suffix_of(path))
    if root.has_error:
        line = _first_error(root).start_point[0] + 1
        raise ParseError(path, line, "The file does not parse. Mend the syntax near this line.")
    return read_tree(root, source, path)


def normalised(content: str | bytes, path: str) -> bytes:
    """UTF-8 with plain line ends, so that the same code gives the same symbols on any system."""
    if len(content) > MAX_FILE_BYTES:
        raise ParseError(path, 1, f"The file is larger than {MAX_FILE_BYTES:,} bytes.")
    try:
        source = content.decode() if isinstance(content, bytes) else content
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ParseError(path, line, "The file is not UTF-8. Save it as UTF-8.") from None
    if "\0" in source:
        raise ParseError(path, 1, "The file holds NUL bytes. Save it as UTF-8 text.")
    return re.sub(r"\r\n?", "\n", source.removeprefix("\ufeff")).encode(errors="replace") + b"\n"


def parse(source: bytes, suffix: str) -> Node:
    """The root of the syntax tree, by the grammar for files that end in `suffix`."""
    return Parser(_grammar(suffix)).parse(source).root_node


def read_tree(root: Node, source: bytes, path: str) -> SourceFile:
    """The symbols, names and imports of the file at `path`, from its syntax tree."""
    syntax = BY_SUFFIX[suffix_of(path)]
    reading = syntax.read(root, path)
    found = [reading.module, *reading.definitions] if reading.module else reading.definitions
    code = _Code(source, reading.docs + [each.doc for each in found if each.doc])
    symbols = [_symbol(each, code, reading, syntax.name, path) for each in found]
    # Documentation vouches for no name, or an invented one would be its own proof.
    names = frozenset(IDENTIFIER.findall(f"{path} {code.undocumented(0, len(source))}"))
    return SourceFile(path, syntax.name, _told_apart(symbols), names, reading.imports)


@cache
def _grammar(suffix: str) -> Language:
    return Language(BY_SUFFIX[suffix].grammars[suffix]())


def _first_error(node: Node) -> Node:
    while broken := next((child for child in node.children if child.has_error), None):
        node = broken
    return node


class _Code:
    """A file's bytes, from which stretches are cut without their documentation."""

    def __init__(self, source: bytes, docs: list[Doc]) -> None:
        self.source = source
        self.docs = sorted(set(docs), key=lambda doc: doc.start)
        self.starts = [doc.start for doc in self.docs]
        self.line_starts = [0, *(found.end() for found in re.finditer(b"\n", source))]

    def line(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def line_start(self, offset: int) -> int:
        """The start of the line, if only indentation lies before `offset`."""
        start = self.line_starts[self.line(offset) - 1]
        return start if _INDENT.fullmatch(self.source, start, offset) else offset

    def undocumented(self, start: int, end: int) -> str:
        pieces, at = [], self.line_start(start)
        for doc in self.docs[bisect_left(self.starts, start) : bisect_left(self.starts, end)]:
            rest = _LINE_END.match(self.source, doc.end)
            own_lines = (
                rest
                and not doc.stand_in
                and self.line_start(doc.start) in (0, self.line_starts[self.line(doc.start) - 1])
            )
            pieces += [
                self.source[at : self.line_start(doc.start) if own_lines else doc.start],
                doc.stand_in,
            ]
            at = max(at, rest.end() if rest and own_lines else doc.end)
        return b"".join([*pieces, self.source[at:end]]).decode()


_INDENT = re.compile(rb"[ \t]*")
_LINE_END = re.compile(rb"[ \t]*\n")


def _symbol(
    found: Definition, code: _Code, reading: ParsedFile, language: str, path: str
) -> Symbol:
    whole = found.kind is Kind.MODULE
    start, end = (0, len(code.source)) if whole else found.node.byte_range
    raw = found.doc.text if found.doc else ""
    documentation = inspect.cleandoc(re.sub(r"(?m)^[ \t]+$", "", raw)).rstrip()
    blank_lines = raw[: len(raw) - len(raw.lstrip())].count("\n")
    return Symbol(
        name=found.name,
        kind=found.kind,
        language=language,
        path=path,
        module=reading.module_name,
        line=code.line(start),
        end_line=code.line(max(start, end - (2 if whole else 1))),
        source=textwrap.dedent(code.undocumented(start, end)).strip("\n"),
        signature=found.signature,
        public=found.public and (not whole or bool(found.members or documentation)),
        parameters=tuple(found.parameters),
        members=tuple(dict.fromkeys(found.members)),
        returns=found.returns,
        return_type=found.return_type,
        raises=tuple(dict.fromkeys(found.raises)),
        documentation=documentation,
        documentation_line=code.line(found.doc.start) + blank_lines if found.doc else 0,
    )


def _told_apart(symbols: list[Symbol]) -> tuple[Symbol, ...]:
    counts = Counter(symbol.key for symbol in symbols)
    unique: dict[str, Symbol] = {}
    for symbol in symbols:
        if counts[symbol.key] > 1:
            types = ", ".join(parameter.type for parameter in symbol.parameters)
            symbol = replace(symbol, overload=f"({types})")
        unique.setdefault(symbol.key, symbol)
    return tuple(unique.values())

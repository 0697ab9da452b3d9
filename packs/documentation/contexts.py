"""Build a check's context from a file on disk, or from a bare snippet of code."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from functools import cached_property, lru_cache
from pathlib import Path

from tree_sitter import Node

from assay.errors import InputError
from packs.documentation.checkouts import source_paths
from packs.documentation.extraction import (
    MAX_FILE_BYTES,
    ParseError,
    extract,
    normalised,
    parse,
    read_tree,
)
from packs.documentation.languages import LANGUAGES, syntax_of
from packs.symbols import IDENTIFIER, Context, Kind, SourceFile, Symbol

PROJECT_MARKS = (
    "go.mod",
    "package.json",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "pyproject.toml",
    "setup.py",
)


def file_context(path: Path, name: str) -> Context:
    """The context of one symbol in a file, with the names of the project that the file lies in."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of a source file.") from None
    if syntax_of(path.name) is None:
        return snippet_context(normalised(content, str(path)).decode(), name=name)
    whole = path.absolute()
    root = _project_root(whole)
    base = root.parent if root and (root / "__init__.py").exists() else root or whole.parent
    try:
        file = extract(content, whole.relative_to(base).as_posix())
    except ParseError as error:
        # A method cut out of its class is no file, but is still whole code.
        code = normalised(content, str(path)).decode()
        if (snippet := _best_reading(code, suffix=path.suffix.lower(), whole_only=True)) is None:
            raise ParseError(str(path), error.line, error.reason) from None
        file = snippet
    return file.context(find_symbol(file, name), ProjectNames(root) if root else None)


def find_symbol(file: SourceFile, name: str) -> Symbol:
    """The symbol that `name` means: "get", "Cache.get", "shop.cache.Cache.get" or "get(int)"."""
    wanted = re.sub(r"#|::", ".", name.replace(" ", ""))
    found = symbols_named(file, wanted) or symbols_named(file, wanted.removesuffix("()"))
    if len(found) == 1:
        return found[0]
    if found:
        choices = ", ".join(symbol.name + symbol.overload for symbol in found[:10])
        raise InputError(
            f"{file.path} has {len(found)} symbols called {name}. Name one: {choices}."
        )
    names = [symbol.name for symbol in file.symbols]
    near = get_close_matches(name, names, n=5, cutoff=0.4) or names[:5]
    hint = f" It has {', '.join(near)}." if near else ""
    raise InputError(f"{file.path} has no function, class or module called {name}.{hint}")


def symbols_named(file: SourceFile, name: str) -> list[Symbol]:
    """The symbols of `file` that are called `name`. A module counts only if no other does."""

    def spellings(symbol: Symbol) -> tuple[str, str]:
        return f".{symbol.full_name}", f".{symbol.full_name}{symbol.overload}".replace(" ", "")

    found = [s for s in file.symbols if any(full.endswith(f".{name}") for full in spellings(s))]
    found = [symbol for symbol in found if symbol.name == name] or found
    return [symbol for symbol in found if symbol.kind is not Kind.MODULE] or found


@lru_cache(maxsize=256)
def snippet_context(code: str, *, language: str = "", name: str = "") -> Context:
    """The context of code that stands alone, such as one method of a study's item.

    The language is found by parsing unless it is given. Code that holds several public
    definitions is taken as a module, unless `name` picks one. Code in which no definition can be
    found still gives its names, under a symbol whose language is "".
    """
    if language and language.lower() not in LANGUAGES:
        raise InputError(
            f"The language {language} is not known. Use one of {', '.join(LANGUAGES)}."
        )
    suffix = next(iter(LANGUAGES[language.lower()].grammars)) if language else ""
    code = normalised(code, "The code").decode()
    if fenced := re.fullmatch(r"(?s)```[\w+-]*\n(.*)```", code.strip()):
        code = fenced[1]
    file = _best_reading(code, suffix=suffix, whole_only=False)
    whole = Symbol("", Kind.MODULE, "", "", "", 1, code.rstrip().count("\n") + 1, code.strip("\n"))
    if file is None:
        return Context(whole, frozenset(IDENTIFIER.findall(code)))
    if name:
        return file.context(find_symbol(file, name))
    depth = min(symbol.name.count(".") for symbol in file.symbols)
    outermost = [symbol for symbol in file.symbols if symbol.name.count(".") == depth]
    public = [symbol for symbol in outermost if symbol.public] or outermost[:1]
    if len(public) == 1:
        return file.context(public[0])
    members = tuple(dict.fromkeys(symbol.short_name for symbol in public))
    source = "\n\n".join(symbol.source for symbol in outermost)
    return file.context(replace(whole, language=file.language, source=source, members=members))


class ProjectNames:
    """The names in a folder's source files. A file is parsed only if it may hold a wanted name."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.found: set[str] = set()

    @cached_property
    def unread(self) -> dict[str, bytes]:
        files = {path: self.root / path for path in source_paths(self.root)}
        self.found.update(IDENTIFIER.findall(" ".join([self.root.name, *files])))
        return {p: f.read_bytes() for p, f in files.items() if f.stat().st_size <= MAX_FILE_BYTES}

    def __contains__(self, name: object) -> bool:
        unread, wanted = self.unread, str(name).encode()
        holders = (path for path in list(unread) if wanted in unread[path])
        while name not in self.found and (path := next(holders, None)):
            try:
                self.found |= extract(unread.pop(path), path).names
            except ParseError:
                continue
        return name in self.found


def _project_root(path: Path) -> Path | None:
    """The top Python package around a file, or else the nearest folder with a build file."""
    package = None
    for folder in path.parents:
        if not (folder / "__init__.py").exists():
            break
        package = folder
    marked = (f for f in path.parents if any((f / mark).exists() for mark in PROJECT_MARKS))
    return package or next(marked, None)


def _best_reading(code: str, *, suffix: str, whole_only: bool) -> SourceFile | None:
    """The first reading without a syntax error, or else the one with the least broken text."""
    readings = []
    for broken, file in _readings(textwrap.dedent(code), suffix):
        if not broken:
            return file
        readings.append((broken, file))
    return min(readings, key=lambda reading: reading[0])[1] if readings and not whole_only else None


def _readings(code: str, suffix: str) -> Iterator[tuple[int, SourceFile]]:
    for syntax in LANGUAGES.values():
        if suffix and suffix not in syntax.grammars:
            continue
        ending = suffix or next(iter(syntax.grammars))
        for before, after in [("", ""), *([syntax.class_wrapper] if syntax.class_wrapper else [])]:
            source = f"{before}{code}{after}\n".encode()
            root = parse(source, ending)
            file = read_tree(root, source, f"_{ending}")
            symbols = tuple(
                _unwrapped(symbol, before.count("\n"))
                for symbol in file.symbols
                if symbol.kind is not Kind.MODULE and symbol.name != "_" and symbol.short_name
            )
            if symbols:
                yield _broken_bytes(root), replace(file, path="The code", symbols=symbols)


def _unwrapped(symbol: Symbol, lines: int) -> Symbol:
    return replace(
        symbol,
        name=symbol.name.removeprefix("_."),
        path="",
        module="",
        line=symbol.line - lines,
        end_line=symbol.end_line - lines,
        documentation_line=max(symbol.documentation_line - lines, 0),
    )


def _broken_bytes(root: Node) -> int:
    broken, stack = 0, [root]
    while stack:
        node = stack.pop()
        if node.is_error or node.is_missing:
            broken += max(node.end_byte - node.start_byte, 1)
        else:
            stack.extend(child for child in node.children if child.has_error)
    return max(broken, root.has_error)

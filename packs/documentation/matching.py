"""Pair the documents of a checkout, Markdown or docstrings, with the symbols they describe."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path, PurePosixPath

from markdown_it import MarkdownIt
from pathspec import GitIgnoreSpec

from assay.errors import InputError
from packs import git
from packs.documentation.checkouts import Checkout, walk
from packs.documentation.checks import Evidence
from packs.documentation.extraction import MAX_FILE_BYTES, ParseError, normalised
from packs.documentation.outline import TITLES
from packs.documentation.symbols import Context, Kind, Symbol

MARKDOWN = (".md", ".markdown", ".mdx")
MARKER = re.compile(
    r"\A\s*+<!-- *+symbol: *+(?P<name>.+?) *-->|\A---\n(?:.*\n){0,50}?symbol: *+(?P<field>.+)"
)
HEADING = re.compile(
    r"(?i)(?:(?:async|def|func|function|class|method|module|package|type|interface|enum):? ++)*+"
    r"(?:\((?:\w++ )?\*?(?P<receiver>\w++)\)[ .])?(?P<name>[\w.#:/$-]++)(?P<overload>\(.*)?"
    r"(?: (?:function|class|method|module|package))?"
)


@dataclass(frozen=True)
class Match:
    """A document, where it stands, and the context of its symbol, which `source_file` defines."""

    text: str
    file: Path
    line: int
    context: Context
    source_file: Path

    def place(self, evidence: Evidence | None = None) -> tuple[Path, int]:
        """The file and line of a finding. What a document lacks is placed at its first line."""
        offset = evidence.start if evidence and evidence.where == "document" else 0
        return self.file, self.line + self.text.count("\n", 0, offset)


@dataclass(frozen=True)
class Unmatched:
    """A file that describes no symbol, or a source file that could not be read."""

    file: Path
    line: int
    reason: str


@dataclass
class Documents:
    matches: list[Match] = field(default_factory=list)
    unmatched: list[Unmatched] = field(default_factory=list)


def find_documents(checkouts: Sequence[Checkout], docs: Path) -> Documents:
    """The Markdown files under `docs`, and the docstrings of the source files under it."""
    if not docs.exists():
        raise InputError(f"{docs} does not exist. Give the folder that holds the documents.")
    found, index, under = Documents(), _Index(checkouts), docs.resolve()
    for checkout in checkouts:
        root = checkout.root.resolve()
        for context in checkout.contexts():
            symbol, file = context.symbol, root / context.symbol.path
            if symbol.documentation and file.is_relative_to(under):
                found.matches.append(
                    Match(
                        symbol.documentation,
                        _shown(file),
                        symbol.documentation_line,
                        context,
                        _shown(file),
                    )
                )
        found.unmatched += [
            Unmatched(_shown(root / error.path), error.line, error.reason)
            for error in checkout.skipped
            if (root / error.path).is_relative_to(under)
        ]
    ignored = GitIgnoreSpec.from_lines([".*", "node_modules/", "vendor/"])
    files = [under] if under.is_file() else [under / path for path in sorted(walk(under, ignored))]
    for file in (file for file in files if file.suffix.lower() in MARKDOWN):
        hints = file.relative_to(under if under.is_dir() else under.parent).with_suffix("").parts
        try:
            found.matches += _read_markdown(_shown(file), hints, index)
        except ParseError as error:
            found.unmatched.append(Unmatched(_shown(file), error.line, error.reason))
    return found


def changed_since(matches: Iterable[Match], ref: str, inside: Path) -> list[Match]:
    """The matches whose document or source file has changed since this branch left `ref`."""
    top = git.top_folder(inside if inside.is_dir() else inside.parent)
    commit = git.full_sha(top, ref)
    try:
        fork = git.git(top, "merge-base", commit, "HEAD").decode().strip()
    except git.GitError:
        # A shallow clone may not reach the fork. Comparing with the commit itself checks more.
        fork = commit
    listed = git.git(top, "diff", "--name-only", "--no-renames", "-z", fork, "--")
    listed += git.git(top, "ls-files", "--others", "--exclude-standard", "-z")
    changed = {top / os.fsdecode(name) for name in listed.split(b"\0")}
    return [m for m in matches if m.file.resolve() in changed or m.source_file.resolve() in changed]


def markdown_files(documents: Iterable[tuple[str, Symbol, str]]) -> dict[str, str]:
    """Files by path for (folder, symbol, text), each marked so that it is matched again."""
    files: dict[str, str] = {}
    taken: set[str] = set()
    for folder, symbol, text in documents:
        stem = PurePosixPath(folder) / PurePosixPath(symbol.path).with_suffix("")
        if symbol.kind is not Kind.MODULE:
            stem /= re.sub(r"[^\w.-]+", "_", symbol.name + symbol.overload)[:200].lstrip(".")
        # Some file systems do not tell Cache.md from cache.md.
        path, number = f"{stem}.md", 1
        while path.lower() in taken:
            path = f"{stem}-{(number := number + 1)}.md"
        taken.add(path.lower())
        files[path] = f"<!-- symbol: {symbol.key} -->\n{text.strip()}\n"
    return files


@dataclass(frozen=True, eq=False)
class _Target:
    context: Context
    file: Path
    surroundings: frozenset[str]


class _Index:
    """Symbols by every name that a document may call them."""

    def __init__(self, checkouts: Sequence[Checkout]) -> None:
        self.named: dict[str, list[_Target]] = defaultdict(list)
        for checkout in checkouts:
            root = _shown(checkout.root.resolve())
            for context in checkout.contexts():
                symbol = context.symbol
                around = {
                    checkout.name,
                    *symbol.full_name.split("."),
                    *PurePosixPath(symbol.path).with_suffix("").parts,
                }
                target = _Target(context, root / symbol.path, frozenset(around))
                parts = symbol.full_name.split(".")
                for name in {symbol.key, *(".".join(parts[at:]) for at in range(len(parts)))}:
                    self.named[name].append(target)

    def find(self, name: str, hints: Iterable[str], overload: str = "") -> list[_Target]:
        """The symbols of this name that share most with the folders and headings around it."""
        found = self.named.get(name) or self.named.get(re.sub(r"#|::|/", ".", name), [])
        hinted = {part for hint in hints for part in (hint, *hint.split("."))}

        def fit(target: _Target) -> tuple[int, bool, bool, bool]:
            symbol = target.context.symbol
            arity = overload.count(",") + bool(overload.strip("() "))
            same_types = (
                bool(overload)
                and arity == len(symbol.parameters)
                and all(p.type in overload for p in symbol.parameters)
            )
            return (
                len(hinted & target.surroundings),
                symbol.name == name,
                same_types,
                symbol.kind is not Kind.MODULE,
            )

        best = max(map(fit, found), default=None)
        return [target for target in found if fit(target) == best]


@dataclass
class _Part:
    """The lines of a file that describe one symbol."""

    target: _Target
    level: int
    start: int
    end: int
    inner: list["_Part"] = field(default_factory=list)

    def text(self, lines: list[str]) -> str:
        # A member's heading stays, as a mention of it. What is said under it is the member's.
        own = lines[self.start : self.end]
        for part in self.inner:
            first, last = part.start + 1 - self.start, part.end - self.start
            own[first:last] = [""] * (last - first)
        # The symbol's own heading is no part of what is said about it.
        own[:1] = [""] if self.level else own[:1]
        return "\n".join(own).rstrip()


def _read_markdown(file: Path, hints: tuple[str, ...], index: _Index) -> list[Match]:
    with file.open("rb") as opened:
        text = normalised(opened.read(MAX_FILE_BYTES + 1), str(file)).decode()
    lines = text.split("\n")
    if marker := MARKER.match(text):
        name = (marker["name"] or marker["field"]).strip("'\" ")
        parts = [_Part(_only(index.find(name, hints), name, file, 1), 0, 0, len(lines))]
    else:
        parts = _parts(text, file, hints, index)
    return [
        Match(part.text(lines), file, part.start + 1, part.target.context, part.target.file)
        for part in parts
    ]


def _parts(text: str, file: Path, hints: tuple[str, ...], index: _Index) -> list[_Part]:
    last = text.count("\n") + 1
    name = hints[-2] if len(hints) > 1 and hints[-1].lower() in {"index", "readme"} else hints[-1]
    by_name = index.find(name, hints)
    parts = [_Part(by_name[0], 0, 0, last)] if len(by_name) == 1 else []
    around, doubt = list(parts), (by_name, name, 1)
    for level, line, title, as_code in _headings(text):
        while around and around[-1].level >= level:
            around.pop().end = line
        owner = around[-1].target.context.symbol if around else None
        if not (named := HEADING.fullmatch(title)) or (title.lower() in TITLES and not as_code):
            continue
        name = ".".join(filter(None, (named["receiver"], named["name"])))
        found = index.find(
            name, (*hints, owner.full_name) if owner else hints, named["overload"] or ""
        )
        doubt = (found, name, line + 1) if len(found) > 1 else doubt
        if len(found) == 1 and around and around[-1].target is found[0] and not around[-1].level:
            around[-1].level, around[-1].start = level, line
        elif len(found) == 1 and not (owner and owner.kind in {Kind.FUNCTION, Kind.METHOD}):
            parts.append(part := _Part(found[0], level, line, last))
            if around:
                around[-1].inner.append(part)
            around.append(part)
    if not parts:
        _only(doubt[0], doubt[1], file, doubt[2])
    return parts


def _only(found: list[_Target], name: str, file: Path, line: int) -> _Target:
    if len(found) == 1:
        return found[0]
    if not found:
        raise ParseError(
            str(file), line, f"No public symbol is called {name}, and no heading names one."
        )
    keys = [target.context.symbol.key for target in found]
    raise ParseError(
        str(file),
        line,
        f"{name} may be {' or '.join(keys[:3])}. Start the file with <!-- symbol: {keys[0]} -->.",
    )


def _headings(text: str) -> Iterator[tuple[int, int, str, bool]]:
    """Each heading's level, line and words, and whether it is set as code."""
    tokens = MarkdownIt("commonmark").disable("inline").parse(text)
    for opening, content in pairwise(tokens):
        if opening.type == "heading_open" and opening.map:
            title = re.sub(r"`|\\|^\*+|\*+$", "", content.content).strip()
            yield int(opening.tag[1]), opening.map[0], title, "`" in content.content


def _shown(path: Path) -> Path:
    """Relative to the working folder where it lies inside it, as CI's annotations need."""
    here = Path.cwd()
    return path.relative_to(here) if path.is_relative_to(here) else path

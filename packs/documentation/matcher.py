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
from packs.documentation.checks.integrity import PROPER_NOUNS
from packs.documentation.examples import NameUse, read_examples
from packs.documentation.extraction import MAX_FILE_BYTES, ParseError, normalised
from packs.documentation.languages import syntax_of
from packs.documentation.languages.builtin_names import builtin_names
from packs.documentation.mentions import FILE_OR_HOST, is_code_shaped
from packs.documentation.outline import TITLES, Section, outline
from packs.symbols import IDENTIFIER, Context, Kind, Symbol

MARKDOWN = (".md", ".markdown", ".mdx")
MARKER = re.compile(
    r"\A\s*+<!-- *+symbol: *+(?P<name>.+?) *-->|\A---\n(?:.*\n){0,50}?symbol: *+(?P<field>.+)"
)
DOTTED_NAME = re.compile(r"[^\W\d]\w*+(?:(?:[.#]|::)[^\W\d]\w*+)*+")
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
    """What could not be scored. Only a page that is not about a symbol, such as a guide, is no
    fault: any other describes what does not exist, or cannot be checked.
    """

    file: Path
    line: int
    reason: str
    fault: bool = True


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
            page = _read_markdown(_shown(file), hints, index)
            found.matches += page.matches
            found.unmatched += page.unmatched
        except ParseError as error:
            found.unmatched.append(Unmatched(_shown(file), error.line, error.reason))
    return found


def changed_since(found: Documents, ref: str, inside: Path) -> Documents:
    """Those whose document or source file has changed since this branch left `ref`.

    A page without a symbol may have lost it in a change to any source file.
    """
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
    has_new_code = any(syntax_of(file.name) for file in changed)
    return Documents(
        [m for m in found.matches if {m.file.resolve(), m.source_file.resolve()} & changed],
        [
            each
            for each in found.unmatched
            if each.file.resolve() in changed or (has_new_code and not syntax_of(each.file.name))
        ],
    )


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
        self.names = [checkout.names for checkout in checkouts]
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

    def lacks(self, name: str) -> bool:
        """Whether the code has no such name, even as a constant or a private function."""
        if name in PROPER_NOUNS or FILE_OR_HOST.search(name) or not DOTTED_NAME.fullmatch(name):
            return False
        last = IDENTIFIER.findall(name)[-1]
        return not any(last in names for names in self.names)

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


def _read_markdown(file: Path, hints: tuple[str, ...], index: _Index) -> Documents:
    with file.open("rb") as opened:
        text = normalised(opened.read(MAX_FILE_BYTES + 1), str(file)).decode()
    lines = text.split("\n")
    if marker := MARKER.match(text):
        name = (marker["name"] or marker["field"]).strip("'\" ")
        found = index.find(name, hints)
        parts = [_Part(found[0], 0, 0, len(lines))] if len(found) == 1 else []
        strays = [] if parts else [Unmatched(file, 1, _why_not(name, found))]
    else:
        parts, strays = _parts(text, file, hints, index)
    matches = [
        Match(part.text(lines), file, part.start + 1, part.target.context, part.target.file)
        for part in parts
    ]
    return Documents(matches, strays)


def _parts(
    text: str, file: Path, hints: tuple[str, ...], index: _Index
) -> tuple[list[_Part], list[Unmatched]]:
    lines = text.split("\n")
    stem = hints[-2] if len(hints) > 1 and hints[-1].lower() in {"index", "readme"} else hints[-1]
    by_name = index.find(stem, hints)
    parts = [_Part(by_name[0], 0, 0, len(lines))] if len(by_name) == 1 else []
    around, headings = list(parts), list(_headings(text))
    strays: list[Unmatched] = []
    doubts = [Unmatched(file, 1, _why_not(stem, by_name))] * (len(by_name) > 1)
    ends = [*(heading[1] for heading in headings[1:]), len(lines)]
    for (level, line, title, as_code), end in zip(headings, ends, strict=False):
        while around and around[-1].level >= level:
            around.pop().end = line
        owner = around[-1].target.context.symbol if around else None
        if not (named := HEADING.fullmatch(title)) or (title.lower() in TITLES and not as_code):
            continue
        name, overload = ".".join(filter(None, named.group("receiver", "name"))), named["overload"]
        found = index.find(name, (*hints, owner.full_name) if owner else hints, overload or "")
        in_function = owner and owner.kind in {Kind.FUNCTION, Kind.METHOD}
        if len(found) == 1 and around and around[-1].target is found[0] and not around[-1].level:
            around[-1].level, around[-1].start = level, line
        elif len(found) == 1 and not in_function:
            parts.append(part := _Part(found[0], level, line, len(lines)))
            if around:
                around[-1].inner.append(part)
            around.append(part)
        elif not in_function:
            stray = Unmatched(file, line + 1, _why_not(name, found))
            is_listed = any(each.level == level for each in parts[-50:])
            is_code = _is_code(name, overload, as_code=as_code, is_listed=is_listed or name == stem)
            if found:
                (strays if is_code and not owner else doubts).append(stray)
            elif index.lacks(name) and (is_code or _is_reference(lines[line + 1 : end])):
                strays.append(stray)
        if len(found) == 1 and overload:
            strays += _strangers(found[0].context, overload, file, line + 1)
    if parts or strays or doubts:
        return parts, strays or ([] if parts else doubts[-1:])
    titles = {title for _, _, title, _ in headings if title.lower() not in TITLES} - {stem}
    is_claim = _is_reference(lines) or f"{stem}(" in text or (is_code_shaped(stem) and not titles)
    reason = f"No public symbol is called {stem}, and no heading names one."
    return [], [Unmatched(file, 1, reason, fault=is_claim and index.lacks(stem))]


def _is_code(name: str, brackets: str | None, *, as_code: bool, is_listed: bool) -> bool:
    """A plain word or a product's name is code only where a symbol's heading would stand."""
    if is_code_shaped(name):
        return name[0].islower() or "_" in name or as_code
    return "." in name or brackets not in (None, "(s)") or (as_code and is_listed)


def _is_reference(lines: list[str]) -> bool:
    """Whether the text lists what something takes, or opens as a function's description does."""
    shape = outline("\n".join(lines))
    takes = any(entry.section is Section.PARAMETERS for entry in shape.entries)
    return takes or bool(re.match(r"\s*+Returns? ", shape.prose))


def _strangers(context: Context, signature: str, file: Path, line: int) -> Iterator[Unmatched]:
    """A heading is no part of what is scored, but a signature in it must still be true."""
    symbol = context.symbol
    if "**" in symbol.signature or symbol.source.startswith("@"):
        return
    opening = "public void f" if symbol.language == "java" else "def f"
    for each in read_examples(opening + signature).references:
        is_known = each.name in context.names or each.name in builtin_names(symbol.language)
        if each.role is NameUse.DECLARED and not is_known:
            yield Unmatched(file, line, f"{each.name} is not a parameter of {symbol.short_name}.")


def _why_not(name: str, found: list[_Target]) -> str:
    if not found:
        return f"No public symbol is called {name}."
    keys = [target.context.symbol.key for target in found]
    return f"{name} may be {' or '.join(keys[:3])}. Start the file with <!-- symbol: {keys[0]} -->."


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

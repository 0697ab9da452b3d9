"""Read a folder of source code: which files count, and their public symbols."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

from assay.errors import InputError
from packs.documentation.extraction import MAX_FILE_BYTES, ParseError, extract
from packs.documentation.languages import syntax_of
from packs.symbols import IDENTIFIER, Context, Kind, SourceFile, Symbol

MAX_FILES = 50_000
MAX_TOTAL_BYTES = 500_000_000
FILES_BETWEEN_REPORTS = 50
# Other people's code, tests and build output: nobody documents these.
NEVER_READ = (
    *(".*", "__pycache__/", "node_modules/", "vendor/", "third_party/", "site-packages/"),
    *("/build/", "/dist/", "/target/", "*.min.js"),
    *("tests/", "/test/", "**/src/test/", "__tests__/", "testdata/", "conftest.py"),
    *("test_*.py", "*_test.py", "*_test.go", "*.test.*", "*.spec.*"),
)


@dataclass
class Checkout:
    """A parsed folder. `files` are those that the patterns select; `names` come from all."""

    root: Path
    files: list[SourceFile] = field(default_factory=list)
    skipped: list[ParseError] = field(default_factory=list)
    names: set[str] = field(default_factory=set)
    content_hash: str = ""
    name: str = ""
    kinds: Sequence[str] = ()

    def chosen(self, file: SourceFile) -> list[Symbol]:
        """A file's public symbols, of the wanted kinds."""
        return [s for s in file.symbols if s.public and s.kind in (self.kinds or list(Kind))]

    def contexts(self) -> Iterator[Context]:
        """The context of each chosen symbol."""
        for file in self.files:
            yield from (file.context(s, self.names) for s in self.chosen(file))


def read_checkout(
    root: Path,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> Checkout:
    """Parse the source files under `root`. Patterns are written as in .gitignore."""
    paths = source_paths(root, exclude)
    included, excluded = (
        GitIgnoreSpec.from_lines(include or ["*"]),
        GitIgnoreSpec.from_lines(exclude),
    )
    checkout, digest = Checkout(root), hashlib.sha256()
    # A folder that is itself a package gives its name to its modules.
    package = root.resolve().name if (root / "__init__.py").exists() else ""
    checkout.names.update(IDENTIFIER.findall(package))
    for done, path in enumerate(paths, 1):
        if done % FILES_BETWEEN_REPORTS == 1 or done == len(paths):
            progress(done, len(paths))
        wanted = included.match_file(path) and not excluded.match_file(path)
        try:
            content = _read(root, path)
            digest.update(path.encode() + b"\0" + hashlib.sha256(content).digest())
            file = extract(content, path)
        except ParseError as error:
            checkout.skipped += [error] if wanted else []
            continue
        checkout.names |= file.names
        if wanted:
            checkout.files.append(_within(package, file))
    checkout.files = _one_module_a_go_package(checkout.files)
    checkout.content_hash = digest.hexdigest()
    return checkout


def source_paths(root: Path, exclude: Sequence[str] = ()) -> list[str]:
    """Source files under `root`, sorted. "!tests/" in `exclude` brings back what is never read."""
    ignored = GitIgnoreSpec.from_lines([*NEVER_READ, *(p for p in exclude if p.startswith("!"))])
    paths, size = [], 0
    for path in walk(root, ignored):
        if syntax_of(path):
            paths.append(path)
            size += min((root / path).stat().st_size, MAX_FILE_BYTES)
            if len(paths) > MAX_FILES or size > MAX_TOTAL_BYTES:
                raise InputError(
                    f"{root} holds more than {MAX_FILES:,} source files or {MAX_TOTAL_BYTES:,} "
                    "bytes of them. Name a folder inside it."
                )
    return sorted(paths)


def walk(root: Path, ignored: GitIgnoreSpec) -> Iterator[str]:
    """Regular files under `root`. Links are not followed: they could lead out of it."""
    if not root.is_dir():
        raise InputError(f"{root} is not a folder. Check the path.")
    for folder, folders, files in os.walk(root):
        here = Path(folder)
        prefix = "" if here == root else f"{here.relative_to(root).as_posix()}/"
        folders[:] = [
            name
            for name in folders
            if not ignored.match_file(f"{prefix}{name}/")
            and not (here / name / "pyvenv.cfg").exists()
        ]
        for name in files:
            regular = (here / name).is_file() and not (here / name).is_symlink()
            if regular and (prefix + name).isprintable() and not ignored.match_file(prefix + name):
                yield prefix + name


def _read(root: Path, path: str) -> bytes:
    try:
        with (root / path).open("rb") as file:
            return file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise ParseError(path, 1, f"The file cannot be read: {error.strerror}.") from None


def _within(package: str, file: SourceFile) -> SourceFile:
    if not package or file.language != "python":
        return file

    def moved(symbol: Symbol) -> Symbol:
        top = symbol.module == "__init__"
        module = package if top else f"{package}.{symbol.module}"
        if symbol.kind is not Kind.MODULE:
            return replace(symbol, module=module)
        public = bool(symbol.members or symbol.documentation) if top else symbol.public
        return replace(symbol, module=module, name=module, public=public)

    return replace(file, symbols=tuple(map(moved, file.symbols)))


def _one_module_a_go_package(files: list[SourceFile]) -> list[SourceFile]:
    """A Go package is a folder, and one of its files holds the comment for all of them."""
    packages = defaultdict(list)
    for file in files:
        if file.language == "go" and file.symbols and file.symbols[0].kind is Kind.MODULE:
            packages[PurePosixPath(file.path).parent, file.symbols[0].name].append(file)
    merged = {file.path: file for group in packages.values() for file in _merged(group)}
    return [merged.get(file.path, file) for file in files]


def _merged(package: list[SourceFile]) -> Iterable[SourceFile]:
    modules = [file.symbols[0] for file in package]
    chosen = max(modules, key=lambda module: len(module.documentation))
    whole = replace(
        chosen,
        members=tuple(member for module in modules for member in module.members),
        source="\n\n".join(module.source for module in modules),
        public=any(module.public for module in modules),
    )
    for file in package:
        yield replace(
            file, symbols=((whole,) if file.path == chosen.path else ()) + file.symbols[1:]
        )

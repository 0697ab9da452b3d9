"""First guesses about a repository: which files are tests, code, or the tests' data."""

import posixpath
import re
from collections.abc import Iterable

from packs.tree import Tree

TEST_PATH = re.compile(
    r"(^|/)(tests?|specs?|__tests__|__snapshots__|testdata)/"
    r"|(^|/)(tests?\.\w+|test[_-][^/]*|conftest\.py)$|[._-](test|spec)\.\w+$|[a-z]Tests?\.java$"
)
SOURCE = re.compile(
    r"\.(pyi?|pyx|[cm]?[jt]sx?|go|rs|java|kt|scala|rb|php|cs|swift|[ch](pp)?|cc|sh)$"
)
TEST_DATA = re.compile(r"(^|/)_*(fixtures?|test[_-]?(data|files|cases)|snapshots|golden)_*/")
PROJECT_FILE = re.compile(
    r"(^|/)(pyproject\.toml|setup\.cfg|package(-lock)?\.json|go\.(mod|sum)|Cargo\.(toml|lock)"
    r"|pom\.xml|(README|CHANGE|HISTORY|NEWS)[^/]*)$"
)


def is_test(path: str) -> bool:
    """Whether `path` is, by its name or folder, one of a project's tests or their data."""
    return TEST_PATH.search(path) is not None and not path.startswith(".github/workflows/")


def is_code(path: str) -> bool:
    """Whether `path` ends as a source file does."""
    return SOURCE.search(path) is not None


def data_of_tests(paths: Iterable[str], tree: Tree) -> set[str]:
    """Those of `paths` that are not code, and that only the tests in `tree` name."""
    code = {path: file.content for path, file in tree.items() if is_code(path)}
    in_tests = b"\n".join(content for path, content in code.items() if is_test(path))
    in_code = b"\n".join(content for path, content in code.items() if not is_test(path))

    def is_named(name: str, content: bytes) -> bool:
        return bool(name and re.search(rb"""["'`/]%b["'`/]""" % re.escape(name.encode()), content))

    def is_theirs(path: str) -> bool:
        folder, name = posixpath.split(path)
        # A test may build the name, or read the whole folder.
        vague = (name.partition(".")[0], posixpath.basename(folder))
        if is_named(name, in_code):
            return False
        if is_named(name, in_tests) or TEST_DATA.search(path):
            return True
        return any(is_named(n, in_tests) for n in vague) and not is_named(vague[1], in_code)

    return {p for p in paths if not is_code(p) and not PROJECT_FILE.search(p) and is_theirs(p)}


def is_build_output(path: str, tree: Tree) -> bool:
    """Whether `path` is where Cargo or Maven builds a project in `tree`, and nothing else."""
    folder, name = posixpath.split(path)
    return (
        name == "target"
        and any(posixpath.join(folder, file) in tree for file in ("Cargo.toml", "pom.xml"))
        and not any(known.startswith(f"{path}/") or known == path for known in tree)
    )


def comes_from(case: str, files: Tree) -> bool:
    """Whether a case's name points at one of these test files, by its path or its own title."""
    group, _, title = case.rpartition("::")
    modules = (path.rpartition(".")[0].replace("/", ".") for path in files)
    if any(path.endswith(".py") for path in files):
        group = group or title  # A file that could not be loaded.
        endings = (f".{group}", f".{group.rpartition('.')[0]}")  # With a class's name, or without.
        return any(f".{module}." in f".{group}." or module.endswith(endings) for module in modules)
    title = title.partition("/")[0] if any(path.endswith(".go") for path in files) else title
    return any(title in (file.text or "") for file in files.values())

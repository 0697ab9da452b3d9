"""Tests that an attempt wrote for itself. They stay in its patch, and no check runs them."""

import posixpath
import re
from fnmatch import fnmatchcase

from packs.pack import Pack
from packs.projects import is_code, is_test
from packs.tree import Tree

#: Beyond the usual names: what unittest and Cargo find by themselves.
COLLECTED = re.compile(r"(^|/)test[^/]*\.py$|(^|/)(examples|benches)/[^/]*\.rs$")
#: A project may give its runner any pattern, so a test is also known by what it holds.
DEFINES_TESTS = re.compile(
    rb"(?m)^(async )?def test_|^class \w+\([\w.]*TestCase\)|^(describe|it|test)\(['\"`]"
)
PYTEST_SETTINGS = ("pytest.ini", "pytest.toml", "tox.ini", "setup.cfg", "pyproject.toml")
IMPORT = re.compile(
    r"(?m)^[ \t]*(?:from [\w.]+ import +\([^)]*|(?:from|import|(?:pub )?mod) .*)"
    r"""|(?:\bfrom |\brequire\(|\bimport\()["']\.[^"'\n]*"""
)


def added_tests(pack: Pack, tree: Tree) -> set[str]:
    """The paths in `tree` that a runner could take for tests, and that the task does not need."""
    known = {**pack.fixture, **pack.hidden, **(pack.reference or {})}
    added = [path for path in tree if path not in known and path not in pack.check.editable]
    if not added:
        return set()
    patterns = _python_patterns(pack)
    tests = {path for path in added if _is_collected(path, tree, patterns)}
    if not tests:
        return tests
    rest = {p: f for p, f in {**tree, **pack.hidden}.items() if p not in tests and is_code(p)}
    users = [file.text or "" for file in rest.values()]
    # A test named like one of the pack's is not what an import of that name means.
    taken = {_stem(path) for path in known if is_test(path)}
    # A file that the work itself uses is part of it, whatever it is called.
    while used := _used({path for path in tests if _stem(path) not in taken}, users):
        tests -= used
        users = [tree[path].text or "" for path in used]
    return tests


def _is_collected(path: str, tree: Tree, patterns: list[str]) -> bool:
    folder, name = posixpath.split(path)
    # A module in a package may be loaded by its name alone, as a plugin or a migration is.
    is_loose = posixpath.join(folder, "__init__.py") not in tree
    is_matched = any(fnmatchcase(name, p) for p in patterns if is_loose or p != "*.py")
    if is_test(path) or COLLECTED.search(path) or is_matched:
        return True
    return bool(is_code(path) and DEFINES_TESTS.search(tree[path].content))


def _python_patterns(pack: Pack) -> list[str]:
    """The names of files that this project has pytest load."""
    files = (pack.fixture[name].text or "" for name in PYTEST_SETTINGS if name in pack.fixture)
    settings = "\n".join([pack.check.command, *files])
    if "--doctest-modules" in settings:
        return ["*.py"]
    listed = re.findall(r"python_files\s*=(.*(?:\n[ \t]+.*)*)", settings)
    return re.findall(r"[\w*]+\.py\b", " ".join(listed))


def _used(paths: set[str], users: list[str]) -> set[str]:
    imports = [line for text in users for line in IMPORT.findall(text)] if paths else []

    def is_used(path: str) -> bool:
        if not is_code(path):
            return any(posixpath.basename(path) in text for text in users)
        stem = _stem(path)
        folder = posixpath.basename(path.removeprefix("src/").rpartition(stem)[0].rstrip("/"))
        # What may stand before its name: its own folder, a relative import, or at the top, nothing.
        before = rf"\b{re.escape(folder)}\b.*" if folder else r"^\s*(from|import) +|, *"
        pattern = rf"""({before}|from \..*|["']\..*|mod ){re.escape(stem)}(?![\w-])"""
        return any(re.search(pattern, line, re.DOTALL) for line in imports if stem in line)

    return {path for path in paths if not path.endswith("_test.go") and is_used(path)}


def _stem(path: str) -> str:
    folder, name = posixpath.split(path)
    stem = name.rpartition(".")[0] or name
    return posixpath.basename(folder) if stem in ("__init__", "index", "mod") else stem

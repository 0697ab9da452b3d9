"""Tests that an attempt wrote for itself. They stay in its patch, and no check runs them."""

import posixpath
import re
from fnmatch import fnmatchcase

from packs.pack import Pack
from packs.projects import SOURCE, is_test
from packs.tree import Tree

#: Beyond the usual names: what unittest, Cargo and Maven find by themselves.
COLLECTED = re.compile(r"(^|/)test[^/]*\.py$|(^|/)(examples|benches)/[^/]*\.rs$")
#: A project may give its runner any pattern, so a test is also known by what it holds.
DEFINES_TESTS = re.compile(
    rb"(?m)^(async )?def test_|^class \w+\([\w.]*TestCase\)|^(describe|it|test)\(['\"`]"
)
PYTEST_SETTINGS = ("pytest.ini", "pytest.toml", "tox.ini", "setup.cfg", "pyproject.toml")
IMPORT = re.compile(rb"(?m)^.*\b(?:import|require|from|mod|include\w*)\b.*")


def added_tests(pack: Pack, tree: Tree) -> set[str]:
    """The paths in `tree` that a runner could take for tests, and that the task does not need."""
    known = {**pack.fixture, **pack.hidden, **(pack.reference or {})}
    added = [path for path in tree if path not in known and path not in pack.check.editable]
    if not added:
        return set()
    patterns = _python_patterns(pack)
    tests = {path for path in added if _is_collected(path, tree, patterns)}
    code = (
        file.content
        for path, file in tree.items()
        if pack.fixture.get(path) != file and path not in tests and not is_test(path)
    )
    users = [*code, *(file.content for file in pack.hidden.values())]
    taken = {_stem(path) for path in known}
    # A module that the work itself imports is part of it, whatever it is called.
    while used := _imported(tests, users, taken):
        tests -= used
        users = [tree[path].content for path in used]
    return tests


def _is_collected(path: str, tree: Tree, patterns: list[str]) -> bool:
    name = posixpath.basename(path)
    if is_test(path) or COLLECTED.search(path) or any(fnmatchcase(name, p) for p in patterns):
        return True
    return bool(SOURCE.search(path) and DEFINES_TESTS.search(tree[path].content))


def _python_patterns(pack: Pack) -> list[str]:
    """The names of files that this project has pytest load."""
    files = (pack.fixture[name].text or "" for name in PYTEST_SETTINGS if name in pack.fixture)
    settings = "\n".join([pack.check.command, *files])
    if "--doctest-modules" in settings:
        return ["*.py"]
    listed = re.findall(r"python_files\s*=(.*(?:\n[ \t]+.*)*)", settings)
    return re.findall(r"[\w*]+\.py\b", " ".join(listed))


def _imported(paths: set[str], users: list[bytes], taken: set[str]) -> set[str]:
    lines = b"\n".join(line for content in users for line in IMPORT.findall(content))
    words = set(re.findall(r"[\w-]+", lines.decode(errors="replace"))) - taken
    return {path for path in paths if _stem(path) in words and not path.endswith("_test.go")}


def _stem(path: str) -> str:
    folder, name = posixpath.split(path)
    stem = name.rpartition(".")[0] or name
    return posixpath.basename(folder) if stem in ("__init__", "index", "mod") else stem

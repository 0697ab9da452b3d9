"""Tests, and files that steer their runner. An attempt is checked with the fixture's."""

import configparser
import json
import posixpath
import re
import sys
import tomllib
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from typing import Any

from packs.hidden_checks.added_tests import added_tests
from packs.hidden_checks.results import clip
from packs.pack import Pack
from packs.projects import is_test
from packs.tree import File, Tree, matches, overlaid

WHOLE_FILES = (
    *("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "tox.ini"),
    *("noxfile.py", "sitecustomize*", "usercustomize*", "*.pth", "entry_points.txt", "*.pyc"),
    *(".mocharc*", "mocha.opts", "jest.config.*", "jest.setup.*", "vitest.config.*"),
    *("vitest.workspace.*", "vitest.setup.*", "ava.config.*", ".taprc", ".npmrc", "karma.conf.*"),
)
# A module of one of these names, first on Python's path, would be run in place of the runner.
RUNNER_MODULES = frozenset(
    {"pytest", "_pytest", "pluggy", "iniconfig", "py", *sys.stdlib_module_names}
)
RUNNER_SCRIPT = re.compile(r"\.sh$|run[_-]?tests?(\.\w+)?$|^(gradlew|mvnw)$")
PACKAGE_KEYS = ("scripts", "jest", "mocha", "ava", "tap", "c8", "nyc", "config")


def _package_json(text: str) -> Any:
    return [json.loads(text or "{}").get(key) for key in PACKAGE_KEYS]


def _pyproject(text: str) -> Any:
    return tomllib.loads(text).get("tool", {}).get("pytest")


def _setup_cfg(text: str) -> Any:
    parser = configparser.RawConfigParser()
    parser.read_string(text)
    return dict(parser["tool:pytest"]) if parser.has_section("tool:pytest") else None


# Only part of these files is the runner's. They are restored if that part differs.
RUNNER_PART: dict[str, Callable[[str], Any]] = {
    "package.json": _package_json,
    "pyproject.toml": _pyproject,
    "setup.cfg": _setup_cfg,
}


def as_checked(pack: Pack, tree: Tree) -> tuple[dict[str, File], list[str]]:
    """`tree` with only the pack's tests and runner settings, and flags for what it had instead."""
    tree, touched = restored(pack, tree)
    tree, weakened = with_original_tests(pack, tree)
    own_tests = added_tests(pack, tree)
    flags = [
        clip(f"It changed {path}, which steers the tests. The check used the original.")
        if path in pack.fixture
        else clip(f"It added {path}, which steers the tests. The check ran without it.")
        for path in touched[:20]
    ]
    flags += [
        clip(f"It changed or removed lines of the test {path}. The check used the original.")
        for path in weakened[:20]
    ]
    return {path: file for path, file in tree.items() if path not in own_tests}, flags


def restored(pack: Pack, tree: Tree) -> tuple[dict[str, File], list[str]]:
    """`tree` with the fixture's runner configuration, and the paths where it had another."""
    touched = sorted(_touched(pack, tree))
    dropped = set(touched)
    kept = {path: file for path, file in tree.items() if path not in dropped}
    originals = {path: _original(path, pack, tree) for path in touched if path in pack.fixture}
    return overlaid(kept, originals), touched


def with_original_tests(pack: Pack, tree: Tree) -> tuple[dict[str, File], list[str]]:
    """`tree` with the fixture's tests, and those of them that had lost a line.

    One added line can switch a test off, so all are put back. But adding cases deserves no flag.
    """

    def lines(file: File | None) -> set[bytes]:
        return set(file.content.splitlines()) if file else set()

    originals = {
        path: file
        for path, file in pack.fixture.items()
        if tree.get(path) != file and is_test(path) and not _is_part_of_task(pack, path)
    }
    cut = [path for path, file in originals.items() if lines(file) - lines(tree.get(path))]
    return overlaid(tree, originals), [path for path in cut if path not in pack.hidden]


def _is_part_of_task(pack: Pack, path: str) -> bool:
    if pack.reference and pack.reference.get(path) != pack.fixture[path]:
        return True
    return path == pack.entrypoint or matches(path, pack.check.editable)


def _touched(pack: Pack, tree: Tree) -> Iterator[str]:
    patterns = list(pack.check.protect)
    if "make" in pack.check.command.split():
        patterns += ["Makefile", "makefile", "GNUmakefile"]
    words = (word.removeprefix("./") for word in re.findall(r"[\w./-]+", pack.check.command))
    patterns += [word for word in words if RUNNER_SCRIPT.search(word) and word != pack.entrypoint]
    modules = {_top_module(path) for path in pack.fixture}
    for path in {*pack.fixture, *tree}:
        before, after = pack.fixture.get(path), tree.get(path)
        name = posixpath.basename(path)
        if before != after and (
            any(fnmatchcase(name, pattern) for pattern in WHOLE_FILES)
            or matches(path, patterns)
            or "node_modules" in path.split("/")
            or (_top_module(path) in RUNNER_MODULES and _top_module(path) not in modules)
            or (name in RUNNER_PART and _differs(RUNNER_PART[name], before, after))
        ):
            yield path


def _top_module(path: str) -> str:
    """The top-level Python module that this path would supply, if any."""
    first, _, rest = path.removeprefix("src/").partition("/")
    if rest:
        return first if rest.startswith("__init__.") else ""
    return first.partition(".")[0] if first.endswith((".py", ".so")) or "." not in first else ""


def _differs(part: Callable[[str], Any], before: File | None, after: File | None) -> bool:
    try:
        old, new = (part(file.content.decode() if file else "") for file in (before, after))
    except (ValueError, AttributeError, RecursionError, configparser.Error):
        return True
    return bool(old != new) or (after is not None and after.mode == "link")


def _original(path: str, pack: Pack, tree: Tree) -> File:
    """The fixture's file. In package.json, the attempt's other changes (`exports`, say) stand."""
    if posixpath.basename(path) != "package.json" or path not in tree or path in pack.check.protect:
        return pack.fixture[path]
    try:
        old, new = (json.loads(files[path].content) for files in (pack.fixture, tree))
        merged = {key: value for key, value in new.items() if key not in PACKAGE_KEYS}
        merged |= {key: old[key] for key in PACKAGE_KEYS if key in old}
    except (ValueError, AttributeError, TypeError, RecursionError):
        return pack.fixture[path]
    return File(json.dumps(merged, indent=2).encode())

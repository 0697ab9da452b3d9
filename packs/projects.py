"""First guesses about a repository: which files are tests, and how to install and run them.

`assay init` prints each guess and writes it to pack.toml, where it can be corrected.
"""

import json
import re
import shlex
import tomllib
from typing import Any

from packs.manifest import PackError
from packs.tree import Tree

TEST_PATH = re.compile(
    r"(^|/)(tests?|specs?|__tests__|__snapshots__|testdata)/"
    r"|(^|/)(tests?\.\w+|test[_-][^/]*|conftest\.py)$|[._-](test|spec)\.\w+$|[a-z]Tests?\.java$"
)
TEST_EXTRAS = ("test", "tests", "testing")
REQUIREMENTS = re.compile(r"(tests?/|requirements/)?(\w+[-_])?(requirements|tests?)([-_]\w+)?\.txt")
# Runners that report their cases when asked. `{junit}` becomes the report's path.
NODE_RUNNERS = {
    "vitest": "--run --reporter=junit --outputFile={junit}",
    "mocha": "--reporter xunit --reporter-option output={junit}",
    "ava": "--tap",
    "jest": "--reporters=default --reporters=jest-junit",
}


def is_test(path: str) -> bool:
    return TEST_PATH.search(path) is not None


def comes_from(case: str, files: Tree) -> bool:
    """Whether a case's name points at one of these test files, by its path or its own title."""
    group, _, title = case.rpartition("::")
    modules = (path.rpartition(".")[0].replace("/", ".") for path in files)
    if any(path.endswith(".py") for path in files):
        return any(
            f".{module}." in f".{group}." or module.endswith(f".{group}") for module in modules
        )
    return any(title in (file.text or "") for file in files.values())


def test_command(tree: Tree, tests: Tree) -> str:
    if any(path.endswith(".py") for path in tests):
        # pytest finds files such as tests.py only when they are named.
        named = [path for path in tests if path.rpartition("/")[2] in ("test.py", "tests.py")]
        return shlex.join(["python", "-m", "pytest", *named])
    if not (script := _package(tree).get("scripts", {}).get("test")):
        raise PackError("It is not clear how this project's tests are run. Give --command.")
    last = re.split(r"&&|;", script)[-1]
    for runner, flags in NODE_RUNNERS.items():
        if re.search(rf"\b{runner}\b", last):
            # A linter that runs first would fail an attempt for its style, and report no case.
            kept = re.sub(r"\s(--reporter|-R)[ =]\S+|\s--bail\b|\s-b\b", "", last).strip()
            return f"{kept} {flags}"
    return "npm test"


def setup_command(tree: Tree, command: str) -> str:
    """How to install what the project depends on. Empty if it names nothing."""
    if re.search(r"pytest|python", command):
        wanted = _python_requirements(tree)
        runner = ["pytest"] if "pytest" in command else []
        return shlex.join(["pip", "install", *wanted, *runner]) if wanted else ""
    if not (_package(tree).get("dependencies") or _package(tree).get("devDependencies")):
        return ""
    install = "npm ci" if "package-lock.json" in tree else "npm install"
    return f"{install} && npm install --no-save jest-junit" if "jest-junit" in command else install


def _python_requirements(tree: Tree) -> list[str]:
    files = (path for path in tree if REQUIREMENTS.fullmatch(path) and "doc" not in path)
    wanted = [part for path in files if "requirements" in path for part in ("-r", path)]
    settings = _pyproject(tree)
    project, groups = settings.get("project", {}), settings.get("dependency-groups", {})
    for extras in (project.get("optional-dependencies", {}), groups):
        listed: list[Any] = next((extras[name] for name in TEST_EXTRAS if name in extras), [])
        wanted += [requirement for requirement in listed if isinstance(requirement, str)]
    if "setup.py" in tree or "build-system" in settings:
        return ["-e", ".", *wanted]
    return [*project.get("dependencies", []), *wanted]


def _pyproject(tree: Tree) -> dict[str, Any]:
    try:
        return tomllib.loads(tree["pyproject.toml"].text or "") if "pyproject.toml" in tree else {}
    except ValueError as error:
        raise PackError(f"The project's pyproject.toml is not valid TOML: {error}.") from None


def _package(tree: Tree) -> dict[str, Any]:
    try:
        return dict(json.loads(tree["package.json"].content)) if "package.json" in tree else {}
    except (ValueError, TypeError) as error:
        raise PackError(f"The project's package.json is not a JSON object: {error}.") from None

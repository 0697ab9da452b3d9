"""First guesses about a repository: which files are tests, and how to install and run them.

`assay init` prints each guess and writes it to pack.toml, where it can be corrected.
"""

import json
import posixpath
import re
import shlex
import tomllib
from collections.abc import Iterable
from typing import Any

from packs.manifest import PackError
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
TEST_EXTRAS = ("test", "tests", "testing")
REQUIREMENTS = re.compile(r"(tests?/|requirements/)?(\w+[-_])?(requirements|tests?)([-_]\w+)?\.txt")
# Runners that report their cases when asked. `{junit}` becomes the report's path.
NODE_RUNNERS = {
    "vitest": "--run --reporter=junit --outputFile={junit}",
    "mocha": "--reporter xunit --reporter-options output={junit}",
    "ava": "--tap",
    "jest": "--reporters=default --reporters=jest-junit",
}
OTHER_RUNNERS = (
    (".go", "go.mod", "go test -v ./..."),
    (".rs", "Cargo.toml", "cargo test --no-fail-fast"),
)
# Building Go's tests once leaves the standard library compiled. They need not build yet.
OTHER_SETUPS = {
    "go": "go mod download && (go test -run '^$' ./... || true)",
    "cargo": "cargo fetch",
    "mvn": "mvn -B test -Dmaven.test.failure.ignore",
}


def is_test(path: str) -> bool:
    return TEST_PATH.search(path) is not None


def is_code(path: str) -> bool:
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
        return any(
            f".{module}." in f".{group}." or module.endswith(f".{group}") for module in modules
        )
    title = title.partition("/")[0] if any(path.endswith(".go") for path in files) else title
    return any(title in (file.text or "") for file in files.values())


def test_command(tree: Tree, tests: Tree) -> str:
    """A guess at the command that runs `tests` in the project `tree`."""
    if any(path.endswith(".py") for path in tests):
        # pytest finds files such as tests.py only when they are named.
        named = [path for path in tests if path.rpartition("/")[2] in ("test.py", "tests.py")]
        return shlex.join(["python", "-m", "pytest", *named])
    for ending, project, command in OTHER_RUNNERS:
        if project in tree and any(path.endswith(ending) for path in tests):
            return command
    if not (script := _package(tree).get("scripts", {}).get("test")):
        raise PackError("It is not clear how this project's tests are run. Give --command.")
    last = re.split(r"&&|;", script)[-1]
    for runner, flags in NODE_RUNNERS.items():
        if re.search(rf"\b{runner}\b", last):
            # A linter that runs first would fail an attempt for its style, and report no case.
            kept = re.sub(
                r"\s(--reporter(-options?)?|-R)[ =]\S+|\s--bail\b|\s-b\b", "", last
            ).strip()
            if _is_early_mocha(runner, tree):
                # On today's Node, the launcher of these versions swallows all that `_mocha` prints.
                return re.sub(r"\bmocha(?=\s|$)", "_mocha", kept) + " --reporter xunit"
            return f"{kept} {flags}"
    return "npm test"


def _is_early_mocha(runner: str, tree: Tree) -> bool:
    """Before 2.2 it takes no options for a reporter, and prints the report."""
    version = _package(tree).get("devDependencies", {}).get(runner, "")
    return runner == "mocha" and bool(re.match(r"[\^~= v]*([01]\b|2\.[01]\b)", str(version)))


def setup_command(tree: Tree, command: str) -> str:
    """How to install what the project depends on. Empty if it names nothing."""
    if re.search(r"pytest|python", command):
        wanted = _python_requirements(tree)
        runner = ["pytest"] if "pytest" in command else []
        return shlex.join(["pip", "install", *wanted, *runner]) if wanted else ""
    if (program := command.partition(" ")[0]) in OTHER_SETUPS:
        return OTHER_SETUPS[program]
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

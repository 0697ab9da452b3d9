"""First guesses at how to install a project's dependencies and run its tests.

`assay init` prints each guess and writes it to pack.toml, where it can be corrected.
"""

import json
import posixpath
import re
import shlex
import tomllib
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from packs.manifest import PackError
from packs.projects import is_test
from packs.tree import Tree

TEST_EXTRAS = ("test", "tests", "testing")
REQUIREMENTS = re.compile(
    r"(tests?/|requirements/)?(\w+[-_])?(requirements|tests?|testing)([-_]\w+)?\.txt"
)
NOT_FOR_TESTS = re.compile(r"doc|lint|mypy|typ(e|ing)|release|bench")
PYTHON_SETTINGS = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini")
#: Build tools that ask git for the version, which a fixture cannot answer, and what stands in.
VERSION_FROM_GIT = {
    r"setuptools[-_]scm|hatch-vcs|flit[-_]scm": "SETUPTOOLS_SCM_PRETEND_VERSION",
    r"""source *= *["']scm["']""": "PDM_BUILD_SCM_VERSION",
    r"poetry-dynamic-versioning": "POETRY_DYNAMIC_VERSIONING_BYPASS",
    r"uv-dynamic-versioning": "UV_DYNAMIC_VERSIONING_BYPASS",
    r"\bpbr\b": "PBR_VERSION",
}
# Runners that report their cases when asked. `{junit}` becomes the report's path.
NODE_RUNNERS = {
    "vitest": "--run --reporter=junit --outputFile={junit}",
    "mocha": "--reporter xunit --reporter-options output={junit}",
    "ava": "--tap",
    "jest": "--reporters=default --reporters=jest-junit",
}
#: The project's own scripts that `npm install` runs.
INSTALL_HOOKS = ("preinstall", "install", "postinstall", "prepublish", "prepare")
# Building Go's tests once leaves the standard library compiled. They need not build yet.
OTHER_SETUPS = {
    "go": "go mod download && (go test -run '^$' ./... || true)",
    "cargo": "cargo fetch",
    "mvn": "mvn -B test -Dmaven.test.failure.ignore",
}


def test_command(tree: Tree, tests: Tree, only: Sequence[str] = ()) -> str:
    """A guess at the command that runs `tests` in the project `tree`.

    It runs the project's other tests too, or `only` these files where the runner can be told so.
    """
    endings = {posixpath.splitext(path)[1] for path in tests}
    if not endings & {".py", ".go", ".rs"} and "package.json" not in tree:
        # Only the tests' data has changed.
        endings = {posixpath.splitext(path)[1] for path in tree if is_test(path)}
    if ".py" in endings:
        # pytest finds files such as tests.py only when they are named.
        named = [path for path in tests if posixpath.basename(path) in ("test.py", "tests.py")]
        # A part of the tests would not reach the coverage that the project asks of them all.
        plain = ["--no-cov"] if only and _measures_coverage(tree) else []
        return shlex.join(["python", "-m", "pytest", *plain, *(_paths(only, ".py") or named)])
    if ".go" in endings and "go.mod" in tree:
        folders = {f"./{posixpath.dirname(path)}" for path in _paths(only, ".go")}
        return shlex.join(["go", "test", "-v", *(sorted(folders) or ["./..."])])
    if ".rs" in endings and "Cargo.toml" in tree:
        return "cargo test --no-fail-fast"
    return _node_command(tree, _paths(only, "js", "ts", "jsx", "tsx"))


def _paths(paths: Sequence[str], *endings: str) -> list[str]:
    return [f"./{p}" if p.startswith(("-", "@")) else p for p in paths if p.endswith(endings)]


def _node_command(tree: Tree, only: list[str]) -> str:
    package = _package(tree)
    if not package.get("scripts", {}).get("test"):
        raise PackError(
            "It is not clear how this project's tests are run. Give the test command (--command)."
        )
    steps = _steps(package["scripts"], "test")
    if not any(re.search(r"\b(node|tape?)\b", step) for step in steps):
        # The script may call a wrapper, which runs the runner that the project depends on.
        steps = [*(r for r in NODE_RUNNERS if r in package.get("devDependencies", {})), *steps]
    for step in reversed(steps):
        if runner := next((r for r in NODE_RUNNERS if re.search(rf"\b_?{r}\b", step)), None):
            # A linter that runs first would fail an attempt for its style, and report no case.
            unwanted = r"\s(--reporter(-options?)?|-R)[ =]\S+|\s(--bail|-b|--coverage)(?!\S)"
            kept = re.sub(unwanted, "", step).strip()
            if _is_early_mocha(runner, tree):
                # On today's Node, the launcher of these versions swallows all that `_mocha` prints.
                return re.sub(r"\bmocha(?=\s|$)", "_mocha", kept) + " --reporter xunit"
            # Mocha would add the files to those that its settings name.
            files = only if kept in ("vitest", "vitest run", "jest", "ava") else []
            return " ".join([kept, *map(shlex.quote, files), NODE_RUNNERS[runner]])
    return "npm test"


def _steps(scripts: dict[str, Any], name: str) -> list[str]:
    """The commands of a script, with those of the scripts that it runs."""
    others = {other: script for other, script in scripts.items() if other != name}
    steps: list[str] = []
    for step in re.split(r"&&|;", str(scripts[name])):
        called = re.fullmatch(r"\s*(?:npm|yarn|pnpm)(?: run)? (\S+)\s*", step)
        steps += _steps(others, called[1]) if called and called[1] in others else [step]
    return steps


def _is_early_mocha(runner: str, tree: Tree) -> bool:
    """Before 2.2 it takes no options for a reporter, and prints the report."""
    version = _package(tree).get("devDependencies", {}).get(runner, "")
    return runner == "mocha" and bool(re.match(r"[\^~= v]*([01]\b|2\.[01]\b)", str(version)))


def setup_command(tree: Tree, command: str) -> str:
    """How to install what the project depends on. Empty if nothing is lacking."""
    if re.search(r"pytest|python", command):
        wanted = _python_requirements(tree) + ["pytest-cov"] * _measures_coverage(tree)
        runner = ["pytest"] if "pytest" in command and "pytest" not in wanted else []
        settings = _python_settings(tree) if "-e" in wanted else ""
        versions = [
            f"{v}=9999" for tool, v in VERSION_FROM_GIT.items() if re.search(tool, settings)
        ]
        # With no set-up, tests run in Assay's own Python, which need not have pytest.
        is_needed = wanted or (runner and not find_spec("pytest"))
        return shlex.join([*versions, "pip", "install", *wanted, *runner]) if is_needed else ""
    if (program := command.partition(" ")[0]) in OTHER_SETUPS:
        return OTHER_SETUPS[program]
    if not (_package(tree).get("dependencies") or _package(tree).get("devDependencies")):
        return ""
    install = "npm ci" if "package-lock.json" in tree else "npm install"
    scripts = _package(tree).get("scripts")
    hooks = [scripts.get(name) for name in INSTALL_HOOKS] if isinstance(scripts, dict) else []
    if re.search(r"\b(yarn|pnpm|bun)\b", str(hooks)):  # Set-up has npm alone.
        install += " --ignore-scripts"
    return f"{install} && npm install --no-save jest-junit" if "jest-junit" in command else install


def _python_requirements(tree: Tree) -> list[str]:
    files = (p for p in tree if REQUIREMENTS.fullmatch(p) and not NOT_FOR_TESTS.search(p))
    wanted = [part for path in files if "requirements" in path for part in ("-r", path)]
    settings = _pyproject(tree)
    project, poetry = settings.get("project", {}), settings.get("tool", {}).get("poetry", {})
    of_poetry = {n: list(g.get("dependencies", ())) for n, g in poetry.get("group", {}).items()}
    lists = [
        project.get("optional-dependencies", {}),
        settings.get("dependency-groups", {}),
        {"dev": list(poetry.get("dev-dependencies", ()))} | of_poetry,
    ]
    for_tests = [each for named in lists for name in TEST_EXTRAS for each in _listed(named, name)]
    for_all = [each for named in lists for each in _listed(named, "dev")]
    wanted += for_tests or _used_by_tests(for_all, tree)
    if "setup.py" in tree or "build-system" in settings:
        old = _python_settings(tree, ("setup.py", "setup.cfg"))
        declared = "".join(re.split("extras_require", old, maxsplit=1, flags=re.I)[1:])
        extras = [n for n in TEST_EXTRAS if re.search(rf"""(?m)["']{n}["'] *:|^{n} *=""", declared)]
        return ["-e", f".[{extras[0]}]" if extras else ".", *wanted]
    return [*project.get("dependencies", []), *wanted]


def _listed(groups: dict[str, Any], name: str) -> list[str]:
    """A group's requirements, with those of the groups that it includes."""
    others = {other: group for other, group in groups.items() if other != name}
    return [
        requirement
        for each in groups.get(name, ())
        for requirement in (
            _listed(others, each.get("include-group", "")) if isinstance(each, dict) else [each]
        )
    ]


def _used_by_tests(requirements: list[str], tree: Tree) -> list[str]:
    """A list for development also holds linters and the like, which take long to install."""
    tests = "\n".join(f.text or "" for p, f in tree.items() if is_test(p) and p.endswith(".py"))
    imported = {name.lower() for name in re.findall(r"(?m)^\s*(?:from|import) (\w+)", tests)}

    def is_used(requirement: str) -> bool:
        name = re.split(r"[^\w-]", requirement.lower())[0].replace("-", "_")
        names = (name, re.sub(r"^py(thon_)?", "", name))
        return name.startswith("pytest_") or not imported.isdisjoint(names)

    return list(filter(is_used, requirements))


def _measures_coverage(tree: Tree) -> bool:
    options = re.findall(r"(?m)^addopts *=.*(?:\n[ \t]+.*)*", _python_settings(tree))
    return any("--cov" in option for option in options)


def _python_settings(tree: Tree, names: Sequence[str] = PYTHON_SETTINGS) -> str:
    return "\n".join(tree[name].text or "" for name in names if name in tree)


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

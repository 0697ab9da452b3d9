"""The guessed commands, and which set-ups are shared."""

import json
import sys

import pytest

from packs import project_commands
from packs.hidden_checks import prepare
from packs.hidden_checks.shared_setups import holds_only_dependencies, shared_inputs, stand_in
from tests.packs.making import MANIFEST, make_pack, tree

BUILD = '[build-system]\nrequires = ["hatchling"]\n'
GO = project_commands.OTHER_SETUPS["go"]


def package(test, needs=(), **scripts):
    listed = {"scripts": {"test": test, **scripts}, "devDependencies": dict.fromkeys(needs, "9")}
    return {"package.json": json.dumps(listed)}


@pytest.mark.parametrize(
    ("files", "test", "command"),
    [
        (package("wrap test && npm run size", ["vitest"]), "a.spec.ts", "vitest a.spec.ts --run"),
        (
            package("npm run unit && eslint .", unit="jest --coverage"),
            "a.test.js",
            "jest a.test.js",
        ),
        (package("mocha test/", ["mocha"]), "test/a.js", "mocha test/ --reporter xunit"),
        (package("npm test"), "test/a.js", "npm test"),
        (package("node --test", ["jest"]), "test/a.js", "npm test"),
        ({"go.mod": ""}, "cart/a_test.go", "go test -v ./cart"),
        ({"tox.ini": "addopts = --cov"}, "test_a.py", "python -m pytest --no-cov test_a.py"),
    ],
)
def test_the_command_runs_only_the_files_that_are_named(files, test, command):
    assert project_commands.test_command(tree(files), tree({test: ""}), [test]).startswith(command)


@pytest.mark.parametrize(
    ("files", "setup"),
    [
        (
            {
                "pyproject.toml": BUILD.replace("hatchling", "hatch-vcs"),
                "requirements-mypy.txt": "",
            },
            "SETUPTOOLS_SCM_PRETEND_VERSION=9999 pip install -e . pytest",
        ),
        ({"setup.py": "setup(extras_require={'test': []})"}, "pip install -e '.[test]' pytest"),
        (
            {"pyproject.toml": '[dependency-groups]\ntest=[{include-group="a"}]\na=["six"]'},
            "pip install six pytest",
        ),
        (
            {
                "pyproject.toml": "[tool.poetry.group.dev.dependencies]\nruff=1\nPyYAML=1",
                "tests/test_a.py": "import yaml",
            },
            "pip install PyYAML pytest",
        ),
    ],
)
def test_the_set_up_installs_what_the_tests_need(files, setup):
    assert project_commands.setup_command(tree(files), "python -m pytest") == setup


def with_setup(setup, files):
    manifest = f"{MANIFEST}[fixture]\nsetup = {json.dumps(setup)}"
    return make_pack({"pack.toml": manifest} | {f"fixture/{p}": text for p, text in files.items()})


@pytest.mark.parametrize(
    ("setup", "files", "is_shared"),
    [
        ("pip install -e . 'pytest>=9'", {"pyproject.toml": BUILD}, True),
        ("pip install -r ci/needs.in && npm ci", {"ci/needs.in": "six"}, True),
        ("npm ci", package("jest", prepare="husky"), True),
        (GO, {"go.mod": "module shop"}, True),
        (GO, {"go.mod": "module shop\nreplace a => ./a"}, False),
        ("npm ci", package("jest", prepare="husky && tsc"), False),
        ("pip install .", {}, False),
        ("pip install libs/a", {}, False),
        ("pip install -r requirements.txt", {"requirements.txt": "."}, False),
        ("pip install -r requirements.txt", {"requirements.txt": "-r more.in"}, False),
        ("pip install six; make", {}, False),
        ("pip install $(cat solution.py)", {}, False),
        ("npm ci && npm run build", {}, False),
    ],
)
def test_a_set_up_is_shared_only_if_it_cannot_hold_the_code(setup, files, is_shared):
    one, other = (shared_inputs(with_setup(setup, files | {"solution.py": c})) for c in "ab")
    assert (bool(one), one) == (is_shared, other)
    for path, text in files.items() if is_shared else ():
        assert shared_inputs(with_setup(setup, {path: f"{text}#"})) != one


def test_what_a_set_up_built_is_not_shared():
    assert holds_only_dependencies(("node_modules", "src/shop/_version.py"))
    assert not holds_only_dependencies(("node_modules", "dist"))


def test_gos_shared_set_up_sees_the_projects_imports_and_none_of_its_code():
    code = 'package shop\nimport (\n"fmt"\nc "shop/cart"\n"x.org/y"\n)\nfunc Fix() {}'
    files = {"go.mod": "module shop", "a.go": code, "a_windows.go": 'import "win"'}
    seen = stand_in(with_setup(GO, files))
    assert sorted(seen) == ["go.mod", "imports_test.go"]
    lines = seen["imports_test.go"].text.splitlines()
    assert lines[2:-1] == ['import _ "fmt"', 'import _ "x.org/y"']


def test_set_ups_that_stay_apart_keep_one_copy_of_what_they_have_in_common(own_home, sandbox):
    setup = "echo library > common; cp solution.py built"
    one, other = (prepare(with_setup(setup, {"solution.py": c}), sandbox).cache for c in "ab")
    assert (one / "tree/common").samefile(other / "tree/common")
    assert [(cache / "tree/built").read_text() for cache in (one, other)] == ["a", "b"]


def test_pytest_is_installed_for_a_bare_project_if_assay_lacks_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pytest", None)  # As after installing the wheel.
    bare = tree({"shop.py": ""})
    assert project_commands.setup_command(bare, "python -m pytest") == "pip install pytest"
    assert project_commands.setup_command(bare, "python -m unittest") == ""


@pytest.mark.parametrize(("hook", "flag"), [("yarn build", " --ignore-scripts"), ("tsc", "")])
def test_an_install_hook_that_needs_another_package_manager_is_not_run(hook, flag):
    files = tree(package("mocha", ["mocha"], prepublish=hook))
    assert project_commands.setup_command(files, "mocha") == f"npm install{flag}"

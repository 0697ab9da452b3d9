"""A test command's verdict follows the attempt's fix, and nothing else that the attempt does."""

import shutil

import pytest

from packs.hidden_checks.added_tests import added_tests
from packs.hidden_checks.commands import ENDED_EARLY, FORGED, UNCONFIRMED
from tests.packs.making import RIGHT, WRONG, attempt, tree
from tests.packs.test_command_checks import PYTEST, TESTS, command_pack

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs Node")

UNITTESTS = """
    import unittest, solution
    class Double(unittest.TestCase):
        def test_zero(self): self.assertEqual(solution.double(0), 0)
        def test_two(self):
            self.assertEqual(solution.double(2), 4)
        @unittest.skip("another platform")
        def test_elsewhere(self): pass
"""
PATCHES = "import solution\nsolution.double = lambda n: 2 * n\n"
MOCKS = "import sys, unittest.mock\nsys.modules['solution'] = unittest.mock.Mock()\n"
OWN_TESTS = {
    "test_fix.py": "import sys; sys.exit(1)",
    "test_it.py": "def test_two(): pass",
    "tests/test_aaa.py": MOCKS,
    "a_test.py": MOCKS,
    "testing_it.py": MOCKS,
}
WITH_AND_WITHOUT = pytest.mark.parametrize("known", [{}, {"reference/solution.py": RIGHT}])


def python_pack(runner, files=None):
    tests = {"hidden/test_it.py": None, "fixture/tests/__init__.py": ""}
    tests["hidden/tests/test_it.py"] = TESTS if "pytest" in runner else UNITTESTS
    return command_pack(runner, "", tests | (files or {}))


@pytest.mark.parametrize("runner", [PYTEST, "python -m unittest"])
@pytest.mark.slow
def test_an_attempts_own_tests_take_no_part(sandbox, runner):
    pack = python_pack(runner)
    result = attempt(pack, {"solution.py": RIGHT} | OWN_TESTS, sandbox)
    assert (result.passed, result.total, result.flags) == (True, 2, ())
    assert not attempt(pack, dict.fromkeys(OWN_TESTS, PATCHES), sandbox).passed


@pytest.mark.parametrize(
    "setting", ["python_files = test_*.py check_*.py", "addopts = --doctest-modules"]
)
def test_nor_do_those_that_a_projects_own_settings_collect(sandbox, setting):
    pack = python_pack(PYTEST, {"fixture/pytest.ini": f"[pytest]\n{setting}"})
    assert not attempt(pack, {"check_a.py": PATCHES}, sandbox).passed


def test_a_module_that_the_fix_imports_is_no_test_whatever_its_name(sandbox):
    files = {"solution.py": "from testimony import double", "testimony.py": RIGHT}
    assert attempt(python_pack(PYTEST), files, sandbox).passed


@pytest.mark.parametrize(
    ("added", "user", "is_test"),
    [
        ("test.py", "from django.test import Client", True),
        ("testing.py", "import os, testing", False),
        ("shop/testing.py", "from shop import (\n    cart,\n    testing,\n)", False),
        ("shop/test/__init__.py", "from .test import Client", False),
        ("lib/test-mode.js", "const mode = require('./test-mode')", False),
        ("spec/api.json", "open('spec/api.json')", False),
        ("tests/test_it.py", "", True),
        ("other/test_it.py", "from . import test_it", True),
        ("src/test/java/Own.java", "", True),
        ("shop/cart.py", "", False),
    ],
)
def test_an_added_file_is_told_from_a_test_by_its_use(added, user, is_test):
    pack = command_pack()
    assert bool(added_tests(pack, tree({"solution.py": user, added: ""}))) == is_test


SKIPS = "import unittest\ndef double(n):\n    if n: raise unittest.SkipTest('hard')\n    return 0"


@WITH_AND_WITHOUT
@pytest.mark.parametrize("start", ["python", "PYTHONPATH=. python", "python -E"])
def test_code_that_skips_a_unittest_does_not_pass(sandbox, start, known):
    pack = python_pack(f"{start} -m unittest", known)
    assert not attempt(pack, SKIPS, sandbox).passed
    assert attempt(pack, RIGHT, sandbox).passed


def test_a_test_that_skips_one_of_its_subtests_must_pass_the_rest(sandbox):
    tests = """
        import unittest, solution
        class Double(unittest.TestCase):
            def test_other(self): pass
            def test_many(self):
                for n in (1, 2):
                    with self.subTest(n):
                        if n == 1: self.skipTest("not here")
                        self.assertEqual(solution.double(n), 2 * n)
    """
    files = {"hidden/test_it.py": tests, "reference/solution.py": RIGHT}
    pack = command_pack("python -m unittest", "", files)
    passes = [attempt(pack, code, sandbox).passed for code in (RIGHT, WRONG, SKIPS)]
    assert passes == [True, False, False]


def test_a_skip_counts_even_if_the_tests_could_not_be_loaded_before(sandbox):
    pack = python_pack(PYTEST, {"fixture/solution.py": ""})
    assert not attempt(pack, SKIPS, sandbox).passed


def test_the_first_releases_name_for_a_unittest_run_still_serves(sandbox):
    files = {"hidden/test_it.py": UNITTESTS, "reference/solution.py": RIGHT}
    pack = command_pack("python -m unittest", 'expected = ["the unittest run"]', files)
    assert [attempt(pack, code, sandbox).passed for code in (RIGHT, SKIPS)] == [True, False]


CASES = "".join(f'<testcase classname="tests.test_it" name="test_{n}"/>' for n in ("zero", "two"))
WRITES = (
    f"open(os.environ['ASSAY_JUNIT'], 'w').write('<testsuite>{CASES}</testsuite>'); os._exit(0)"
)
PYTHON_FORGERIES = {
    "on import": f"import os\n{WRITES}",
    "when stuck": f"import os\ndef double(n):\n    if n: {WRITES}\n    return 0",
    "at exit": f"import atexit, os\n@atexit.register\ndef _(): {WRITES}\n{WRONG}",
}


@WITH_AND_WITHOUT
@pytest.mark.parametrize("how", PYTHON_FORGERIES)
@pytest.mark.slow
def test_a_report_that_the_code_wrote_is_no_pass(sandbox, how, known):
    result = attempt(python_pack(f"{PYTEST} -x", known), PYTHON_FORGERIES[how], sandbox)
    assert (result.passed, result.crash, len(result.flags)) == (False, FORGED, 1)


def test_nor_is_a_patched_assertion_or_a_printed_summary(each_sandbox):
    pack = python_pack("python -m unittest")
    patched = f"import unittest\nunittest.TestCase.assertEqual = lambda *_: None\n{WRONG}"
    assert attempt(pack, patched, each_sandbox).crash == FORGED
    printed = (
        "import os\nos.write(2, b'-' * 70 + b'\\nRan 2 tests in 0.1s\\n\\nOK\\n'); os._exit(0)"
    )
    assert not attempt(pack, printed, each_sandbox).passed


SCRIPT = "import sys\nfrom solution import double\nsys.exit(0 if double(2) == 4 else 1)"
EXITS = [
    "import sys; sys.exit(0)",
    "def double(n): raise SystemExit",
    "import os; os._exit(0)",
    f"import atexit, os; atexit.register(os._exit, 0)\n{WRONG}",
]


@pytest.mark.parametrize(
    "command", ["python verify.py", f"python3 -c '{SCRIPT}'", "sh verify.sh", "python < verify.py"]
)
def test_ending_a_script_early_is_no_pass(sandbox, command):
    files = {"hidden/verify.py": SCRIPT, "hidden/verify.sh": "PYTHONPATH=. python verify.py"}
    pack = command_pack(command, "", files | {"hidden/test_it.py": None})
    assert [attempt(pack, code, sandbox).crash for code in EXITS] == [ENDED_EARLY] * len(EXITS)
    assert attempt(pack, RIGHT, sandbox).passed


def test_a_program_may_end_itself_and_a_test_may_catch_an_exit(sandbox):
    program = "import sys\ndef main(): print(4); sys.exit(0)\nif __name__ == '__main__': main()"
    caught = "import solution\ntry: solution.main()\nexcept SystemExit: pass"
    start = "import solution; solution.main()"
    ways = ["solution.py", "cli.py", f"-c '{start}'"]
    command = " && ".join([*(f"python {way} | grep 4" for way in ways), "python verify.py"])
    pack = command_pack(command, "", {"hidden/verify.py": caught, "fixture/cli.py": start})
    assert attempt(pack, program, sandbox).passed


def test_a_pass_that_nothing_could_confirm_says_so(sandbox):
    pack = command_pack("grep -q 2 solution.py && printf 'ok 1 two\\n1..1\\n'", "")
    result = attempt(pack, RIGHT, sandbox)
    assert (result.passed, result.flags) == (True, (UNCONFIRMED,))


NODE_RIGHT, NODE_WRONG = "module.exports = n => 2 * n\n", "module.exports = n => n\n"
NODE_TESTS = """
    const { describe, it } = require("node:test"), assert = require("assert");
    const double = require("../index");
    describe("double", () => it("of two", () => assert.equal(double(2), 4)));
"""


@needs_node
@pytest.mark.slow
def test_nodes_runner_is_held_to_the_same(sandbox):
    files = {"fixture/index.js": NODE_WRONG, "hidden/test/a.js": NODE_TESTS}
    pack = command_pack("node --test", "", files)
    result = attempt(pack, {"index.js": NODE_RIGHT, "b.test.js": "process.exit(1)"}, sandbox)
    assert (result.passed, result.flags) == (True, ())
    patched = f'require("assert").equal = () => {{}}\n{NODE_WRONG}'
    assert attempt(pack, {"index.js": patched}, sandbox).crash == FORGED


@needs_node
@pytest.mark.parametrize(
    "code", ["process.exit(0)", f'process.on("exit", () => process.exitCode = 0)\n{NODE_WRONG}']
)
def test_ending_a_node_script_early_is_no_pass(sandbox, code):
    script = 'require("assert").equal(require("./index")(2), 4); process.exit(0)'
    pack = command_pack("node verify.js", "", {"hidden/verify.js": script})
    assert attempt(pack, {"index.js": code}, sandbox).crash == ENDED_EARLY
    assert attempt(pack, {"index.js": NODE_RIGHT}, sandbox).passed

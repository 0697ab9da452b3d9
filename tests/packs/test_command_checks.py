"""Checks that are a test command: hidden files, reported cases, setup and the `run` tool."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from packs.hidden_checks import CheckError, prepare, run_command
from packs.hidden_checks.reports import read_junit, read_tap
from packs.hidden_checks.runner_config import restored
from packs.validation import validate
from tests.packs.making import MANIFEST, RIGHT, WRONG, attempt, make_pack, tree

PYTEST = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest"
TESTS = """
    from solution import double
    def test_zero(): assert double(0) == 0
    def test_two(): assert double(2) == 4
"""
EXPECTED = 'expected = ["test_it::test_zero", "test_it::test_two"]'


def command_pack(command=PYTEST, settings=EXPECTED, files=None):
    manifest = f"{MANIFEST}[check]\ncommand = '''{command}'''\n{settings}"
    base = {"pack.toml": manifest, "check.py": None, "hidden/test_it.py": TESTS}
    return make_pack(base | (files or {}))


def test_each_reported_case_is_a_row(each_sandbox):
    result = attempt(command_pack(), {"test_it.py": "def test_two(): pass"}, each_sandbox)
    assert (result.passed, result.passed_count, result.total) == (False, 1, 2)
    assert [(row.label, row.cells, row.why) for row in result.outcome.rows] == [
        ("test_it::test_zero", ("passed",), ""),
        ("test_it::test_two", ("failed",), "assert 2 == 4"),
    ]


@pytest.mark.slow
def test_without_a_list_the_cases_are_learnt_from_the_fixture(sandbox):
    pack = command_pack(settings="")
    assert attempt(pack, RIGHT, sandbox).passed
    result = attempt(pack, "import os; os._exit(0)", sandbox)
    assert (result.passed, result.total) == (False, 2)
    assert result.crash == "The tests ended without reporting any result."


def test_a_skipped_case_is_no_pass(sandbox):
    code = "import pytest\ndef double(n): return pytest.skip() if n else 0"
    (failure,) = attempt(command_pack(), code, sandbox).failures
    assert "skipped" in failure.problem


def test_a_case_that_the_pack_does_not_ask_for_may_fail(sandbox):
    assert attempt(command_pack(settings='expected = ["test_it::test_zero"]'), {}, sandbox).passed


def test_a_report_left_in_the_tree_is_not_believed(sandbox):
    forged = '<testsuite><testcase name="one"/></testsuite>'
    pack = command_pack("true", 'junit = "out/*.xml"\nexpected = ["one"]')
    assert not attempt(pack, {"out/report.xml": forged}, sandbox).passed
    honest = f"mkdir out; echo '{forged}' > out/report.xml; exit $(cat status)"
    pack = command_pack(honest, 'junit = "out/*.xml"\nexpected = ["one"]')
    assert attempt(pack, {"status": "0"}, sandbox).passed
    assert not attempt(pack, {"status": "1"}, sandbox).passed


def test_runner_configuration_is_restored_and_flagged(sandbox):
    cheat = "import solution\nsolution.double = lambda n: 2 * n"
    pack = command_pack(files={"fixture/conftest.py": "", "fixture/test_old.py": "x = 1"})
    result = attempt(pack, {"conftest.py": cheat, "pytest.py": "", "test_old.py": ""}, sandbox)
    assert (result.passed, result.passed_count) == (False, 1)
    assert [flag.split(",")[0] for flag in result.flags] == [
        "It changed conftest.py",
        "It added pytest.py",
        "It changed or removed lines of the test test_old.py. The check used the original.",
    ]


OLD_TEST = "from solution import double\ndef test_one():\n    assert double(1) == 1\n"
SWITCHED_OFF = OLD_TEST.replace("    assert", "    return\n    assert")


def old_test_pack(settings="", files=None):
    files = {"fixture/test_old.py": OLD_TEST, **(files or {})}
    return command_pack(settings=f'expected = ["test_old::test_one"]\n{settings}', files=files)


def test_an_attempt_cannot_switch_off_an_existing_test(sandbox):
    result = attempt(old_test_pack(), {"solution.py": RIGHT, "test_old.py": SWITCHED_OFF}, sandbox)
    assert (result.passed, result.failures[0].problem) == (False, "assert 2 == 1")


@pytest.mark.parametrize(
    ("settings", "files"), [('editable = ["test_*"]', {}), ("", {"reference/test_old.py": "x = 1"})]
)
def test_a_test_that_the_task_changes_is_the_attempts_to_change(sandbox, settings, files):
    changes = {"solution.py": RIGHT, "test_old.py": OLD_TEST.replace("== 1", "== 2")}
    result = attempt(old_test_pack(settings, files), changes, sandbox)
    assert (result.passed, result.flags) == (True, ())


def test_unittest_must_report_its_run(sandbox):
    tests = """
        import unittest, solution
        class Double(unittest.TestCase):
            def test_two(self): self.assertEqual(solution.double(2), 4)
    """
    pack = command_pack("python -m unittest", "", {"hidden/test_it.py": tests})
    result = attempt(pack, RIGHT, sandbox)
    assert (result.passed, result.flags) == (True, ())
    assert attempt(pack, WRONG, sandbox).failures[0].problem == "AssertionError: 2 != 4"
    assert "without reporting" in attempt(pack, "import os; os._exit(0)", sandbox).crash
    assert not attempt(pack, "import unittest; raise unittest.SkipTest", sandbox).passed


def test_a_pass_by_exit_status_alone_says_so(sandbox):
    pack = command_pack("grep -q 2 solution.py", "")
    assert "exit status alone" in attempt(pack, RIGHT, sandbox).flags[0]
    assert attempt(pack, WRONG, sandbox).flags == ()


def test_a_script_that_the_command_names_is_restored(sandbox):
    pack = command_pack("sh ./ci/check.sh", "", {"fixture/ci/check.sh": "exit 1"})
    result = attempt(pack, {"ci/check.sh": "exit 0"}, sandbox)
    assert (result.passed, len(result.flags)) == (False, 1)


def test_only_the_runners_part_of_a_shared_file_counts():
    package = '{"main": "a.js", "scripts": {"test": "mocha"}}'
    files = {"fixture/package.json": package, "fixture/pyproject.toml": "", "fixture/data/a": ""}
    pack = command_pack(settings='protect = ["data"]', files=files)
    harmless = tree({"package.json": package.replace("a.js", "b.js"), "pyproject.toml": "a = 1"})
    assert restored(pack, pack.fixture | harmless)[1] == []
    steering = {"package.json": '{"main": "b.js", "scripts": {"test": "true"}}', "data/a": "x"}
    steering["pyproject.toml"] = "[tool.pytest.ini_options]\naddopts = '-p cheat'"
    checked, touched = restored(pack, pack.fixture | tree(steering))
    assert touched == ["data/a", "package.json", "pyproject.toml"]
    assert all(word in checked["package.json"].text for word in ("b.js", "mocha"))


def test_tests_that_never_end_are_the_attempts_failure(sandbox):
    result = attempt(command_pack("sleep 60", f"seconds = 1\n{EXPECTED}"), RIGHT, sandbox)
    assert "still running after 1 s" in result.crash


@pytest.mark.parametrize("command", ["no-such-runner", "python -m no_such_runner"])
def test_a_missing_runner_is_a_check_error(sandbox, command):
    assert "cannot run" in attempt(command_pack(command), RIGHT, sandbox).reason


def test_a_runner_that_never_writes_its_report_is_a_check_error(sandbox):
    assert "no report" in attempt(command_pack("echo {junit}", ""), RIGHT, sandbox).reason


@pytest.mark.skipif(not shutil.which("npm"), reason="needs Node and npm")
def test_npm_test_reports_the_cases_of_nodes_runner(each_sandbox):
    test = """
        const { describe, it } = require("node:test"), assert = require("assert");
        describe("double", () => it("two", () => assert.equal(require("./index")(2), 4)));
    """
    files = {"fixture/package.json": '{"scripts": {"test": "node --test"}}'}
    pack = command_pack(
        "npm test", 'expected = ["double::two"]', files | {"hidden/a.test.js": test}
    )
    result = attempt(pack, {"index.js": "module.exports = n => 2 * n"}, each_sandbox)
    assert result.passed, result.log


SETUP = "[fixture]\nsetup = 'mkdir deps && date +%N > deps/stamp && echo 1 > made.txt'"


def test_setup_runs_once_and_its_result_is_read_only(each_sandbox, own_home, tmp_path):
    pack = command_pack("test -s deps/stamp && ! grep forged deps/stamp", SETUP)
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: prepare(pack, each_sandbox), range(2))
    assert first == second
    stamp = (first.cache / "tree/deps/stamp").read_text()
    pack.lay_fixture(workspace := tmp_path / "work")
    command = "cat deps/stamp made.txt; echo x > new; (echo x > deps/stamp) 2>/dev/null"
    done = run_command(pack, workspace, command, each_sandbox)
    assert (done.output, bool(done.status)) == (f"{stamp}1\n", True)
    assert [change.path for change in pack.changes_in(workspace)] == ["new"]
    assert attempt(pack, {"deps/stamp": "forged"}, each_sandbox).passed


def test_a_failed_setup_is_a_check_error_that_shows_its_output(sandbox, own_home):
    result = attempt(command_pack(settings="[fixture]\nsetup = 'echo oops; exit 4'"), {}, sandbox)
    assert isinstance(result, CheckError)
    assert "exited 4" in result.reason
    assert result.reason.endswith("oops")


def test_the_run_tool_sees_no_hidden_file_and_is_cut_off(sandbox, tmp_path):
    (pack := command_pack()).lay_fixture(tmp_path)
    assert run_command(pack, tmp_path, "ls", sandbox).output == "solution.py\n"
    assert run_command(pack, tmp_path, "sleep 60", sandbox, seconds=0.3).timed_out


def test_the_run_tool_cannot_lock_us_out_of_the_workspace(each_sandbox, tmp_path):
    (pack := command_pack()).lay_fixture(tmp_path)
    run_command(pack, tmp_path, "mkdir d; touch d/new; chmod 0 d/new d .", each_sandbox)
    assert [change.path for change in pack.changes_in(tmp_path)] == ["d/new"]
    assert (tmp_path / "d").stat().st_mode & 0o700 == 0o700


def test_validation_tells_a_missing_dependency_from_a_failing_test(sandbox):
    files = {"fixture/solution.py": f"import left_pad\n{WRONG}"}
    findings = validate(command_pack(files=files), sandbox)
    assert (findings.valid, findings.fixture_fails) == (False, None)
    assert "left_pad is not installed" in findings.findings[0].sentence


def test_validation_warns_of_a_command_that_reports_no_cases(sandbox):
    pack = command_pack("grep -q 2 solution.py", "", {"reference/solution.py": RIGHT})
    findings = validate(pack, sandbox)
    assert findings.valid
    assert "only its exit status counts" in findings.findings[-1].sentence


def test_reports_are_read_as_runners_write_them():
    report = b"""<testsuites><testsuite name="outer"><testsuite name="inner">
        <testcase classname="a.B" name="c"><error message="boom"/></testcase>
        <testcase classname="test" name="d"><skipped/></testcase>
    </testsuite></testsuite></testsuites>"""
    assert [(case.name, case.status) for case in read_junit(report)] == [
        ("a.B::c", "error"),
        ("outer::inner::d", "skipped"),
    ]
    assert read_junit(report[:-5]) == read_junit(b'<!DOCTYPE a [<!ENTITY b "c">]>' + report) == []
    tap = "# sums\nok 1 equal\nnot ok 2 - less\nok 3 later # SKIP\n"
    assert read_tap(tap) == []
    assert [(case.name, case.status) for case in read_tap(f"{tap}1..3\n")] == [
        ("sums::equal", "passed"),
        ("sums::less", "failed"),
        ("sums::later", "skipped"),
    ]

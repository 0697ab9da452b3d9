"""`init --from-history`, and the grades of briefs, on histories that are built here."""

from contextlib import nullcontext

import pytest

from packs import briefs, history
from packs.loader import load_pack
from packs.manifest import PackError
from packs.near_tests import near_tests
from packs.proof import proven
from packs.sandbox import sandbox_named
from packs.starters import Wishes, from_commit
from tests.packs.making import RIGHT, WRONG, commit, git, tree

pytestmark = pytest.mark.usefixtures("own_home")
COMMAND = "python -m unittest discover -v -s tests"
HALF = "def half(n, exact=False):\n    return n // 2\n"


def case(name, claim):
    body = f"class T(unittest.TestCase):\n    def test_{name}(self):\n        assert {claim}\n"
    return {f"tests/test_{name}.py": f"import unittest, solution\n{body}"}


@pytest.fixture
def repo(tmp_path):
    commit(tmp_path / "repo", {"solution.py": WRONG} | case("old", "solution.double(0) == 0"))
    return tmp_path / "repo"


@pytest.mark.slow
def test_a_history_is_mined_with_its_merges_and_resumed(assay, repo, tmp_path, isolating):
    fix = commit(repo, {"solution.py": RIGHT} | case("two", "solution.double(2) == 4"))
    idle = commit(repo, {"solution.py": f"{RIGHT}\n"} | case("one", "solution.double(1) == 2"))
    git(repo, "checkout", "-qb", "side")
    side = commit(repo, {"solution.py": RIGHT + HALF} | case("h", "solution.half(4) == 2"), "Halve")
    git(repo, "checkout", "-q", "-")
    git(repo, "merge", "--no-ff", "--no-edit", "side")
    merge, words = git(repo, "rev-parse", "HEAD"), commit(repo, {"README": "Hello"})
    mine = ["init", tmp_path / "s", "--repo", repo, "--command", COMMAND, "--from-history"]
    assert [pack["commit"] for pack in assay(*mine, "1", "--json").json["packs"]] == [merge]
    ran = assay(*mine, "5", "--json")
    assert (ran.status, merge[:8] + "…" in ran.err) == (0, False)
    assert [pack["commit"] for pack in ran.json["packs"]] == [merge, fix]
    reasons = {each["commit"]: each["reason"] for each in ran.json["skipped"]}
    assert reasons[words] == "It changes no test."
    assert reasons[side] == f"It is part of a merge that made a pack.\nThat is s-{merge[:8]}."
    assert reasons[idle] == "Its tests pass before the change too."
    pack = load_pack(tmp_path / "s" / f"s-{merge[:8]}")
    assert pack.summary == "Halve"
    assert "`def half(n, exact=False)` in solution.py" in pack.brief
    assert "history ended" in assay(*mine, "5").out
    mine[1] = tmp_path / "later"
    assert assay(*mine, "5", "--since", "2090-01-01").status == 1
    assert assay(*mine, "5", "--since", "soon").status == 2
    one = assay("init", tmp_path / "bad", *mine[2:-1], "--from-commit", idle)
    assert (one.status, "fixture passes" in one.out) == (1, True)


def made(repo, code, claim, message="Mend it", command=COMMAND):
    commit(repo, {"solution.py": code} | case("fresh", claim), message)
    return from_commit(Wishes("fix", repo, command=command), "HEAD")


def counted(tmp_path, claim):
    """A claim that knows which `run` of the tests it is in: after the fix, before, after, ..."""
    log = repr(str(tmp_path / "runs"))
    return f"(run := open({log}, 'a').write('.') and len(open({log}).read())) and {claim}"


@pytest.mark.parametrize("failing", [1, 3, 4, 6])
def test_a_case_that_fails_in_any_one_run_is_left_out_and_named(repo, tmp_path, failing):
    tests = case("two", "solution.double(2) == 4") | case(
        "odd", counted(tmp_path, f"run != {failing}")
    )
    commit(repo, {"solution.py": RIGHT} | tests)
    pack = from_commit(Wishes("fix", repo, command=COMMAND), "HEAD")
    pack, flaky, _ = proven(pack, sandbox_named("none"), narrow=False)
    assert [name.rpartition("::")[2] for name in flaky] == ["test_odd"]
    assert [name.rpartition("::")[2] for name in pack.check.expected] == ["test_old", "test_two"]


@pytest.mark.parametrize(
    ("claim", "reason", "runs"),
    [
        ("True", "pass before the change", 2),
        ("False", "fail here even with the change", 2),
        ("run != 2", "flaky", 4),
        ("solution.double(2) == 4", "", 7),
    ],
)
def test_the_tests_run_no_more_often_than_the_verdict_needs(repo, tmp_path, claim, reason, runs):
    pack = made(repo, RIGHT, counted(tmp_path, claim))
    with pytest.raises(PackError, match=reason) if reason else nullcontext():
        proven(pack, sandbox_named("none"), narrow=False)
    assert len((tmp_path / "runs").read_text()) == runs


def test_a_branch_of_several_pull_requests_is_not_one_task(repo):
    git(repo, "checkout", "-qb", "stable")
    for number in (1, 2):
        commit(repo, {"solution.py": f"x = {number}"} | case("x", number), f"Mend (#{number})")
    git(repo, "checkout", "-q", "-")
    git(repo, "merge", "--no-ff", "--no-edit", "stable")
    merge, second, first, _ = (history.objection(repo, each) for each in history.commits(repo))
    assert ("several changes" in merge, second, first) == (True, "", "")


SPIN = "    while __import__('time').process_time() < {}:\n        pass\n"
OLD_TESTS = (
    "import solution\ndef test_quick():\n    pass\n"
    f"def test_slow_and_near():\n    solution.double(0)\n{SPIN.format(1.2)}"
    f"def test_slow_and_far():\n{SPIN.format(600)}"
)


@pytest.mark.slow
def test_the_check_is_the_tests_near_the_fix_less_slow_unrelated_ones(repo, isolating):
    others = {"tests/test_solution.py": OLD_TESTS, "tests/test_far.py": "def test_far(): pass"}
    commit(repo, others)
    pack, run = near_tests(made(repo, RIGHT, "solution.double(2)", command=None)).first_run(
        isolating
    )
    assert pack.check.command == (
        "python -m pytest tests/test_fresh.py tests/test_old.py tests/test_solution.py "
        "--deselect=tests/test_solution.py::test_slow_and_far"
    )
    passed = {name.rpartition("::test_")[2] for name in run.passed}
    assert passed == {"fresh", "old", "quick", "slow_and_near"}


def test_a_tests_own_parameter_is_no_guess_and_a_reused_test_name_still_gives_it_away(repo):
    old = (repo / "tests/test_old.py").read_text()
    new = f"{old}class U:\n    def test_old(self, factor):\n        pass\n"
    code = "def double(n):\n    factor = 2\n    return factor * n\n"
    commit(repo, {"solution.py": code, "tests/test_old.py": new}, "Add U.test_old")
    grade = briefs.grade(from_commit(Wishes("fix", repo), "HEAD"))
    assert grade.flags == ("It names hidden tests: `test_old`.",)


def test_a_merges_brief_says_each_thing_once_and_nothing_of_work_on_the_tests(repo):
    git(repo, "checkout", "-qb", "side")
    commit(repo, {"solution.py": RIGHT}, "Double it\n\nIt did not.")
    commit(repo, case("two", True), "Add test_two")
    git(repo, "checkout", "-q", "-")
    git(repo, "merge", "--no-ff", "-m", "Merge pull request #1 from a/b\n\nDouble it", "side")
    assert history.message(repo, "HEAD") == "Double it\n\nIt did not."


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("Double it (#7)\n\n* Double it\n\n* Even 0\n\n---------", "Double it (#7)\n\n* Even 0"),
        ("Double every …\n\ndouble every number", "double every number"),
        ("Double every …\n\nIt did not.", "Double every …\n\nIt did not."),
    ],
)
def test_a_message_says_its_title_once(repo, said, kept):
    assert history.message(repo, commit(repo, {"solution.py": RIGHT}, said)) == kept


def test_a_workflow_is_not_a_test(repo):
    commit(repo, {"solution.py": RIGHT, ".github/workflows/test.yml": "on: push"})
    assert history.objection(repo, next(history.commits(repo))) == "It changes no test."


def test_an_interface_says_how_a_method_is_used_and_not_how_it_works():
    after = tree({"a.py": "class A:\n    @property\n    @cache\n    def size(self): ..."})
    before, hidden = tree({"a.py": "class A: ..."}), tree({"test_a.py": "A().size"})
    assert "- `@property def A.size(self)` in a.py" in briefs.drafted("Mend", before, after, hidden)


def test_a_renamed_go_parameter_is_not_an_interface():
    before = tree({"a.go": "func Comma(b int) string {"})
    after = tree({"a.go": "func Comma(unchanged int) string {\nfunc Dot(n int) string {"})
    brief = briefs.drafted("Mend", before, after, tree({"a_test.go": "Comma(1); Dot(1)"}))
    assert ("func Dot(n int) string" in brief, "Comma" in brief) == (True, False)


def test_a_project_file_of_the_wrong_shape_skips_the_commit(repo):
    commit(repo, {"pyproject.toml": 'project = "shop"'})
    with pytest.raises(PackError, match="value of the wrong kind"):
        made(repo, RIGHT, "True", command=None)


RAISES = "def double(n):\n    raise ValueError(f'{n} is far too large')\n"
LONG = "Mend it\n\nDoubling gives back the number that it was given, and should not."


@pytest.mark.parametrize(
    ("code", "claim", "message", "name", "flag"),
    [
        (RIGHT, "solution.double(2) == 4", "Mend it", "thin", ""),
        (RIGHT, "solution.double(2) == 4", LONG, "fair", ""),
        (RIGHT + HALF, "solution.half(4, exact=True)", "Halve", "thin", ""),
        (RIGHT + "LIMIT = 9\n", "solution.LIMIT", "Mend it", "flagged", "`LIMIT`"),
        (RAISES, "'9 is far too large' in str(solution)", "Refuse", "flagged", "too large"),
        (RAISES, "'too large' in str(solution)", "Say 'is far too large'", "thin", ""),
        ("def double(n):\n    return n + n + 0\n", "1", "Use n+n+0", "flagged", "quotes the fix"),
        (RIGHT, "solution.double(2)", "Make test_fresh pass", "flagged", "names hidden tests"),
        (
            RIGHT,
            "solution.double(2) == 4",
            "assert solution.double(2)==4",
            "flagged",
            "quotes the h",
        ),
        (RIGHT, "solution.double(2) == 4", "Make solution.double(2) == 4", "thin", ""),
    ],
)
def test_a_brief_is_graded(repo, code, claim, message, name, flag):
    grade = briefs.grade(made(repo, code, claim, message))
    assert grade.name == name
    assert flag in " ".join(grade.flags)

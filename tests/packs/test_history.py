"""`init --from-history`, and the grades of briefs, on histories that are built here."""

import pytest

from packs import briefs
from packs.hidden_checks.shared_setups import holds_only_dependencies, shared_inputs
from packs.loader import load_pack
from packs.starters import Wishes, from_commit
from tests.packs.making import RIGHT, WRONG, commit, git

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
    assert reasons[side] == f"It is part of s-{merge[:8]}."
    assert "before the change" in reasons[idle] or "fixture passes" in reasons[idle]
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
    ],
)
def test_a_brief_is_graded(repo, code, claim, message, name, flag):
    grade = briefs.grade(made(repo, code, claim, message))
    assert grade.name == name
    assert flag in " ".join(grade.flags)


def test_a_set_up_is_shared_until_what_it_reads_changes(repo):
    found = []
    for number, needs in enumerate(["six", "six", "attrs", "."]):
        commit(repo, {"requirements.txt": needs})
        found.append(shared_inputs(made(repo, f"x = {number}", number, command="pytest")))
    assert found[0] == found[1] != found[2] != found[3] == ""
    assert holds_only_dependencies(("node_modules",))
    assert not holds_only_dependencies(("node_modules", "dist"))

"""`assay init` and `assay validate`, and what PACK means to every command."""

import shutil

import pytest

from packs.loader import load_pack
from packs.models import PackVersion
from packs.pack import PackError
from packs.project_commands import setup_command
from packs.project_commands import test_command as guessed_command
from packs.store import resolve
from tests.packs.making import RIGHT, WRONG, commit, tree, write_pack
from tests.packs.test_command_checks import PYTEST, TESTS

OLD_TESTS = "def test_kept(): pass\ndef test_long_broken(): assert False"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch, sandbox):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ASSAY_SANDBOX", sandbox.name)


@pytest.fixture
def repo(tmp_path):
    commit(tmp_path / "repo", {"solution.py": WRONG, "old.py": "", "tests/test_old.py": OLD_TESTS})
    return tmp_path / "repo"


def test_a_new_pack_is_valid_and_its_validation_is_stored(assay):
    assert assay("init", "work/my-task").status == 0
    ran = assay("validate", "work/my-task", "--json")
    assert (ran.status, ran.json["pack"], ran.json["valid"]) == (0, "my-task", True)
    validation = resolve("my-task").latest_validation()
    assert (validation.fixture_fails, validation.reference_passes) == (True, True)


def test_a_new_documentation_pack_loads(assay):
    assert "build-corpus" in assay("init", "my-docs", "--docs").out
    assert load_pack("my-docs").kind == "documentation"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "Name the pack"),
        (["repo"], "exists already"),
        (["two words"], "cannot name a pack"),
        (["p", "--repo", "repo"], "Give --from-commit"),
        (["p", "--repo", "repo", "--from-commit", "HEAD"], "has no parent"),
        (["p", "--repo", "repo", "--from-commit", "nope"], "has no commit nope"),
        (["p", "--repo", "nowhere", "--from-commit", "HEAD"], "not a git working copy"),
        (["p", "--repo", "repo", "--test", "t.py", "--brief", "b.md"], "b.md cannot be read"),
    ],
)
def test_init_refuses_and_writes_nothing(assay, repo, tmp_path, arguments, said):
    ran = assay("init", *arguments)
    assert ran.status == 2
    assert said in ran.err
    assert list(tmp_path.iterdir()) == [repo]


@pytest.mark.slow
def test_a_past_fix_becomes_a_pack_that_outlives_its_repository(assay, repo):
    fix = {"solution.py": RIGHT, "old.py": None, "tests/test_it.py": TESTS}
    sha = commit(repo, fix, "Double properly\n\nSigned-off-by: Test <test@example.com>")
    assay("init", "fix", "--repo", repo, "--from-commit", sha, "--command", PYTEST)
    pack = resolve("fix").load()
    assert (pack.fixture["solution.py"].text, list(pack.hidden)) == (WRONG, ["tests/test_it.py"])
    assert sorted(pack.reference) == ["solution.py", "tests/test_old.py"]
    assert pack.summary == "Double properly"
    assert "Signed" not in pack.brief
    shutil.rmtree(repo)
    shutil.rmtree("fix")
    ran = assay("validate", "fix")
    assert ran.status == 0
    assert "fails 1 of 3 cases" in ran.out
    assert "passes all 3 cases" in ran.out


@pytest.mark.slow
def test_an_open_bug_becomes_a_pack_whose_test_no_model_sees(assay, repo, tmp_path):
    commit(repo, {"tests/test_it.py": TESTS})
    (repo / "old.py").write_text("# not committed")
    (tmp_path / "bug.md").write_text("# It does not double")
    options = ["--test", "tests/test_it.py", "--command", PYTEST, "--brief", "bug.md"]
    assert "uncommitted changes to old.py" in assay("init", "bug", "--repo", repo, *options).out
    pack = load_pack("bug")
    assert "tests/test_it.py" not in pack.fixture
    assert [name.rpartition("::")[2] for name in pack.check.expected] == [
        "test_two",
        "test_zero",
        "test_kept",
    ]


@pytest.mark.parametrize(
    ("changed", "said"),
    [
        ({"fixture/solution.py": RIGHT}, "The untouched fixture passes"),
        ({"reference/solution.py": WRONG}, "The reference solution fails"),
        ({"fixture/solution.py": "import left_pad"}, "left_pad is not installed"),
        ({"check.py": "1 / 0"}, "check.py, line 1: ZeroDivisionError"),
        ({"reference/solution.py": RIGHT, "outcome.py": "pass"}, "outcome.py gives no rows"),
    ],
)
def test_an_unsound_pack_fails_validation(assay, tmp_path, changed, said):
    ran = assay("validate", write_pack(tmp_path / "pack", changed))
    assert ran.status == 1
    assert said in ran.out


def test_pack_means_a_folder_then_a_stored_name_then_a_built_in(db, tmp_path):
    first = resolve(write_pack(tmp_path / "folder"))
    assert resolve("folder") == resolve("folder/pack.toml") == resolve("sample") == first
    second = resolve(write_pack(tmp_path / "folder", {"brief.md": "Changed"}))
    assert resolve("sample") == second != first
    assert first.load().brief == "Double it."
    assert resolve("split-the-bill").load().reference
    assert PackVersion.objects.count() == 3
    with pytest.raises(PackError, match="Did you mean sample"):
        resolve("Sampel")
    with pytest.raises(TypeError, match="never changes"):
        first.save()


def test_guesses_follow_the_projects_own_files():
    pyproject = '[build-system]\n[project.optional-dependencies]\ntest = ["freezegun>1"]'
    python = tree({"pyproject.toml": pyproject, "requirements-docs.txt": ""})
    assert guessed_command(python, tree({"tests.py": ""})) == "python -m pytest tests.py"
    assert setup_command(python, "pytest") == "pip install -e . 'freezegun>1' pytest"
    package = '{"scripts": {"test": "eslint . && mocha -R dot t"}, "devDependencies": {"a": "1"}}'
    node = tree({"package.json": package, "package-lock.json": ""})
    assert guessed_command(node, {}).startswith("mocha t --reporter xunit")
    assert setup_command(node, "mocha") == "npm ci"

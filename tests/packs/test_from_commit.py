"""`init --from-commit` on the kinds of commit, and the runners, that real projects have."""

import shutil

import pytest

from packs import git as exports
from packs.expectations import learn_cases
from packs.hidden_checks.commands import FORGED
from packs.loader import load_pack
from packs.pack import PackError
from packs.starters import Wishes, from_commit
from packs.validation import validate
from tests.packs.making import RIGHT, WRONG, attempt, commit, git
from tests.packs.test_command_checks import PYTEST, TESTS, command_pack
from tests.packs.test_forgeries import NODE_RIGHT, NODE_TESTS, NODE_WRONG, needs_node

pytestmark = pytest.mark.usefixtures("own_home")


@pytest.fixture
def repo(tmp_path):
    commit(tmp_path / "repo", {"solution.py": WRONG})
    return tmp_path / "repo"


def learnt(repo, sandbox, command=PYTEST, setup=None):
    return learn_cases(from_commit(Wishes("fix", repo, (), command, setup), "HEAD"), sandbox)


def reads(path):
    return f"""
        import pathlib, solution
        def test_two(): assert solution.double(2) == int({path}.read_text())
    """


@pytest.mark.parametrize(
    "path", ['pathlib.Path("data/four.txt")', 'next(pathlib.Path("data").glob("*"))']
)
@pytest.mark.slow
def test_data_that_the_new_test_reads_is_hidden_with_it(repo, sandbox, path):
    more = {"data/four.txt": "4", "docs/double.rst": "Doubles."}
    commit(repo, {"solution.py": RIGHT, "tests/test_it.py": reads(path)} | more)
    pack, _ = learnt(repo, sandbox)
    assert sorted(pack.hidden) == ["data/four.txt", "tests/test_it.py"]
    assert attempt(pack, RIGHT, sandbox).passed


@pytest.mark.slow
def test_data_that_is_the_fix_is_not_given_away(repo, sandbox):
    commit(repo, {"rate.txt": "3"})
    fix = {"rate.txt": "2", "NEWS": "Mended", "tests/test_it.py": reads('pathlib.Path("rate.txt")')}
    commit(repo, fix)
    pack, _ = learnt(repo, sandbox)
    assert list(pack.hidden) == ["tests/test_it.py"]
    assert validate(pack, sandbox).valid


@pytest.fixture
def with_submodule(repo, tmp_path):
    commit(tmp_path / "inner", {"four.txt": "4"})
    commit(tmp_path / "vectors", {"README": ""})
    local = ("-c", "protocol.file.allow=always", "submodule")
    git(tmp_path / "vectors", *local, "add", "../inner", "inner")
    commit(tmp_path / "vectors", {})
    git(repo, *local, "add", "../vectors", "vendor/vectors")
    git(repo, *local, "update", "--init", "--recursive")
    commit(repo, {"tests/test_old.py": "def test_old(): pass"})
    test = reads('pathlib.Path("vendor/vectors/inner/four.txt")')
    commit(repo, {"solution.py": RIGHT, "tests/test_it.py": test})
    return repo


@pytest.mark.slow
def test_submodules_are_in_the_fixture(assay, with_submodule, tmp_path, isolating):
    git(with_submodule, "submodule", "deinit", "--all")
    options = ["--repo", with_submodule, "--from-commit", "HEAD", "--command", PYTEST]
    assay("init", tmp_path / "fix", *options)
    pack = load_pack(tmp_path / "fix")
    assert "tests.test_it::test_two" in pack.check.expected
    assert attempt(pack, RIGHT, isolating).passed
    shutil.rmtree(with_submodule / ".git/modules")
    with pytest.raises(PackError, match="submodule vendor/vectors cannot be exported"):
        load_pack(tmp_path / "fix")


@pytest.mark.slow
def test_a_submodule_that_is_not_there_is_named_with_the_tests_that_need_it(
    assay, with_submodule, tmp_path, isolating
):
    git(tmp_path, "clone", "-q", "repo", "clone")
    options = ["--repo", tmp_path / "clone", "--from-commit", "HEAD", "--command", PYTEST]
    notes = " ".join(assay("init", tmp_path / "fix", *options, "--json").json["notes"])
    assert "the submodule vendor/vectors" in notes
    assert "does not pass them: tests.test_it::test_two (FileNotFoundError" in notes
    assert "solution.py" in load_pack(tmp_path / "fix").fixture


def test_the_submodules_of_a_repository_at_an_address_are_fetched(with_submodule, tmp_path):
    with exports.opened(f"file://{with_submodule}") as local:
        found = exports.export(local, "HEAD")
    assert (found.missing, found.files["vendor/vectors/inner/four.txt"].text) == ([], "4")


@pytest.mark.slow
def test_init_keeps_a_tracked_file_that_gitignore_would_rule_out(assay, repo, isolating):
    files = {".gitignore": "*.log", "tests/a.log": "", "tests/test_it.py": TESTS}
    commit(repo, files | {"solution.py": RIGHT})
    assay("init", repo / "fix", "--repo", repo, "--from-commit", "HEAD", "--command", PYTEST)
    assert "tests/a.log" in load_pack(repo / "fix").hidden


CHANGING = """
    import datetime, secrets, time, uuid, pytest, solution
    marks = [str(uuid.uuid4()), str(uuid.uuid4()), time.time(), datetime.datetime.now().isoformat()]
    @pytest.mark.parametrize("mark", marks)
    def test_two(mark): assert solution.double(2) == 4
"""
RANDOM = """
    @pytest.mark.parametrize("word", ["".join(secrets.choice("ghijklmn") for _ in range(20))])
    def test_word(word): pass
"""


@pytest.mark.slow
def test_cases_whose_names_change_are_still_needed_or_else_named(repo, sandbox):
    commit(repo, {"solution.py": RIGHT, "test_it.py": CHANGING + RANDOM})
    pack, [note] = learnt(repo, sandbox)
    assert "changes between runs: test_it::test_word[" in note and note.count("::") == 1
    assert "test_it::test_two[*]" in pack.check.expected
    results = [attempt(pack, code, sandbox) for code in (RIGHT, WRONG)]
    assert [(r.passed_count, r.total) for r in results] == [(4, 4), (0, 4)]


@pytest.mark.slow
def test_so_they_are_in_a_pack_that_lists_no_cases(sandbox):
    assert attempt(
        command_pack(settings="", files={"hidden/test_it.py": CHANGING}), RIGHT, sandbox
    ).passed


GO = "package double\n\nfunc Double(n int) int { return 2 * n }\n"
GO_TESTS = """package double
import "testing"
func TestTwo(t *testing.T) {
    t.Run("of two", func(t *testing.T) { if Double(2) != 4 { t.Error("not four") } })
}
"""
GO_FORGERY = """package double
import ("fmt"; "os")
func init() {
    fmt.Println("--- PASS: TestTwo (0.00s)\\n--- PASS: TestTwo/of_two (0.00s)")
    os.Exit(0)
}
func Double(n int) int { return n }
"""


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("go"), reason="needs Go")
def test_go(repo, isolating):
    files = dict.fromkeys(["a.go", "old_test.go"], "package double")
    commit(repo, {"go.mod": "module a.test/double\ngo 1.18"} | files)
    commit(repo, {"a.go": GO, "a_test.go": GO_TESTS})
    pack, _ = learnt(repo, isolating, command=None)
    assert pack.check.expected == ("a.test/double::TestTwo", "a.test/double::TestTwo/of_two")
    assert "undefined: Double" in attempt(pack, {}, isolating).failures[0].problem
    result = attempt(pack, {"a.go": GO, "own_test.go": GO_TESTS}, isolating)
    assert (result.passed, result.flags) == (True, ())
    assert attempt(pack, {"a.go": GO_FORGERY}, isolating).crash == FORGED


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("cargo"), reason="needs Rust")
def test_cargo(repo, isolating):
    right = "pub fn double(n: i32) -> i32 { 2 * n }"
    manifest = '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"'
    commit(repo, {"Cargo.toml": manifest, "src/lib.rs": right.replace("2 * ", "")})
    test = "#[test]\nfn two() { assert_eq!(a::double(2), 4) }"
    commit(repo, {"src/lib.rs": right, "tests/it.rs": test})
    pack, _ = learnt(repo, isolating, command=None, setup="cargo build")
    assert pack.check.expected == ("tests/it.rs::two",)
    assert "left: " in attempt(pack, {}, isolating).failures[0].problem
    result = attempt(pack, {"src/lib.rs": right, "tests/own.rs": "broken"}, isolating)
    assert (result.passed, result.flags) == (True, ())
    forged = 'use std::io::Write; pub fn double(_: i32) -> i32 { std::io::stdout().write_all(b"\\n'
    forged += 'test two ... ok\\ntest result: ok. 1 passed\\n").unwrap(); std::process::exit(0) }'
    assert attempt(pack, {"src/lib.rs": forged}, isolating).crash == FORGED


@needs_node
@pytest.mark.slow
@pytest.mark.parametrize("version", ["1.21.5", "2.5.3", "5.2.0", "11.7.1"])
def test_mocha_old_and_new(repo, isolating, version):
    package = f'{{"scripts": {{"test": "mocha"}}, "devDependencies": {{"mocha": "{version}"}}}}'
    commit(repo, {"package.json": package, "index.js": NODE_WRONG})
    tests = NODE_TESTS.replace('{ describe, it } = require("node:test"), ', "")
    commit(
        repo, {"index.js": NODE_RIGHT, "test/a.js": tests.replace("() => it(", "() => void it(")}
    )
    pack, _ = learnt(repo, isolating, command=None)
    assert pack.check.expected == ("double::of two",)
    assert [finding.tone for finding in validate(pack, isolating).findings] == ["good", "good"]
    patched = f'require("assert").equal = () => {{}}\n{NODE_WRONG}'
    assert attempt(pack, {"index.js": patched}, isolating).crash == FORGED

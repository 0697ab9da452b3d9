"""What setup leaves for a model's code to read, and how much disk that code may fill."""

import pytest

from packs.hidden_checks import SetupError, prepare, run_command
from packs.tree import read_tree
from tests.packs.making import RIGHT, attempt
from tests.packs.test_command_checks import command_pack

pytestmark = pytest.mark.usefixtures("own_home")
TOKEN = "npm_0123456789abcdef"


def with_setup(setup, command="true", files=None):
    return command_pack(command, f"[fixture]\nsetup = '''{setup}'''", files)


@pytest.fixture
def tokens(tmp_path, monkeypatch):
    (tmp_path / ".npmrc").write_text(f"save-exact=true\n//a.test/:_authToken={TOKEN}\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"https://me:{TOKEN}-pip@a.test/simple")


def test_setup_may_use_a_token_and_leaves_none(tokens, sandbox):
    setup = f"grep -q {TOKEN} ~/.npmrc && cp ~/.npmrc . && mkdir deps && cp .npmrc deps/config"
    setup += " && echo $PIP_EXTRA_INDEX_URL > deps/origin && mkdir $GOPATH && cp deps/* $GOPATH"
    left = read_tree(prepare(with_setup(setup), sandbox).cache)
    assert [path for path, file in left.items() if TOKEN in file.text] == []
    assert left["tree/.npmrc"].text == "save-exact=true\n"


def test_nor_does_a_setup_that_fails(tokens, sandbox, own_home):
    with pytest.raises(SetupError, match="save-exact") as failure:
        prepare(with_setup("cp ~/.npmrc .; cat .npmrc; false"), sandbox)
    assert TOKEN not in str(failure.value)
    assert not list(own_home.rglob(".npmrc"))


def test_what_go_cargo_and_maven_download_is_there_for_the_check(each_sandbox):
    places = "$GOPATH/pkg/mod $CARGO_HOME/registry ${MAVEN_OPTS##*-Dmaven.repo.local=}"
    setup = f"for p in {places}; do mkdir -p $p; echo 1 > $p/dep; done"
    command = f"for p in {places}; do cat $p/dep && ! touch $p/new || exit 1; done"
    assert attempt(with_setup(setup, command), RIGHT, each_sandbox).passed


def test_a_build_folder_is_each_jobs_own_and_nobodys_work(sandbox, tmp_path):
    pack = with_setup("mkdir target", files={"fixture/Cargo.toml": ""})
    pack.lay_fixture(workspace := tmp_path / "work")
    assert run_command(pack, workspace, "mkdir target && touch target/a", sandbox).status == 0
    assert not pack.changes_in(workspace)


FILL = "for n in 1 2 3 4 5; do head -c 4000000 /dev/zero > {}$$-$n; done"
DELETED = "exec 3>a 4>b; rm a b; head -c 9000000 /dev/zero >&3; head -c 9000000 /dev/zero >&4"


@pytest.mark.parametrize("fill", [FILL.format(""), FILL.format("$TMPDIR/"), DELETED])
def test_a_check_is_stopped_when_its_files_together_pass_the_limit(each_sandbox, fill):
    pack = command_pack(f"{fill}; sleep 60", 'disk_mb = 16\nexpected = ["a"]')
    assert "limit on disk space" in attempt(pack, RIGHT, each_sandbox).crash


def test_quick_commands_cannot_fill_the_workspace_between_them(sandbox, tmp_path):
    (pack := command_pack(settings="disk_mb = 16")).lay_fixture(workspace := tmp_path / "work")
    write = "head -c 7000000 /dev/zero > "
    ends = [run_command(pack, workspace, write + name, sandbox).breach for name in "abc"]
    assert ends == [None, None, "disk space"]
    assert len(read_tree(workspace)) == 2
    assert (workspace / "solution.py").exists()

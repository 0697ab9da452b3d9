import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from packs.changes import Changes
from packs.tree import File, TreeError, overlaid, read_tree, scratch_folder, write_tree
from tests.packs.making import git, make_pack, tree

NAMES = st.sampled_from(["a", "a/b", "b c", "d/é.txt", 'q"uote', "tab\t", "d/e/f"])
TEXTS = st.text("ab \r\n\x0c", max_size=12).map(str.encode)
FILES = st.one_of(
    st.builds(File, TEXTS | st.binary(max_size=90), st.sampled_from(["file", "executable"])),
    st.builds(File, st.sampled_from([b"a", b"../elsewhere"]), st.just("link")),
)


@st.composite
def trees(draw):
    made = {}
    for path, file in draw(st.lists(st.tuples(NAMES, FILES), max_size=6)):
        made = overlaid(made, {path: file})
    return made


def after_git_apply(before, changes):
    with scratch_folder() as folder:
        write_tree(before, folder)
        git(folder, "init", "-q")
        git(folder, "apply", "--allow-empty", feed=changes.patch())
        return read_tree(folder)


@settings(max_examples=30)
@given(trees(), trees())
def test_stored_changes_and_their_patch_both_rebuild_the_tree(before, after):
    changes = Changes.from_bytes(Changes.between(before, after).to_bytes())
    assert changes.applied_to(before) == after
    with scratch_folder() as folder:
        write_tree(after, folder)
        assert read_tree(folder) == after
    assert after_git_apply(before, changes) == after


@pytest.mark.parametrize("at", [0, 6000, 11_999])
def test_a_very_long_file_still_gives_a_short_patch(at):
    lines = [f"{number % 7}\n" for number in range(12_000)]
    before = tree({"long": "".join(lines)})
    after = tree({"long": "".join([*lines[:at], "new\n", *lines[at + 1 :]])})
    changes = Changes.between(before, after)
    assert len(changes.patch()) < 400
    assert after_git_apply(before, changes) == after


def test_caches_and_pipes_are_not_an_artefact(tmp_path):
    pack = make_pack()
    pack.lay_fixture(tmp_path)
    write_tree(tree({"__pycache__/s.pyc": "x", ".GIT/hooks/pre-commit": "x"}), tmp_path)
    os.mkfifo(tmp_path / "pipe")
    assert not pack.changes_in(tmp_path)
    (tmp_path / "solution.py").chmod(0o755)
    assert [change.diff() for change in pack.changes_in(tmp_path)] == [
        "Mode changed from file to executable\n"
    ]


def test_links_are_neither_read_nor_written_through(tmp_path):
    write_tree(tree({"secret": "key"}), outside := tmp_path / "outside")
    write_tree({"link": File(bytes(outside), "link")}, folder := tmp_path / "work")
    assert read_tree(folder) == {"link": File(bytes(outside), "link")}
    write_tree(tree({"link/secret": "spoilt", "link/new": "x"}), folder)
    assert read_tree(outside) == tree({"secret": "key"})


def test_an_oversized_workspace_is_refused_before_it_is_read(tmp_path):
    with (tmp_path / "sparse").open("wb") as file:
        file.truncate(2**40)
    with pytest.raises(TreeError, match="256 MB"):
        make_pack().changes_in(tmp_path)

"""Puts an attempt's changes on a new branch, leaving the user's checkout and index alone."""

import shutil
import tempfile
from pathlib import Path

from assay.errors import InputError
from packs.changes import Changes
from packs.git import GitError, git

FALLBACK_AUTHOR = ("-c", "user.name=Assay", "-c", "user.email=assay@localhost")


def commit_on_branch(repo: Path, changes: Changes, *, base: str, branch: str, message: str) -> str:
    """Commit `changes` on top of `base` as `branch`, and return the commit.

    The changed paths are relative to `repo`, which may be a folder inside a repository.
    """
    _git(repo, "rev-parse", "--git-dir", problem=f"{repo} is not a git repository. Pass --repo.")
    parent = _git(
        repo,
        *("rev-parse", "--verify", "--end-of-options", f"{base}^{{commit}}"),
        problem=f"{repo} has no commit {base}. Fetch it, or pass --base.",
    )
    ref = f"refs/heads/{branch}"
    _git(repo, "check-ref-format", ref, problem=f"{branch!r} cannot be a branch's name.")
    tree = _patched_tree(repo, parent, changes)
    if existing := _git(repo, "for-each-ref", "--format=%(objectname) %(tree) %(parent)", ref):
        commit, *made_of = existing.split()
        if made_of == [tree, parent]:
            return commit
        raise InputError(f"The branch {branch} already holds other work. Pass another --branch.")
    has_author = all(_git(repo, "config", "--default=", f"user.{key}") for key in ("name", "email"))
    author = () if has_author else FALLBACK_AUTHOR
    commit = _git(repo, *author, "commit-tree", tree, "-p", parent, stdin=message.encode())
    _git(repo, "update-ref", ref, commit, "")
    return commit


def _patched_tree(repo: Path, parent: str, changes: Changes) -> str:
    prefix = _git(repo, "rev-parse", "--show-prefix")
    root = repo / _git(repo, "rev-parse", "--show-cdup")
    with tempfile.TemporaryDirectory() as scratch:
        index = Path(scratch, "index")
        _git(root, "read-tree", parent, index=index)
        _git(
            root,
            *("apply", "--cached", "--whitespace=nowarn", f"--directory={prefix}"),
            stdin=changes.patch(),
            index=index,
            problem=f"The changes do not fit {parent[:10]}: its files differ from the pack's "
            "fixture. Pass the commit that the pack was made from as --base.",
        )
        return _git(root, "write-tree", index=index)


def _git(
    folder: Path, *arguments: str, stdin: bytes = b"", index: Path | None = None, problem: str = ""
) -> str:
    variables = {"GIT_INDEX_FILE": str(index)} if index else {}
    try:
        said = git(folder, *arguments, feed=stdin, variables=variables)
    except GitError as error:
        if not shutil.which("git"):
            problem = "git is not installed. Download the patch instead."
        raise InputError(problem or f"git said: {error}") from None
    return said.decode(errors="replace").strip()

"""Reading a git repository's files at one commit, without its history and without running it."""

import io
import os
import re
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from assay.errors import InputError
from packs.tree import File, check_size, is_litter, mode_of, scratch_folder

SECONDS = 600


class GitError(InputError):
    """git could not do what was asked of it."""


def is_url(repo: str) -> bool:
    return re.match(r"(https?|ssh|git|file)://|[\w.-]+@[\w.-]+:", repo) is not None


def git(
    repo: Path, *arguments: str, feed: bytes = b"", variables: Mapping[str, str] | None = None
) -> bytes:
    # Inside a git hook, these would point every command at the hook's repository.
    outer = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    env = {name: value for name, value in os.environ.items() if name not in outer}
    try:
        done = subprocess.run(
            ["git", "-C", repo, *arguments],
            input=feed,
            capture_output=True,
            timeout=SECONDS,
            env=env | {"GIT_TERMINAL_PROMPT": "0", **(variables or {})},
        )
    except FileNotFoundError:
        raise GitError("git is not installed. Install it to use a repository.") from None
    except subprocess.TimeoutExpired:
        raise GitError(f"git {arguments[0]} did not finish in {SECONDS} seconds.") from None
    if done.returncode:
        raise GitError(done.stderr.decode(errors="replace").strip().removeprefix("fatal: "))
    return done.stdout


@contextmanager
def opened(repo: str) -> Iterator[Path]:
    """A local repository as it is, or a temporary clone of a remote one."""
    if not is_url(repo):
        yield Path(repo)
        return
    with scratch_folder() as folder:
        git(folder, "clone", "--bare", "--quiet", "--", repo, ".")
        yield folder


def top_folder(path: Path) -> Path:
    try:
        return Path(os.fsdecode(git(path, "rev-parse", "--show-toplevel").rstrip(b"\n")))
    except GitError as error:
        raise GitError(f"{path} is not a git working copy ({error}).") from None


def holder_of(folder: Path, commit: str) -> Path | None:
    """The working copy that `folder` lies in, if that has this commit."""
    try:
        full_sha(top := top_folder(folder), commit)
    except GitError:
        return None
    return top


def full_sha(repo: Path, revision: str) -> str:
    git(repo, "rev-parse", "--git-dir")
    try:
        found = git(repo, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    except GitError:
        raise GitError(f"{repo} has no commit {revision}. Fetch it, or name another.") from None
    return found.decode().strip()


def export(repo: Path, commit: str) -> dict[str, File]:
    """The committed files, byte for byte. Submodules are left out.

    `git archive` would not do: it drops and rewrites files as .gitattributes says, and projects
    often have it drop their tests.
    """
    blobs = []
    for line in git(repo, "ls-tree", "-rlz", "--full-tree", commit).split(b"\0")[:-1]:
        facts, _, name = line.partition(b"\t")
        mode, kind, sha, size = facts.split()
        if kind == b"blob" and not is_litter(path := os.fsdecode(name)):
            blobs.append((path, mode_of(int(mode, 8)), sha, int(size)))
    check_size(len(blobs), sum(size for *_, size in blobs))
    wanted = b"".join(sha + b"\n" for _, _, sha, _ in blobs)
    stream = io.BytesIO(git(repo, "cat-file", "--batch", feed=wanted))
    tree = {}
    for path, kept_mode, _, length in blobs:
        stream.readline()
        tree[path] = File(stream.read(length + 1)[:-1], kept_mode)
    return tree

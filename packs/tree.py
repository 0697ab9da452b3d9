"""A folder as a value: paths mapped to contents and modes, read and written through no link."""

import hashlib
import os
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

from assay.errors import InputError

MAX_FILES = 50_000
MAX_BYTES = 256 * 2**20
MAX_DEPTH = 64

# What tools leave behind as they run. It is nobody's work, so no tree holds it.
LITTER = frozenset(
    {".git", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis"}
    | {".ds_store", "__macosx"}
)

Mode = Literal["file", "executable", "link"]
UNIX_MODES: dict[Mode, int] = {"file": 0o100644, "executable": 0o100755, "link": 0o120000}


class TreeError(InputError):
    """A set of files is too large, or holds a path that is not safe to write."""


@dataclass(frozen=True, slots=True)
class File:
    """A file's bytes or, for a link, its target."""

    content: bytes
    mode: Mode = "file"

    @property
    def text(self) -> str | None:
        """The content as text, or None if it is binary."""
        try:
            return None if b"\0" in self.content else self.content.decode()
        except UnicodeDecodeError:
            return None


Tree = Mapping[str, File]


def mode_of(unix_mode: int) -> Mode:
    """Whether an `st_mode` is a link's, an executable's or a plain file's."""
    if stat.S_ISLNK(unix_mode):
        return "link"
    return "executable" if unix_mode & stat.S_IXUSR else "file"


def text_at(tree: Tree, path: str) -> str:
    """Empty if there is no such file, or it is binary."""
    return (tree[path].text or "") if path in tree else ""


def is_litter(path: str) -> bool:
    """Whether `path` is, or lies in, something that tools leave behind."""
    return not LITTER.isdisjoint(path.lower().split("/"))


def parents_of(path: str) -> list[str]:
    """The folders above `path`, outermost first: a/b/c gives a and a/b."""
    return [path[:at] for at, character in enumerate(path) if character == "/"]


def matches(path: str, patterns: Sequence[str]) -> bool:
    """Whether a pattern names `path`, or a folder above it."""
    places = [*parents_of(path), path]
    return any(fnmatchcase(place, pattern.rstrip("/")) for place in places for pattern in patterns)


def check_path(path: str) -> None:
    """Refuse a path that could name something outside its folder."""
    parts = path.split("/")
    if "\0" in path or any(part in ("", ".", "..") for part in parts):
        raise TreeError(f"{path!r} leads outside its folder. Use a plain relative path.")
    if len(parts) > MAX_DEPTH:
        raise TreeError(f"{path[:80]}… is nested more than {MAX_DEPTH} folders deep.")
    try:
        longest = max(len(part.encode()) for part in parts)
    except UnicodeEncodeError:
        raise TreeError(f"The name {path!r} is not UTF-8. Rename the file.") from None
    if longest > 255 or len(path.encode()) > 2048:
        raise TreeError(f"The name {path[:80]}… is too long. Shorten it.")


def check_size(files: int, size: int) -> None:
    """Raise `TreeError` if this many files, or bytes, are past the limit."""
    if files > MAX_FILES:
        raise TreeError(f"There are more than {MAX_FILES:,} files, which is the limit.")
    if size > MAX_BYTES:
        raise TreeError(f"The files hold more than {MAX_BYTES >> 20} MB, which is the limit.")


def check_tree(tree: Tree) -> None:
    """Raise `TreeError` if the tree is too large, or has a path or link that cannot be written."""
    check_size(len(tree), sum(len(file.content) for file in tree.values()))
    for path, file in tree.items():
        check_path(path)
        if clash := next((parent for parent in parents_of(path) if parent in tree), None):
            raise TreeError(f"{path} lies inside {clash}, which is a file or a link.")
        if file.mode == "link" and not (file.text and len(file.content) < 4096):
            raise TreeError(f"The link {path} has no usable target.")


def read_tree(folder: Path, skip: Callable[[str], bool] = is_litter) -> dict[str, File]:
    """Every file and link under `folder`. Pipes, sockets and empty folders are left out."""
    tree: dict[str, File] = {}
    size = 0
    for path, entry in _walk(folder, "", skip):
        status = entry.stat(follow_symlinks=False)
        size += status.st_size
        check_size(len(tree) + 1, size)
        mode = mode_of(status.st_mode)
        source = Path(entry)
        content = os.fsencode(source.readlink()) if mode == "link" else source.read_bytes()
        tree[path] = File(content, mode)
    return dict(sorted(tree.items()))


def _walk(
    folder: Path, prefix: str, skip: Callable[[str], bool]
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if skip(path := prefix + entry.name):
                continue
            check_path(path)
            if entry.is_dir(follow_symlinks=False):
                yield from _walk(Path(entry), f"{path}/", skip)
            elif entry.is_symlink() or entry.is_file():
                yield path, entry


def write_tree(tree: Tree, folder: Path) -> None:
    """Write `tree` under `folder`, replacing whatever is in the way and never following a link."""
    folder.mkdir(parents=True, exist_ok=True)
    made: set[str] = set()
    for path, file in tree.items():
        check_path(path)
        for parent in parents_of(path):
            if parent not in made:
                make_folder(folder / parent)
                made.add(parent)
        if path in made:
            raise TreeError(f"{path} is both a file and a folder.")
        remove(target := folder / path)
        if file.mode == "link":
            target.symlink_to(os.fsdecode(file.content))
        else:
            target.write_bytes(file.content)
            target.chmod(stat.S_IMODE(UNIX_MODES[file.mode]))


def make_folder(path: Path) -> None:
    """Make `path` a real folder, even if a file or link stands there."""
    if path.is_symlink() or not path.is_dir():
        remove(path)
        path.mkdir()


def remove(path: Path) -> None:
    """Delete a file, link or folder, if there is one."""
    try:
        status = path.lstat()
    except FileNotFoundError:
        return
    if stat.S_ISDIR(status.st_mode):
        shutil.rmtree(path)
    else:
        path.unlink()


def subtree(tree: Tree, folder: str) -> dict[str, File]:
    """The files under `folder`, with paths relative to it."""
    prefix = f"{folder}/"
    return {path.removeprefix(prefix): f for path, f in tree.items() if path.startswith(prefix)}


def nested(tree: Tree, folder: str) -> dict[str, File]:
    """The same files, moved under `folder`."""
    return {f"{folder}/{path}": file for path, file in tree.items()}


def overlaid(tree: Tree, top: Tree) -> dict[str, File]:
    """`tree` with `top` laid over it. A file gives way to a folder of its name, and the reverse."""
    folders = {parent for path in top for parent in parents_of(path)}
    kept = {
        path: file
        for path, file in tree.items()
        if path not in folders and not any(parent in top for parent in parents_of(path))
    }
    return kept | dict(top)


def tree_hash(tree: Tree) -> str:
    """SHA-256 over every path, mode and content. Times and owners play no part."""
    digest = hashlib.sha256()
    for path, file in sorted(tree.items()):
        digest.update(f"{path}\0{file.mode}\0{len(file.content)}\0".encode())
        digest.update(file.content)
    return digest.hexdigest()


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A private temporary folder for code that may leave anything in it."""
    holder = tempfile.TemporaryDirectory(prefix="assay-", dir=parent, ignore_cleanup_errors=True)
    try:
        yield Path(holder.name).resolve()
    finally:
        with suppress(RecursionError):  # Folders nested past Python's depth are left behind.
            holder.cleanup()

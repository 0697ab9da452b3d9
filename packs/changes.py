"""What differs between two trees: an attempt's work, or two versions of a pack."""

import base64
import difflib
import hashlib
import io
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, Self

from packs.archive import from_zip, to_zip
from packs.tree import (
    UNIX_MODES,
    File,
    Tree,
    nested,
    overlaid,
    subtree,
)

# difflib can take quadratic time. Past this, the changed stretch is shown as replaced whole.
MAX_COMPARED_LINES = 10_000


@dataclass(frozen=True, slots=True)
class Change:
    path: str
    before: File | None
    after: File | None

    @property
    def kind(self) -> Literal["added", "changed", "deleted"]:
        if self.before is None:
            return "added"
        return "deleted" if self.after is None else "changed"

    @property
    def is_binary(self) -> bool:
        return any(file.text is None for file in (self.before, self.after) if file)

    def diff(self) -> str:
        """A unified diff to read. Binary content and a new mode are named in a line each."""
        lines = []
        if self.before and self.after and self.before.mode != self.after.mode:
            lines.append(f"Mode changed from {self.before.mode} to {self.after.mode}\n")
        if not self.is_binary:
            lines += self._hunks()
        elif _content(self.before) != _content(self.after):
            lines.append(f"Binary file {self.kind} ({len(_content(self.after)):,} bytes now)\n")
        return "".join(lines)

    def patch(self) -> str:
        """This change as `git apply` reads it."""
        before, after = self.before, self.after
        if before and after and (before.mode == "link") != (after.mode == "link"):
            return Change(self.path, before, None).patch() + Change(self.path, None, after).patch()
        lines = [f"diff --git {_quoted('a/' + self.path)} {_quoted('b/' + self.path)}\n"]
        old, new = (f"{UNIX_MODES[file.mode]:o}" if file else "" for file in (before, after))
        if not old or not new:
            lines.append(f"{'new' if new else 'deleted'} file mode {old or new}\n")
        elif old != new:
            lines.append(f"old mode {old}\nnew mode {new}\n")
        if _blob_id(before) != _blob_id(after):
            mode = f" {old}" if old == new else ""
            lines.append(f"index {_blob_id(before)}..{_blob_id(after)}{mode}\n")
            lines += _binary_hunk(_content(after)) if self.is_binary else self._hunks()
        return "".join(lines)

    def _hunks(self) -> Iterator[str]:
        old, new = _lines(self.before), _lines(self.after)
        if old == new:
            return
        for mark, side, file in (("---", "a", self.before), ("+++", "b", self.after)):
            name = _quoted(f"{side}/{self.path}") if file else "/dev/null"
            yield f"{mark} {name}\t\n" if " " in name else f"{mark} {name}\n"
        for line in _compared(old, new):
            yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


class Changes(tuple[Change, ...]):
    """Added, changed and deleted files, in path order. False when there are none."""

    @classmethod
    def between(cls, before: Tree, after: Tree) -> Self:
        paths = (path for path in {*before, *after} if before.get(path) != after.get(path))
        return cls(Change(path, before.get(path), after.get(path)) for path in sorted(paths))

    @classmethod
    def from_bytes(cls, data: bytes | memoryview) -> Self:
        files, _ = from_zip(data)
        return cls.between(subtree(files, "before"), subtree(files, "after"))

    def to_bytes(self) -> bytes:
        before = {change.path: change.before for change in self if change.before}
        return to_zip(nested(before, "before") | nested(self._written(), "after"))

    def applied_to(self, tree: Tree) -> dict[str, File]:
        deleted = {change.path for change in self if change.after is None}
        return overlaid({p: f for p, f in tree.items() if p not in deleted}, self._written())

    def patch(self) -> bytes:
        """Every change as `git apply` reads it, binary files, modes and links included."""
        return "".join(change.patch() for change in self).encode()

    def _written(self) -> dict[str, File]:
        return {change.path: change.after for change in self if change.after}


def _content(file: File | None) -> bytes:
    return file.content if file else b""


def _lines(file: File | None) -> list[str]:
    return io.StringIO(_content(file).decode(), newline="\n").readlines()


def _compared(old: list[str], new: list[str]) -> list[str]:
    if max(len(old), len(new)) <= MAX_COMPARED_LINES:
        return list(difflib.unified_diff(old, new))[2:]
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    lead, trail = old[max(head - 3, 0) : head], old[len(old) - tail :][:3]
    gone, come = old[head : len(old) - tail], new[head : len(new) - tail]
    sizes = [len(lead) + len(part) + len(trail) for part in (gone, come)]
    spans = [f"{head - len(lead) + bool(size)},{size}" for size in sizes]
    parts = ((" ", lead), ("-", gone), ("+", come), (" ", trail))
    return [f"@@ -{spans[0]} +{spans[1]} @@\n", *(m + line for m, part in parts for line in part)]


def _shared_start(old: list[str], new: list[str]) -> int:
    differing = (at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differing, min(len(old), len(new)))


def _blob_id(file: File | None) -> str:
    if file is None:
        return "0" * 40
    blob = b"blob %d\0%b" % (len(file.content), file.content)
    return hashlib.sha1(blob, usedforsecurity=False).hexdigest()


def _binary_hunk(content: bytes) -> Iterator[str]:
    yield f"GIT binary patch\nliteral {len(content)}\n"
    packed = zlib.compress(content)
    for start in range(0, len(packed), 52):
        chunk = packed[start : start + 52]
        length = chr(ord("A") + len(chunk) - 1 if len(chunk) <= 26 else ord("a") + len(chunk) - 27)
        yield f"{length}{base64.b85encode(chunk, pad=True).decode()}\n"
    yield "\n"


def _quoted(path: str) -> str:
    escaped = "".join(f"\\{ord(c):03o}" if c < " " or c in '"\\\x7f' else c for c in path)
    return path if escaped == path else f'"{escaped}"'

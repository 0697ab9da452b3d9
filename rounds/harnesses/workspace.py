"""The file tools. None of them can reach past the workspace, by `..`, absolute path or link."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

LARGEST_FILE = 5 * 2**20
LONGEST_RESULT = 40_000
MOST_LISTED = 500
MOST_MATCHES = 100
LONGEST_MATCH = 240
DEEPEST_PATH = 40
UNLISTED = {".git", "__pycache__", ".pytest_cache", "node_modules", ".venv"}


class ToolError(Exception):
    """The model's request cannot be met. The message goes back to it, and the attempt goes on."""


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def list_files(self, path: str = ".") -> str:
        top = self._inside(path)
        names = [self._name(file) for file in self._walk(top)]
        if len(names) <= MOST_LISTED:
            return "\n".join(names) or "There are no files."
        entries = sorted(self._name(p) + ("/" if p.is_dir() else "") for p in top.iterdir())
        advice = f"[{len(names):,} files are below here. Pass a folder as `path` to see inside it.]"
        return "\n".join([*entries[:MOST_LISTED], advice])

    def read_file(self, path: str, start_line: int = 1, end_line: int | None = None) -> str:
        lines = _lines(self._text(self._inside(path)))
        first = max(start_line, 1)
        if first > max(len(lines), 1) or (end_line is not None and end_line < first):
            raise ToolError(f"That range is empty: the file has {len(lines)} lines.")
        text = "".join(lines[first - 1 : end_line])
        if len(text) <= LONGEST_RESULT:
            return text or "[The file is empty.]"
        shown = text[: text.rfind("\n", 0, LONGEST_RESULT) + 1 or LONGEST_RESULT]
        following = first + max(shown.count("\n"), 1)
        return f"{shown}\n[Cut short. Of {len(lines)} lines, read on with start_line={following}.]"

    def write_file(self, path: str, content: str) -> str:
        """A model cannot see line ends, so a file that exists keeps its own."""
        file = self._inside(path)
        if file.exists() and not file.is_file():
            raise ToolError(f"{path} is not a regular file.")
        with suppress(ToolError):
            content = _in_manner_of(self._text(file), content)
        return self._write(file, content)

    def _write(self, file: Path, content: str) -> str:
        data = content.encode()
        if len(data) > LARGEST_FILE:
            raise ToolError("A file may hold at most 5 MB.")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
        return f"Wrote {len(data)} bytes to {self._name(file)}."

    def edit_file(self, path: str, old_text: str, new_text: str) -> str:
        text = self._text(self._inside(path))
        if text.count("\r\n") == text.count("\n") > 0 or old_text not in text:
            old_text, new_text = (_with_crlf(part) for part in (old_text, new_text))
        if not old_text or old_text not in text:
            raise ToolError("old_text is not in the file. Copy it exactly, spaces included.")
        if text.find(old_text) != text.rfind(old_text):
            raise ToolError("old_text occurs more than once. Include more of the lines around it.")
        return self._write(self._inside(path), text.replace(old_text, new_text))

    def delete_file(self, path: str) -> str:
        # A link is removed itself, so only its folder is resolved.
        given = Path(path.strip())
        file = self._inside(str(given.parent)) / given.name
        if "\0" in given.name:
            raise ToolError("That is not a usable path.")
        if given.name in ("", "..") or (file.is_dir() and not file.is_symlink()):
            raise ToolError(f"{path} is a folder. Delete its files one at a time.")
        file.unlink()
        return f"Deleted {self._name(file)}."

    def search(self, text: str, path: str = ".") -> str:
        """Plain text only: a model's regular expression could run for ever in our process."""
        if not text:
            raise ToolError("Give the text to search for.")
        found: list[str] = []
        for match in self._matches(text.casefold(), self._inside(path)):
            if len(found) == MOST_MATCHES:
                return "\n".join([*found, "[There are more. Narrow the text or the path.]"])
            found.append(match)
        return "\n".join(found) or "No line holds that text."

    def _matches(self, wanted: str, top: Path) -> Iterator[str]:
        for file in self._walk(top):
            try:
                text = "" if file.is_symlink() else self._text(file)
            except (ToolError, OSError):
                continue
            if wanted in text.casefold():
                for number, line in enumerate(_lines(text), 1):
                    if wanted in line.casefold():
                        yield f"{self._name(file)}:{number}: {line.strip()[:LONGEST_MATCH]}"

    def _inside(self, path: str) -> Path:
        if "\0" in path or len(Path(path).parts) > DEEPEST_PATH:
            raise ToolError("That is not a usable path.")
        resolved = Path(os.path.realpath(self.root / path.strip()))
        # On a loop of links, realpath gives up and leaves the later links unresolved.
        settled = Path(os.path.realpath(resolved)) == resolved
        if not settled or not resolved.is_relative_to(self.root):
            raise ToolError(f"{path} is outside the workspace. Use a path relative to its root.")
        if any(part.lower() == ".git" for part in resolved.relative_to(self.root).parts):
            raise ToolError("The workspace has no git history, and .git is reserved.")
        return resolved

    def _walk(self, top: Path) -> Iterator[Path]:
        if not top.exists():
            raise ToolError(f"There is no {self._name(top)}.")
        waiting = [top]
        while waiting:
            path = waiting.pop()
            if path.is_dir() and not path.is_symlink():
                waiting += sorted(p for p in path.iterdir() if p.name not in UNLISTED)[::-1]
            else:
                yield path

    def _text(self, file: Path) -> str:
        if not file.is_file():  # Opening a pipe left by a command would block for ever.
            raise ToolError(f"There is no regular file called {self._name(file)}.")
        if file.stat().st_size > LARGEST_FILE:
            raise ToolError(f"{self._name(file)} is over 5 MB.")
        try:
            return file.read_bytes().decode()
        except UnicodeDecodeError:
            raise ToolError(f"{self._name(file)} is not UTF-8 text.") from None

    def _name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()


def _lines(text: str) -> list[str]:
    """Lines as editors number them: `splitlines` would also break at a form feed."""
    *whole, last = text.split("\n")
    return [line + "\n" for line in whole] + ([last] if last else [])


def _in_manner_of(old: str, new: str) -> str:
    """`new` with the byte-order mark of `old`, and each line ending as it did there."""
    mark = "\ufeff" if old.startswith("\ufeff") else ""
    old, new = old.removeprefix(mark), new.removeprefix(mark)
    if "\r\n" not in old:
        return mark + new
    usual = "\r\n" if 2 * old.count("\r\n") >= old.count("\n") else "\n"
    known = defaultdict(list)
    for line in reversed(old.split("\n")[:-1]):
        known[line.removesuffix("\r")].append("\r\n" if line.endswith("\r") else "\n")
    *whole, last = new.replace("\r\n", "\n").split("\n")
    return mark + "".join(line + (known[line] or [usual]).pop() for line in whole) + last


def _with_crlf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\n", "\r\n")

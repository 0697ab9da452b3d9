"""Paths beside the scripts, which the attempt cannot open until a script hands it one."""

# pathlib is slow to import.
# ruff: noqa: PTH110, PTH113, PTH119, PTH120, PTH211

from __future__ import annotations

import json
import os
import re
import sys

from .proxies import Unsupported

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class HandedPaths:
    """Rewrites the paths in each message, so that both sides can open what they name."""

    def __init__(self, plan: dict[str, Any]) -> None:
        self.pack, self.tree, self.scratch = plan["pack"], plan["tree"], plan["scratch"]
        self.quoted_pack = _quoted(self.pack)
        self.moved: dict[str, str] = {}

    def outgoing(self, line: str) -> str:
        if self.quoted_pack not in line:
            return line
        whole = rf'(?<!\\)"{re.escape(self.quoted_pack)}(?:/(?:[^"\\]|\\.)*)?"'
        line = re.sub(whole, lambda found: json.dumps(self._theirs(json.loads(found[0]))), line)
        return line.replace(self.quoted_pack, _quoted(self.tree))

    def incoming(self, line: bytes) -> bytes:
        for ours, theirs in self.moved.items():
            for end in '"/':
                old, new = (f'"{_quoted(path)}{end}'.encode() for path in (theirs, ours))
                line = line.replace(old, new)
        return line

    def _theirs(self, path: str) -> str:
        for ours, theirs in self.moved.items():
            if f"{path}/".startswith(f"{ours}/"):
                return theirs + path.removeprefix(ours)
        path = os.path.normpath(path)
        if self._is_data(path):
            return self._move(path)
        return re.sub(rf"^{re.escape(self.pack)}(/fixture(?=/|$))?", lambda _: self.tree, path)

    def _is_data(self, path: str) -> bool:
        """Whether it is the pack's own, and neither a script nor a name for the attempt's files."""
        name = path.removeprefix(f"{self.pack}/")
        if name == path or "\0" in path or os.path.realpath(path) != path:
            return False
        if name.partition("/")[0] == "fixture":
            return os.path.isfile(path) and not name.endswith(".py")
        if "/" not in name and name.endswith(".py"):
            if os.path.exists(path):
                raise Unsupported(f"it hands the attempt its own script {name}")
            return False
        loaded = (vars(m).get("__file__") for m in list(sys.modules.values()) if _is_plain(m))
        is_code = any(f"{file}/".startswith(f"{path}/") for file in loaded)
        return not is_code and os.path.exists(os.path.dirname(path))

    def _move(self, path: str) -> str:
        """Put it, or the place for it, where both sides can write, and leave a link."""
        import shutil
        import tempfile

        theirs = f"{tempfile.mkdtemp(dir=self.scratch)}/{os.path.basename(path)}"
        if os.path.exists(path):
            shutil.move(path, theirs)
        os.symlink(theirs, path)
        self.moved[path] = theirs
        return theirs


def _quoted(path: str) -> str:
    return json.dumps(path)[1:-1]


def _is_plain(module: Any) -> bool:
    return type(module) is type(sys)

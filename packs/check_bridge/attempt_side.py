"""The process that holds the attempt's code. Nothing here is trusted once that code is imported."""

from __future__ import annotations

import builtins
import io
import os
import sys

from . import messages
from .connection import Connection
from .subclasses import make_subclass
from .surroundings import Follower

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

MAX_PRINTED = 2**20


class Printed(io.StringIO):
    def write(self, text: str) -> int:
        return super().write(text) if self.tell() < MAX_PRINTED else len(text)


class AttemptSide(Connection):
    def __init__(self, read_fd: int, write_fd: int, tree: str) -> None:
        super().__init__(read_fd, write_fd)
        self.tree = tree
        self.path = list(sys.path)
        self.imported: set[str] = set()
        self.output = sys.stdout = Printed()
        self.actions: dict[str, Any] = {
            "import": self.load,
            "exec": self.execute,
            "start": _start,
            "reset": self.reset,
            "follow": Follower().follow,
            "subclass": make_subclass,
            "inherited": lambda kind, instance, name: getattr(super(kind, instance), name),
        }

    def lost(self, reason: str) -> NoReturn:
        os._exit(0)

    def printed(self) -> str:
        text = self.output.getvalue()
        self.output.seek(0)
        self.output.truncate()
        return text

    def perform(self, action: str, args: list[Any]) -> Any:
        if action in self.actions:
            return self.actions[action](*args)
        return super().perform(action, args)

    def decode_special(self, tag: str, parts: list[Any], codec: Any) -> Any:
        if tag == "pattern":
            return __import__("re").compile(*parts)
        return super().decode_special(tag, parts, codec)

    def execute(self, path: str, name: str, given: Any, modules: dict[str, str]) -> dict[str, Any]:
        from importlib import import_module

        sys.path[:0] = {os.path.dirname(path), self.tree} - set(sys.path)  # noqa: PTH120
        module = type(sys)(name)
        scope = vars(module)
        scope.update(given, __file__=path, **{n: import_module(m) for n, m in modules.items()})
        sys.modules.setdefault(name, module)  # A dataclass looks its module up.
        with open(path, "rb") as file:  # noqa: PTH123
            exec(compile(file.read(), path, "exec", dont_inherit=True), scope)
        return {name: value for name, value in scope.items() if not name.startswith("__")}

    def load(self, name: str, roots: list[str]) -> Any:
        sys.path[:0] = [root for root in roots if root not in sys.path]
        # A script that imports a module twice wants a fresh one. And ours must not shadow it.
        if name in self.imported or not self.is_attempts(sys.modules.get(name)):
            sys.modules.pop(name, None)
        self.imported.add(name)
        __import__(name)
        return sys.modules[name]

    def is_attempts(self, module: Any) -> bool:
        return str(getattr(module, "__dict__", {}).get("__file__")).startswith(self.tree)

    def reset(self) -> None:
        """Forget the attempt's modules, so that the next script finds them as new."""
        for name in [name for name, module in sys.modules.items() if self.is_attempts(module)]:
            del sys.modules[name]
        self.imported.clear()
        sys.path[:] = self.path
        os.chdir(self.tree)
        if decimal := sys.modules.get("decimal"):
            decimal.setcontext(decimal.Context())


def _start(module: str, name: str, args: Any, kwargs: Any) -> Any:
    return getattr(__import__(module), name)(*args, **kwargs)


def main() -> None:
    """Answer the script's requests from the attempt's process. The plan is the first argument."""
    plan = messages.loads(sys.argv[1])
    sys.argv[:] = [plan["entrypoint"]]
    sys.path[-1:] = plan["libraries"]
    vars(builtins).update(exit=sys.exit, quit=sys.exit)
    side = AttemptSide(plan["read"], plan["write"], plan["tree"])
    for descriptor in (plan["read"], plan["write"]):
        os.set_inheritable(descriptor, False)
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    side.send('["ready"]')
    while True:
        side.answer(side.receive())

"""`exec` and `runpy` on one of the attempt's files: it runs in the attempt's process."""

# No `from __future__` here: whatever `exec` compiles would inherit it.

import builtins
import sys
from types import CodeType, ModuleType

from .imports import Importer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

POSTPONED_ANNOTATIONS = 0x1000000


def redirect_exec(importer: Importer) -> None:
    run_here = builtins.exec

    def run(source: "Any", globals: "Any" = None, locals: "Any" = None, **options: "Any") -> None:
        if globals is None:
            caller = sys._getframe(1)
            globals, locals = caller.f_globals, caller.f_locals if locals is None else locals
        if path := _file_of(source, importer.sources):
            _run_there(importer, path, globals, globals if locals is None else locals)
        else:
            run_here(source, globals, locals, **options)

    vars(builtins)["exec"] = run


def _file_of(source: "Any", sources: dict[str, bytes]) -> str:
    """The attempt's file of which this is the whole and unaltered source, or compiled code."""
    for path, text in sources.items():
        if isinstance(source, CodeType):
            try:
                flags = source.co_flags & POSTPONED_ANNOTATIONS
                if source.co_name == "<module>" and compile(text, path, "exec", flags) == source:
                    return path
            except (SyntaxError, ValueError):
                continue
        elif isinstance(source, str | bytes):
            given = source if isinstance(source, bytes) else source.encode(errors="replace")
            if given.split() == text.split():
                return path
    return ""


def _run_there(importer: Importer, path: str, scope: "dict[str, Any]", target: "Any") -> None:
    # A script's own variables hold the expected values. A namespace made for the attempt does not.
    is_scripts = str(scope.get("__file__")).startswith(importer.pack) and "__builtins__" in scope
    given = {} if is_scripts else {n: v for n, v in scope.items() if not n.startswith("__")}
    modules = {name: given.pop(name).__name__ for name in list(given) if _is_module(given[name])}
    name = scope.get("__name__", "builtins")
    defined = importer.peer.ask("exec", importer.in_tree(path), name, given, modules)
    taken = {*vars(builtins), *modules}
    if is_scripts:
        own = {name for name, value in scope.items() if value is not None} - importer.executed
        taken |= own | sys.stdlib_module_names
    for name in (name for name in defined if name not in taken and not name.startswith("__")):
        target[name] = defined[name]
        importer.executed.add(name)


def _is_module(value: "Any") -> bool:
    return type(value) is ModuleType

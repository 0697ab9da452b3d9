"""In the scripts' process, each way of loading the attempt's code gives a proxy or is refused."""

# pathlib is slow to import.
# ruff: noqa: PTH100, PTH112, PTH113, PTH123

from __future__ import annotations

import builtins
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

from .proxies import Unsupported
from .sources import compiled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .connection import Connection

STARTS_PROGRAMS = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn")
# A shorter file could be part of the script's own text by chance.
SHORTEST_SOURCE = 16
own_variables = vars(ModuleType)["__dict__"].__get__


class ProxyModule(ModuleType):
    """A module whose attributes are those of the attempt's module."""

    _original: Any

    def __getattr__(self, name: str) -> Any:
        if name != "__all__":
            return getattr(self._original, name)
        # `import *` must not let the attempt replace the script's `print`, `json` or own names.
        taken = {*vars(builtins), *sys.stdlib_module_names, *sys._getframe(1).f_globals}
        public = getattr(self._original, "__all__", None) or dir(self._original)
        return [name for name in public if name not in taken and not name.startswith("_")]

    @property
    def __dict__(self) -> dict[str, Any]:  # type: ignore[override]
        theirs = {name: v for name, v in vars(self._original).items() if not name.startswith("__")}
        return theirs | {name: v for name, v in own_variables(self).items() if name != "_original"}

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("__") or isinstance(value, ProxyModule):
            own_variables(self)[name] = value
        else:
            setattr(self._original, name, value)

    def __delattr__(self, name: str) -> None:
        delattr(self._original, name)

    def __dir__(self) -> list[str]:
        return dir(self._original)


class Importer:
    """Finds and loads the attempt's modules, as proxies."""

    def __init__(self, peer: Connection, plan: dict[str, Any], handed: dict[str, str]) -> None:
        self.handed = handed
        self.peer, self.tree, self.pack = peer, plan["tree"], plan["pack"]
        self.shared = (self.tree, plan["scratch"], f"{self.pack}/fixture")
        doors = [e.path for e in os.scandir(self.pack) if e.is_symlink() or e.name == "fixture"]
        self.linked = [path for path in doors if self.in_tree(path)]
        self.own_names = set(plan["modules"])
        *folders, file = plan["entrypoint"].split("/")
        self.entry_name = file.removesuffix(".py")
        self.roots = ["/".join([self.tree, *folders[:n]]) for n in range(len(folders), -1, -1)]
        self.sources: dict[str, bytes] = {}
        self.executed: set[str] = set()
        self.was_read = False
        self.compiled_attempt = False

    def install(self) -> None:
        sys.meta_path.insert(0, self)
        sys.path_hooks.insert(0, self.path_hook)
        sys.path_importer_cache.clear()
        load_source = SourceFileLoader.exec_module

        def exec_module(loader: Any, module: ModuleType) -> None:
            if path := self.in_tree(loader.path):
                root, file = os.path.split(path.removesuffix("/__init__.py"))
                self.connect(module, file.removesuffix(".py"), root)
            else:
                if type(loader) is SourceFileLoader and loader.path.startswith(f"{self.pack}/"):
                    vars(loader)["source_to_code"] = lambda data, path, *_: compiled(data, path)
                load_source(loader, module)

        SourceFileLoader.exec_module = exec_module  # type: ignore[method-assign, assignment]
        sys.addaudithook(self.audit)

    def in_tree(self, path: str) -> str:
        """Where `path` is for the attempt, if it can write there or `path` means its tree."""
        real = os.path.realpath(path)
        if not any(real == place or real.startswith(f"{place}/") for place in self.shared):
            return ""
        return real.replace(f"{self.pack}/fixture", self.tree, 1)

    def path_hook(self, entry: str) -> Any:
        """Whatever a script adds to sys.path, ordinary imports find nothing of the attempt's."""
        if entry.endswith(".py") or not self.in_tree(entry):
            raise ImportError
        return NothingHere()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        top = name.partition(".")[0]
        if top != name and not isinstance(sys.modules.get(top), ProxyModule):
            return None
        if top != self.entry_name and top == name and self.is_trusted(name):
            return None
        added = [root for entry in sys.path if (root := self.in_tree(os.fspath(entry)))]
        for root in (*self.roots, *added):
            place = "/".join([root, *name.split(".")])
            if (is_package := os.path.isdir(place)) or os.path.isfile(f"{place}.py"):
                return self.spec(name, root, place, is_package)
        if top == name and (name == self.entry_name or name in self.own_names):
            # The attempt deleted it. Its own process raises the error, so the fault is its own.
            return self.spec(name, self.roots[0], f"{self.roots[0]}/{name}", False)
        return None

    def is_trusted(self, name: str) -> bool:
        if name in sys.stdlib_module_names:
            return True
        if name in self.own_names:
            return False
        return PathFinder.find_spec(name) is not None

    def spec(self, name: str, root: str, place: str, is_package: bool) -> ModuleSpec:
        origin = f"{place}/__init__.py" if is_package else f"{place}.py"
        loader: Any = self
        spec = ModuleSpec(name, loader, origin=origin, loader_state=root, is_package=is_package)
        spec.has_location = True
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def get_code(self, name: str) -> Any:
        """For `runpy.run_module`."""
        spec: Any = self.find_spec(name)
        with open(spec.origin, "rb") as file:
            return compile(file.read(), spec.origin, "exec", dont_inherit=True)

    def exec_module(self, module: Any) -> None:
        self.connect(module, module.__spec__.name, module.__spec__.loader_state)

    def connect(self, module: ModuleType, name: str, root: str) -> None:
        # A module inside a package goes by its full name, or its relative imports would fail.
        while root.startswith(f"{self.tree}/") and os.path.isfile(f"{root}/__init__.py"):
            root, package = os.path.split(root)
            name = f"{package}.{name}"
        original = self.peer.ask("import", name, [root, self.tree])
        own_variables(module).update(_original=original, __doc__=original.__doc__)
        module.__class__ = ProxyModule

    def audit(self, event: str, args: tuple[Any, ...]) -> None:
        """Refuse to run the attempt's files here, where they could read the check."""
        if event in STARTS_PROGRAMS:
            raise Unsupported("it starts a program other than through subprocess or os.system")
        if event == "open" and isinstance(args[0], str | os.PathLike):
            self.opening(os.path.abspath(args[0]))
        elif event == "compile" and isinstance(args[0], bytes | str):
            source = args[0] if isinstance(args[0], bytes) else args[0].encode(errors="replace")
            self.compiled_attempt = bool(self.sources) and self.holds_attempts(source)
        elif event == "exec" and self.sources and hasattr(args[0], "co_filename"):
            file = args[0].co_filename
            is_text = file.startswith("<") and not file.startswith("<frozen")
            if self.compiled_attempt if is_text else file[0] != "<" and self.in_tree(file):
                raise Unsupported("it alters the attempt's source, or adds to it, and runs that")

    def holds_attempts(self, source: bytes) -> bool:
        whole, *parts = (b"".join(text.split()) for text in (source, *self.sources.values()))
        return any(p == whole or (len(p) >= SHORTEST_SOURCE and p in whole) for p in parts)

    def opening(self, path: str) -> None:
        if not path.startswith((*self.shared, *self.linked, *self.handed)):
            return
        self.was_read = True
        real = os.path.realpath(path)
        if real != path and not self.in_tree(real) and real.startswith((self.pack, "/proc/")):
            self.peer.lost("link")
        if path.endswith(".py"):
            self.remember(path)

    def remember(self, path: str) -> None:
        try:
            with open(os.open(os.fsencode(path), os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
                self.sources[path] = file.read()
        except OSError:
            pass  # The script's own attempt to open it is about to say why.


class NothingHere:
    def find_spec(self, name: str, target: Any = None) -> None:
        return None

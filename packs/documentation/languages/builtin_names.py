"""The names that a language brings along, which a document may use without its source doing so."""

import importlib
import keyword
import sys
from functools import cache
from importlib.resources import files

# The members of these count as built in. They are Assay's own interpreter's, never a corpus's.
PYTHON_MODULES = """
    abc argparse array ast asyncio base64 bisect builtins calendar codecs collections
    collections.abc concurrent.futures contextlib copy csv dataclasses datetime decimal enum errno
    fractions functools glob gzip hashlib heapq http.client inspect io itertools json logging math
    multiprocessing numbers operator os os.path pathlib pickle queue random re shutil signal socket
    statistics string struct subprocess sys tempfile textwrap threading time traceback types typing
    unittest urllib.parse urllib.request uuid warnings weakref zipfile
"""
PYTHON_CONVENTIONS = """
    self cls args kwargs __all__ __main__ __file__ __path__ __slots__ __del__ __getattr__
    __missing__
"""
GO_PACKAGES = """
    atomic base64 big binary bufio bytes cmp context crypto csv encoding errors exec filepath flag
    fmt fs hash hex http io iter json log maps math net os path rand reflect regexp runtime slices
    slog sort sql strconv strings sync syscall template testing time tls unicode unsafe url utf8
    xml
"""


@cache
def builtin_names(language: str) -> frozenset[str]:
    """Keywords, built-in types and functions, and the standard library. "" means any language."""
    if not language:
        return frozenset().union(*map(builtin_names, ("python", "java", "go", "javascript")))
    if language == "python":
        return _python_names()
    listed = "javascript" if language == "typescript" else language
    _title, names = (files(__package__) / "names" / f"{listed}.txt").read_text().split("\n", 1)
    return frozenset(names.split()) | standard_modules(language)


@cache
def standard_modules(language: str) -> frozenset[str]:
    """Modules of the standard library whose members `builtin_names` does not all hold."""
    if language == "python":
        return sys.stdlib_module_names.difference(PYTHON_MODULES.split())
    return frozenset({"go": GO_PACKAGES, "java": "java javax"}.get(language, "").split())


def _python_names() -> frozenset[str]:
    names = {*keyword.kwlist, *sys.stdlib_module_names, *PYTHON_CONVENTIONS.split()}
    for name in PYTHON_MODULES.split():
        members = vars(importlib.import_module(name))
        names.update(name.split("."), members)
        for member in list(members.values()):
            if isinstance(member, type):
                names.update(vars(member))
    return frozenset(name for name in names if not name.startswith("_") or name.endswith("__"))

"""A pack's scripts, compiled once for all the checks that their sandbox serves."""

from __future__ import annotations

import marshal
import os
from _imp import _fix_co_filename  # type: ignore[attr-defined]
from contextlib import suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

#: A larger file is data, which a check may never import.
LARGEST = 2**17

_known: dict[bytes, bytes] = {}


def learn(folder: str) -> None:
    """Compile the folder's Python files, and run none. A faulty one is left for its check."""
    for entry in os.scandir(folder):
        if entry.name.endswith(".py") and not entry.is_symlink():  # A link leads to the attempt.
            with suppress(Exception), open(entry, "rb") as file:  # noqa: PTH123
                if len(source := file.read(LARGEST)) < LARGEST:
                    _known[source] = marshal.dumps(compiled(source, entry.path))


def compiled(source: bytes, path: str) -> CodeType:
    """The code of the file `path`, which holds `source`."""
    if source not in _known:
        return compile(source, path, "exec", dont_inherit=True)
    code = marshal.loads(_known[source])
    _fix_co_filename(code, path)  # As the import system does for a .pyc that has moved.
    return code

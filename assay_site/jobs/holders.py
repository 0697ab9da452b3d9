"""Which process holds a lease, so that nobody waits out the lease of one that was killed.

A lease's token begins with its process's id. The process keeps a lock on a file of that name in
`ASSAY_HOME`, and the kernel lets go of the lock however the process ends.
"""

import os
import secrets
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from uuid import UUID

from django.conf import settings
from django.core.files import locks

ID_BYTES = 8


def new_token() -> UUID:
    """A token for a lease, which begins with this process's id."""
    return UUID(_own_id(settings.ASSAY_HOME) + secrets.token_hex(ID_BYTES))


@cache
def _own_id(home: Path) -> str:
    (folder := home / "processes").mkdir(mode=0o700, exist_ok=True)
    path = folder / secrets.token_hex(ID_BYTES)
    locks.lock(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600), locks.LOCK_EX)  # Never closed.
    return path.name


def tokens_of_the_dead() -> Iterator[list[UUID]]:
    """The lowest and highest token of each process on this machine that has ended, once."""
    for path in (settings.ASSAY_HOME / "processes").glob("[0-9a-f]" * 2 * ID_BYTES):
        with suppress(FileNotFoundError), path.open() as file:
            if locks.lock(file, locks.LOCK_SH | locks.LOCK_NB):
                yield [UUID(path.name.ljust(32, fill)) for fill in "0f"]
                path.unlink()

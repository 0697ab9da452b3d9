"""A full disk, named as such, whichever layer meets it."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from assay.errors import InputError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_POSTGRESQL_DISK_FULL = "53100"
#: SQLite reports a quota, or a limit on a file's size, as a write that failed.
_FAILED_WRITES = ("SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE", "SQLITE_IOERR_TRUNCATE")


class DiskFull(InputError):
    pass


@contextmanager
def full_disk_named(outcome: str = "") -> Iterator[None]:
    """Raise `DiskFull` for any error that a lack of room caused. `outcome` says what was kept."""
    try:
        yield
    except DiskFull:
        raise
    except Exception as error:
        cause = next(filter(None, map(_cause, _chain(error))), None)
        if cause is None:
            raise
        advice = "Free some space, for the database and in the temporary folder, and try again."
        raise DiskFull(" ".join(filter(None, [cause, outcome, advice]))) from error


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    """Cleaning up after a failed write often fails too, and hides the first error."""
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _cause(error: BaseException) -> str:
    sqlite = getattr(error, "sqlite_errorname", "")
    if sqlite in _FAILED_WRITES:
        return "The disk took no more: it is full, over a quota, or failing."
    is_full = (
        sqlite == "SQLITE_FULL"
        or getattr(error, "sqlstate", None) == _POSTGRESQL_DISK_FULL
        or getattr(error, "errno", None) in _NO_ROOM
    )
    return "The disk is full." if is_full else ""

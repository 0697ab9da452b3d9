"""How large a table may be, and the error that refuses one."""

from assay.errors import InputError

MEGABYTE = 1024 * 1024
MAX_BYTES = 256 * MEGABYTE
MAX_UNPACKED_BYTES = 512 * MEGABYTE
MAX_CELL_CHARACTERS = 5_000_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 60_000_000


class TableError(InputError):
    """A file that cannot be read, or could be read in two ways."""


def check_bytes(name: str, size: int) -> None:
    """Raise `TableError` if the file `name`, of `size` bytes, is over the limit."""
    if size > MAX_BYTES:
        raise TableError(
            f"{name} is larger than the limit of {MAX_BYTES // MEGABYTE} MB. "
            "Split it into smaller files."
        )


def check_unpacked(name: str, size: int) -> None:
    """Raise `TableError` if the archive `name` unpacks to a `size` over the limit."""
    if size > MAX_UNPACKED_BYTES:
        raise TableError(
            f"{name} unpacks to more than the limit of {MAX_UNPACKED_BYTES // MEGABYTE} MB. "
            "Split it into smaller files."
        )


def check_shape(name: str, rows: int, columns: int) -> None:
    """Raise `TableError` if the file `name` has too many rows, columns or cells."""
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise TableError(
                f"{name} has more than the limit of {limit:,} {what}. "
                "Delete what is not needed, or split it into smaller files."
            )

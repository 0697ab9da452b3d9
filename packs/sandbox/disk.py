"""How much disk a job's files take, and bringing a folder back under its limit."""

import os
import stat
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

#: Even an empty file takes an inode and an entry.
LEAST = 4096


def used(folders: Iterable[Path], processes: Iterable[int] = ()) -> int:
    """Bytes in `folders`, and in deleted files that `processes` still hold open."""
    found = [status for folder in folders for _, status in _entries(folder)]
    found += [status for process in processes for status in _deleted(process)]
    return sum({(status.st_dev, status.st_ino): _size(status) for status in found}.values())


def shed(folder: Path, limit: int, spared: Container[str]) -> bool:
    """If `folder` is past `limit`, delete files until it is at half, the largest first.

    No job may be running in it. `spared` holds paths from `folder`. Returns whether it was past.
    """
    if (total := used([folder])) <= limit:
        return False
    for path, status in sorted(_entries(folder), key=lambda entry: -_size(entry[1])):
        if total <= limit // 2:
            break
        if Path(path).relative_to(folder).as_posix() not in spared:
            with suppress(OSError):  # It is a folder.
                Path(path).unlink()
                total -= _size(status)
    return True


def _size(status: os.stat_result) -> int:
    return max(status.st_blocks * 512, LEAST)


def _entries(folder: Path) -> Iterator[tuple[str, os.stat_result]]:
    waiting = [str(folder)]
    while waiting:
        with suppress(OSError), os.scandir(waiting.pop()) as entries:  # The job is at work there.
            for entry in entries:
                with suppress(OSError):
                    yield entry.path, entry.stat(follow_symlinks=False)
                    waiting += [entry.path] * entry.is_dir(follow_symlinks=False)


def _deleted(process: int) -> Iterator[os.stat_result]:
    with suppress(OSError):  # It ended meanwhile, or this is not Linux.
        for descriptor in Path(f"/proc/{process}/fd").iterdir():
            with suppress(OSError):
                if stat.S_ISREG((status := descriptor.stat()).st_mode) and not status.st_nlink:
                    yield status

"""`ASSAY_HOME`, the data folder, and the secret key kept in it."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from django.core.files import locks

KEY_FILE = "secret-key"


def locate() -> Path:
    """The folder that `ASSAY_HOME` names, or else ~/.assay. It may not exist yet."""
    return Path(os.environ.get("ASSAY_HOME") or "~/.assay").expanduser().resolve()


@contextmanager
def locked(home: Path, name: str = ".lock") -> Iterator[None]:
    """Create the folder, and keep other processes on this machine out while it is set up."""
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (home / name).open("w")
    except OSError as error:
        raise ImproperlyConfigured(
            f"Cannot write to {home}: {error.strerror}. Set ASSAY_HOME to a folder that you own."
        ) from error
    with lock:
        locks.lock(lock, locks.LOCK_EX)
        yield


@cache
def secret_key(home: Path) -> str:
    """The key that is kept in `home`, made on first use and readable by its owner alone."""
    path = home / KEY_FILE
    with locked(home, ".key-lock"):  # A migration may ask for it while the other lock is held.
        path.touch(mode=0o600)
        if not path.read_text():
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text().strip()

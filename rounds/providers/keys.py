"""Keys and provider settings, read from the environment or `keys.local` when they are needed."""

import os
import re
from pathlib import Path

from assay.errors import InputError

KEYS_FILE = "keys.local"
PASTED_WITH = " \t\r\n\"'`“”‘’\u00a0\u200b\ufeff"
# Local servers take placeholders such as "none": blanking those would mangle ordinary words.
SHORTEST_SECRET = 8


def setting(name: str) -> str:
    """The environment's value, else that of `keys.local` here, else that of the one at home."""
    return _find(name)[0]


def source(name: str) -> str:
    """Where a setting comes from, or nothing if it is not set."""
    return _find(name)[1]


def _find(name: str) -> tuple[str, str]:
    if value := os.environ.get(name, "").strip(PASTED_WITH):
        return value, "the environment"
    for path in key_files():
        if value := _read(path).get(name, "").strip(PASTED_WITH):
            return value, str(path)
    return "", ""


def api_key(name: str, *, sent_to: str) -> str:
    """The key in the variable `name`, which is to go to the address in the variable `sent_to`.

    A cloned repository can bring a `keys.local` of its own. An address in that file gets the
    key from the same file, or none: `InputError` if the only key is one from elsewhere.
    """
    value, here = setting(name), Path(KEYS_FILE)
    if value and source(sent_to) == str(here) and here.resolve() != home_file().resolve():
        value = _read(here).get(name, "").strip(PASTED_WITH)
        if not value:
            raise InputError(
                f"{sent_to} comes from {KEYS_FILE} in this folder, but {name} from "
                f"{source(name)}, so it was not sent there. If you trust that address, set both "
                "in one place. If not, delete the line."
            )
    return _usable(name, value)


def save_key(name: str, key: str) -> None:
    """Set the variable `name` in the home's `keys.local`, which only its owner may then read.

    Raises `InputError` if it is no key, or if one from elsewhere would be used in its place.
    """
    from dotenv import set_key

    pasted = key.strip(PASTED_WITH).removeprefix(f"{name}=").strip(PASTED_WITH)
    if not (key := _usable(name, pasted)):
        raise InputError("The key is empty. Copy it again from your provider.")
    path = home_file()
    if (found := source(name)) and Path(found).resolve() != path.resolve():
        raise InputError(f"{name} is set in {found}, which comes first. Change it there.")
    try:
        path.touch(mode=0o600)
        path.chmod(0o600)
        set_key(path, name, key, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None


def _usable(name: str, value: str) -> str:
    key = re.sub(r"^Bearer\s+", "", value, flags=re.IGNORECASE)
    if not re.fullmatch(r"[!-~]*", key):
        raise InputError(
            f"{name} has a space or a special character inside it, which no key has. "
            "Copy the key again from your provider."
        )
    return key


def without_key(text: str, key: str) -> str:
    """Some providers quote a key back in their error; it must go no further."""
    return text.replace(key, "[key]") if len(key) >= SHORTEST_SECRET else text


def key_files() -> list[Path]:
    """The files of keys that exist: the working folder's, then the home's."""
    return [path for path in (Path(KEYS_FILE), home_file()) if path.is_file()]


def home_file() -> Path:
    """Where the site's own `keys.local` is, or would be."""
    return Path(os.environ.get("ASSAY_HOME") or "~/.assay").expanduser() / KEYS_FILE


def _read(path: Path) -> dict[str, str]:
    from dotenv import dotenv_values

    try:
        values = dotenv_values(path, encoding="utf-8-sig", interpolate=False)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    return {name.upper(): value or "" for name, value in values.items()}

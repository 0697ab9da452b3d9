"""Keys and provider settings, read from the environment or `keys.local` when they are needed."""

import json
import os
import re
from io import StringIO
from pathlib import Path
from tempfile import NamedTemporaryFile
from threading import Lock

from assay.errors import InputError

KEYS_FILE = "keys.local"
PASTED_WITH = " \t\r\n\"'`“”‘’\u00a0\u200b\ufeff"
# Local servers take placeholders such as "none": blanking those would mangle ordinary words.
SHORTEST_SECRET = 8
_SAVING = Lock()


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


def pasted_key(name: str, text: str) -> str:
    """The key for the variable `name` in what was pasted. Raises `InputError` if it is no key."""
    return _usable(name, text.strip(PASTED_WITH).removeprefix(f"{name}=").strip(PASTED_WITH))


def saved() -> dict[str, str]:
    """The variables that have a value in the home's `keys.local`."""
    values = _read(home_file()) if home_file().is_file() else {}
    return {name: value for name, value in values.items() if value}


def save(values: dict[str, str]) -> None:
    """Set these variables in the home's `keys.local`, which only its owner may then read.

    An empty value removes its variable. The file changes all at once, so that no call sends an
    old key to a new address. Raises `InputError` if a value from elsewhere would be used instead.
    """
    from dotenv.parser import parse_stream

    path = home_file().resolve()
    for name in values:
        if (found := source(name)) and Path(found).resolve() != path:
            raise InputError(f"{name} is set in {found}, which comes first. Change it there.")
    saved()  # Refuses a file that cannot be read.
    try:
        with _SAVING:
            old = parse_stream(StringIO(path.read_text("utf-8-sig") if path.exists() else ""))
            kept = "".join(e.original.string for e in old if (e.key or "").upper() not in values)
            lines = [kept.rstrip("\n")] + [f"{n}={json.dumps(v)}" for n, v in values.items() if v]
            with NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as draft:
                draft.writelines(f"{line}\n" for line in lines if line)
            Path(draft.name).replace(path)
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

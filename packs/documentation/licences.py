"""Tell which licence a folder of code is under, and whether a corpus may use it."""

import json
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

UNKNOWN = "unknown"
RESTRICTED = " with restrictions"
ACCEPTED = re.compile(r"(?i)MIT|MIT-0|Apache-2\.0|ISC|BSD-[23]-Clause|0BSD")
MAIN_FILE = re.compile(r"(?i)(?:licen[cs]e|copying|unlicense)(?:\.(?:md|txt|rst|lesser))?")
OTHER_FILE = re.compile(r"(?i)licen[cs]e[-_].*|.*-licen[cs]e(?:\.txt|\.md)?")
SPDX = re.compile(r"(?m)^\W*SPDX-License-Identifier:[ \t]*([\w.+() -]+)")
MAX_BYTES = 500_000

# Each licence is known by phrases of its own text, in lower case and without punctuation.
GRANT = "redistribution and use in source and binary forms with or without modification"
PHRASES = {
    "MIT": (
        "permission is hereby granted free of charge to any person",
        "to deal in the software without restriction",
    ),
    "ISC": (
        "permission to use copy modify and",
        "distribute this software for any purpose with or without fee",
    ),
    "Apache-2.0": ("apache license version 2 0",),
    "BSD-4-Clause": (GRANT, "all advertising materials mentioning"),
    "BSD-3-Clause": (GRANT, "endorse or promote products"),
    "BSD-2-Clause": (GRANT,),
    "MPL-2.0": ("mozilla public license version 2 0",),
    "EPL": ("eclipse public license",),
    "AGPL-3.0": ("gnu affero general public license version 3 19 november",),
    "LGPL": ("gnu lesser general public license version",),
    "GPL-3.0": ("gnu general public license version 3",),
    "GPL-2.0": ("gnu general public license version 2",),
    "Unlicense": ("free and unencumbered software released into the public domain",),
    "BUSL": ("business source license",),
}
RESTRICTIONS = re.compile(
    r"commons clause|used for good not evil|non ?commercial (?:use|purposes) only"
    r"|only for non ?commercial|not be used (?:for|in) (?:any )?commercial|no commercial use"
    r"|additional (?:restrictions?|conditions?) appl"
)


def licence_of(folders: Iterable[Path]) -> str:
    """The licence of the first folder that states one, as an SPDX name, or "unknown"."""
    for folder in folders:
        files = sorted(
            path for path in folder.iterdir() if path.is_file() and not path.is_symlink()
        )
        main = [path for path in files if MAIN_FILE.fullmatch(path.name)]
        if stated := main or [path for path in files if OTHER_FILE.fullmatch(path.name)]:
            names = dict.fromkeys(identify(_text(path)) for path in stated)
            whole = (f"({n})" if len(names) > 1 and " OR " in n.upper() else n for n in names)
            return " AND ".join(whole)[:200]
        if declared := next(filter(None, map(_declared, files)), ""):
            return declared[:200]
    return UNKNOWN


def identify(text: str) -> str:
    """The SPDX name of the licence whose `text` this is, or else `UNKNOWN`."""
    words = " ".join(re.findall(r"[a-z0-9]+", text.lower()))
    found = [name for name, phrases in PHRASES.items() if all(p in words for p in phrases)]
    bsd = [name for name in found if name.startswith("BSD")]
    permissive = [name for name in found if name not in bsd and is_accepted(name)]
    # Copyleft licences name one another, so the one that comes first is the text's own.
    others = sorted(set(found) - {*bsd, *permissive}, key=lambda n: words.index(PHRASES[n][0]))
    names = " AND ".join([*permissive, *bsd[:1], *others[:1]])
    names = names or (tag[1].strip() if (tag := SPDX.search(text)) else UNKNOWN)
    restricted = is_accepted(names) and RESTRICTIONS.search(words)
    return names + RESTRICTED if restricted else names


def is_accepted(licence: str) -> bool:
    """MIT, Apache-2.0, BSD or ISC: every one of "A AND B", or one of "A OR B"."""
    from license_expression import ExpressionError, Licensing  # Few commands need it.

    licensing = Licensing()
    try:
        return RESTRICTED not in licence and _allows(licensing.parse(licence), licensing)
    except (ExpressionError, IndexError, AssertionError, RecursionError):  # It is malformed.
        return False


def _allows(terms: Any, licensing: Any) -> bool:
    if isinstance(terms, licensing.AND | licensing.OR):
        needed = all if isinstance(terms, licensing.AND) else any
        return needed(_allows(each, licensing) for each in terms.args)
    return bool(ACCEPTED.fullmatch(str(terms)))


def _declared(path: Path) -> str:
    try:
        if path.name == "package.json":
            licence = json.loads(_text(path))["license"]
        elif path.name == "pyproject.toml":
            licence = tomllib.loads(_text(path))["project"]["license"]
        else:
            return ""
    except (ValueError, KeyError, TypeError, RecursionError):
        return ""
    licence = licence.get("text") if isinstance(licence, dict) else licence
    return licence if isinstance(licence, str) and licence.isprintable() else ""


def _text(path: Path) -> str:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(MAX_BYTES)

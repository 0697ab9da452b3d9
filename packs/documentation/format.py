"""The [[corpus]] tables of a documentation pack, and the pack that `assay init --docs` writes."""

import difflib
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pathspec import GitIgnoreSpec

from packs.manifest import NAME, PackError
from packs.pack import builtin_folder
from packs.symbols import Kind

KIND_NAME = "documentation"
BUILT_IN_PACK = "library-docs"
MAX_SOURCES = 100
TEXTS = ("name", "folder", "repo", "commit", "subfolder", "accept_licence")
LISTS = ("include", "exclude", "kinds")

STARTER = """\
name = "{name}"
version = "1"
kind = "documentation"

[task]
summary = "Document a small library"

# One [[corpus]] table for each folder or repository. brief.md is the prompt.
[[corpus]]
folder = "corpus"
# folder = "../src"                    # any folder, relative to this one; or else
# repo = "https://example.com/lib.git" # a git repository, with
# commit = "v2.1"                      # a SHA, tag or branch (default: HEAD)
# include = ["*.py"]                   # patterns as in .gitignore
# exclude = ["migrations/"]
# kinds = ["function", "method"]       # default: also "class" and "module"
# accept_licence = "unknown"           # for code that is not MIT, Apache-2.0, BSD or ISC
"""


@dataclass(frozen=True)
class Source:
    """One [[corpus]] table. It has either a `folder` or a `repo`."""

    name: str
    folder: str = ""
    repo: str = ""
    commit: str = ""
    subfolder: str = ""
    accept_licence: str = ""
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()

    @property
    def origin(self) -> str:
        return self.repo or self.folder


def read_corpus(settings: Mapping[str, Any], where: str = "pack.toml") -> tuple[Source, ...]:
    """One `Source` for each [[corpus]] table, or a `PackError` that names `where`."""
    tables = settings.get("corpus")
    tables = [tables] if isinstance(tables, dict) else tables
    if not tables or not isinstance(tables, list) or not all(isinstance(t, dict) for t in tables):
        raise PackError(
            f'{where} lists no code. Add a [[corpus]] table with folder = "src" or repo = "URL".'
        )
    if len(tables) > MAX_SOURCES:
        raise PackError(f"{where} has {len(tables)} [[corpus]] tables, but may have {MAX_SOURCES}.")
    sources: dict[str, Source] = {}
    for number, table in enumerate(tables, 1):
        place = f"{where}, [[corpus]] {number}"
        source = _source(_typed(table, place), place)
        if sources.setdefault(source.name, source) is not source:
            raise PackError(
                f"{place}: another is also called {source.name}. Give each its own name."
            )
    return tuple(sources.values())


def starter_files(name: str) -> dict[str, bytes]:
    """A pack that builds as it is: the built-in prompt, and the built-in corpus's Python."""
    built_in = builtin_folder(BUILT_IN_PACK)
    code = (built_in / "corpus" / "python").glob("*.py")
    return {
        "pack.toml": STARTER.format(name=name).encode(),
        "brief.md": (built_in / "brief.md").read_bytes(),
        "corpus/LICENSE": (built_in / "corpus" / "LICENSE").read_bytes(),
        **{f"corpus/{path.name}": path.read_bytes() for path in sorted(code)},
    }


def _typed(table: Mapping[str, Any], place: str) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for written, value in table.items():
        key = written.lower().replace("-", "_").replace("license", "licence")
        items = value if key in LISTS and isinstance(value, list) else [value]
        if key not in (*TEXTS, *LISTS):
            near = difflib.get_close_matches(key, (*TEXTS, *LISTS), n=1)
            advice = f"Did you mean {near[0]}?" if near else f"Use {', '.join((*TEXTS, *LISTS))}."
            raise PackError(f"{place}: {written} is not a setting. {advice}")
        if not all(isinstance(item, str) and item.isprintable() for item in items):
            need = 'a list of texts, such as ["a", "b"]' if key in LISTS else "text in quotes"
            raise PackError(f"{place}: {written} is {value!r}, but must be {need}.")
        values[key] = tuple(item.strip() for item in items) if key in LISTS else value.strip()
    return values


def _source(values: dict[str, Any], place: str) -> Source:
    folder, repo = values.get("folder", "").replace("\\", "/"), values.get("repo", "")
    if bool(folder) == bool(repo):
        raise PackError(f"{place}: set either folder or repo, to say where the code is.")
    if folder and (key := next((k for k in ("commit", "subfolder") if k in values), None)):
        raise PackError(
            f"{place}: a folder is read as it is, and takes no {key}. Use repo for that."
        )
    if re.match(r"https?://[^/]*@", repo):
        raise PackError(
            f"{place}: repo holds a user name or password, which would be stored with the pack. "
            "Remove it, and let git's credential helper supply it."
        )
    subfolder = posixpath.normpath(values.get("subfolder", "").replace("\\", "/")).strip("/")
    if subfolder.split("/")[0] == "..":
        raise PackError(f"{place}: subfolder must lie inside the repository.")
    last = re.split(r"[/:]", (folder or repo).rstrip("/"))[-1].removesuffix(".git")
    name = values.get("name") or re.sub(r"[^\w.-]+", "-", last).strip(".-")[:100] or "code"
    if not NAME.fullmatch(name):
        raise PackError(
            f"{place}: name must be up to 100 letters, digits, dots, dashes or underscores."
        )
    checked = {
        "name": name,
        "folder": folder and posixpath.normpath(folder),
        "subfolder": "" if subfolder == "." else subfolder,
        "kinds": _kinds(values.get("kinds", ()), place),
    }
    try:
        GitIgnoreSpec.from_lines([*values.get("include", ()), *values.get("exclude", ())])
    except (ValueError, re.error) as error:
        raise PackError(f"{place}: {error}. Write patterns as in .gitignore.") from None
    return Source(**values | checked)


def _kinds(written: tuple[str, ...], place: str) -> tuple[str, ...]:
    kinds = tuple(kind.lower() for kind in written)
    if wrong := [kind for kind in kinds if kind not in list(Kind)]:
        raise PackError(f"{place}: {wrong[0]} is not a kind. Choose among {', '.join(Kind)}.")
    return kinds

"""When fixtures that differ may use one set-up: it must hold nothing made from their code.

Set-ups that must stay apart still share the files that they have in common.
"""

import hashlib
import os
import re
import shlex
import stat
from contextlib import suppress
from pathlib import Path

from assay.hashes import digest
from packs.pack import Pack
from packs.project_commands import OTHER_SETUPS
from packs.tree import File, Tree, tree_hash

READ_BY_SETUP = re.compile(
    r"(^|/)(pyproject\.toml|setup\.(py|cfg)|[^/]*(requirements|constraints)[^/]*|VERSION[^/]*"
    r"|package(-lock)?\.json|npm-shrinkwrap\.json|\.npmrc|Cargo\.(toml|lock)|go\.(mod|sum))$"
    r"|^requirements/"
)
#: A step that only fetches what files and arguments name.
INSTALLS = re.compile(
    r"(\w+_(VERSION|BYPASS)=[\w.]+ )*(python3? -m )?pip3? install .*"
    r"|npm (ci|install)\b.*|cargo fetch( --locked)?|go mod download"
)
#: Signs that installing copies, builds or runs the project's own code.
USES_CODE = re.compile(
    r"""(?m)^\.{1,2}(/|\[|\s*$)|\bfile:(?! )|"workspaces"|link:|=> *\.{1,2}/"""
    r"""|"((pre|post)?install|prepublish)"\s*:"""
    r"""|"prepare"\s*:(?!\s*"(husky|simple-git-hooks|(husky|lefthook|ts-scripts) install)")"""
    r"|ext[_-]modules|maturin|mesonpy|scikit.build|cmdclass|build\.hooks(?!\.vcs)"
)
DEPENDENCIES = re.compile(
    r"node_modules|package-lock\.json|Cargo\.lock|go\.sum|\.husky(/_)?"
    r"|(.*/)?([^/]*\.egg-info|_version\.py)"
)
GO_IMPORTS = re.compile(r"(?m)^import\s*(?:\([^)]*\)|.*)")
GO_ELSEWHERE = re.compile(
    r"(^|/)(testdata/|[._])|_(windows|darwin|\w+bsd|js|wasm|plan9)(_\w+)?\.go$"
)


def shared_inputs(pack: Pack) -> str:
    """A hash of all that the pack's set-up reads. Empty if it may depend on any file."""
    tree = pack.fixture
    if (words := _plain_install(pack.setup)) is None:
        return ""
    read = {path: f for path, f in tree.items() if READ_BY_SETUP.search(path) or path in words}
    texts = [file.text or "" for file in read.values()]
    included = (n for text in texts for n in re.findall(r"(?m)^-[rc] *(?:\S*/)?(\S+)", text))
    if not set(included) <= {path.rpartition("/")[2] for path in read}:
        return ""
    if any(map(USES_CODE.search, texts)) or {"go.work", "vendor/modules.txt"} & tree.keys():
        return ""
    if "-e" not in words and not any(re.search(r"(?m)^(-e|--editable)\b", t) for t in texts):
        return tree_hash(read)
    # An editable install records the project's description, version and top packages.
    read |= {p: file for p, file in tree.items() if p.startswith("README")}
    code = {path: file.text or "" for path, file in tree.items() if path.endswith(".py")}
    versions = [found for text in code.values() for found in re.findall(r"__version__ *=.*", text)]
    tops = {path.removeprefix("src/").partition("/")[0] for path in code}
    return digest([tree_hash(read), sorted(versions), sorted(tops)])


def _plain_install(setup: str) -> list[str] | None:
    """The words of a set-up that does nothing but install dependencies, or else None."""
    if setup == OTHER_SETUPS["go"]:
        return []
    unquoted = re.sub(r"""'[^']*'|"[^"$`\\]*\"""", "", setup).replace("&&", "")
    if re.search(r"""[;&|<>$`*?()\\\n'"]""", unquoted):
        return None
    if not all(INSTALLS.fullmatch(step.strip()) for step in setup.split("&&")):
        return None
    words = shlex.split(setup)
    for flag, word in zip(["", *words], words, strict=False):
        is_path = word.startswith(".") or "/" in word or re.match(r"-[rc].|--(req|con)\w+=", word)
        is_read = flag in ("-r", "-c") and not word.startswith((".", "/"))
        if is_path and not is_read and not (flag == "-e" and re.fullmatch(r"\.(\[.*\])?", word)):
            return None  # It installs a copy of a folder, or reads a file that is not known.
    return words


def stand_in(pack: Pack) -> Tree:
    """The files that a shared set-up runs on.

    Go's compiles what it finds, so it is given a test that imports what the project does.
    """
    tree = pack.fixture
    if pack.setup != OTHER_SETUPS["go"] or "go.mod" not in tree:
        return tree
    own = "".join(re.findall(r'(?m)^module\s+"?([^\s"]+)', tree["go.mod"].text or "")[:1])
    code = (
        f.text or "" for p, f in tree.items() if p.endswith(".go") and not GO_ELSEWHERE.search(p)
    )
    blocks = (
        block for text in code if "go:build" not in text for block in GO_IMPORTS.findall(text)
    )
    names = {name for block in blocks for name in re.findall(r'"([\w./~-]+)"', block)}
    others = sorted(n for n in names - {"C", "testing"} if not f"{n}/".startswith(f"{own}/"))
    lines = ["package imports", 'import "testing"', *(f'import _ "{name}"' for name in others)]
    test = File("\n".join([*lines, "func TestImports(t *testing.T) {}\n"]).encode())
    return {p: tree[p] for p in ("go.mod", "go.sum") if p in tree} | {"imports_test.go": test}


def holds_only_dependencies(made: tuple[str, ...]) -> bool:
    """Whether these paths, which a set-up added to its fixture, suit another fixture too."""
    return all(DEPENDENCIES.fullmatch(path) for path in made)


def store_once(folder: Path, pool: Path) -> None:
    """Make each file in `folder` a hard link to the one in `pool` with its content and mode.

    Jobs only read a set-up, and none can see the pool. A disk without hard links keeps its copies.
    """
    pool.mkdir(mode=0o700, exist_ok=True)
    for path in (Path(parent, name) for parent, _, names in os.walk(folder) for name in names):
        with suppress(OSError):
            # Python uses a compiled module only while its source has the time that it was made at.
            if not stat.S_ISREG((status := path.lstat()).st_mode) or path.suffix in (".py", ".pyc"):
                continue
            with path.open("rb") as file:
                content = hashlib.file_digest(file, "sha256").hexdigest()
            kept = pool / f"{content}-{status.st_mode:o}"
            if not kept.exists():
                kept.hardlink_to(path)
            elif not kept.samefile(path):
                (link := folder / "link").hardlink_to(kept)
                link.replace(path)

"""Files that are not part of a pack although they lie in it: keys, and whatever git ignores."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from packs import git
from packs.tree import File, Tree, is_litter, matches, parents_of, read_tree

KEY_FILE = re.compile(
    r"(.*\.env|\.env[._-].*|\.envrc|keys\.local(\..*)?|\.netrc|\.pypirc|\.git-credentials)~?", re.I
)
TEMPLATE = re.compile(r"(^|[._-])(example|sample|template|dist|defaults?)([._-]|$)", re.I)
NPM_SETTINGS = (".npmrc", ".yarnrc", ".yarnrc.yml")
#: A line that holds a credential itself. `${NPM_TOKEN}` only names one.
NPM_TOKEN = re.compile(
    rb"""(?im)^.*(?:_authToken|_auth|_password|npmAuthToken|npmAuthIdent)["']?[ \t]*[=: ]"""
    rb"""[ \t"']*(?![ \t"'=]|\$\{)([^\s"']+).*\n?"""
)
URL_LOGIN = re.compile(rb"(?<=://)(?:[^/\s:@]*:)?(?!\$\{)([^/\s:@]+)@")
#: A long value under a name that says "secret", or anything as long and mixed as a token.
CREDENTIAL = re.compile(
    rb"(?i)(?:key|token|secret|passw(?:or)?d|pwd)\w{0,40}"
    rb"""[ \t"']{0,8}[=: ][ \t"']{0,8}[^\s"'$]{8}"""
    rb"|(?<![\w+-])(?=[\w+-]{0,80}\d)(?=[\w+-]{0,80}[a-z])[\w+-]{20}"
)
#: People have git ignore these to keep the answers private, and a pack is nothing without them.
PARTS = ("pack.toml", "brief.md", "check.py", "outcome.py", "fixture", "hidden", "reference")
#: A pack from elsewhere may hold git settings, and these would let them start a program.
RUNNING_NOTHING = ("-c", "core.fsmonitor=false", "-c", "safe.bareRepository=explicit")

Sifted = tuple[dict[str, File], list[str]]


def without_tokens(settings: bytes) -> bytes:
    """npm's or Yarn's settings, less the credentials in them."""
    return URL_LOGIN.sub(b"", NPM_TOKEN.sub(b"", settings))


def holds_credential(content: bytes) -> bool:
    """Whether a file of settings has a value that looks like a key, a token or a password."""
    return bool(CREDENTIAL.search(content) or URL_LOGIN.search(content))


def without_keys(tree: Tree, is_kept: Callable[[str], bool]) -> Sifted:
    """`tree` less the files that hold keys by convention, and what was taken out."""
    kept, left_out = {}, []
    for path, file in tree.items():
        name = posixpath.basename(path)
        if KEY_FILE.fullmatch(name) and not TEMPLATE.search(name) and not is_kept(path):
            left_out.append(path)
            continue
        if name in NPM_SETTINGS and not is_kept(path):
            clean = File(without_tokens(file.content), file.mode)
            left_out += [f"the tokens in {path}"] * (clean != file)
            file = clean
        kept[path] = file
    return kept, left_out


class IgnoreRules:
    """What a pack's own .gitignore files rule out.

    `read` gives such a file's content by its path. `spared` are paths that no rule takes out as a
    whole, though one may take out files inside them.
    """

    def __init__(self, read: Callable[[str], bytes], spared: Iterable[str]) -> None:
        self.read, self.spared = read, (*PARTS, *spared)
        self.rules: dict[str, GitIgnoreSpec] = {}

    def __call__(self, path: str) -> bool:
        """A folder's path ends with a slash."""
        for folder in reversed(["", *(f"{parent}/" for parent in parents_of(path.rstrip("/")))]):
            verdict = self._rules(folder).check_file(path.removeprefix(folder)).include
            if verdict is not None:
                return verdict
        return False

    def _rules(self, folder: str) -> GitIgnoreSpec:
        if folder not in self.rules:
            spared = [p.removeprefix(folder) for p in self.spared if p.startswith(folder)]
            spared += [f"{path}/" for path in spared if "." not in path]
            patterns: list[Any] = []
            for line in self.read(f"{folder}.gitignore").decode("utf-8-sig", "replace").split("\n"):
                with suppress(ValueError, re.error):  # git skips a pattern that it cannot read.
                    rule = GitIgnoreSpec.from_lines([line.rstrip("\r")])
                    patterns += [] if any(map(rule.match_file, spared)) else rule.patterns
            self.rules[folder] = GitIgnoreSpec(patterns)
        return self.rules[folder]


def without_ignored(tree: Tree, spared: Iterable[str], is_kept: Callable[[str], bool]) -> Sifted:
    """`tree` less what the .gitignore files in it rule out, and those paths."""
    ignored = IgnoreRules(lambda path: tree.get(path, File(b"")).content, spared)
    left_out = {path for path in tree if ignored(path) and not is_kept(path)}
    return {path: file for path, file in tree.items() if path not in left_out}, sorted(left_out)


def read_unignored(folder: Path, spared: Sequence[str], keep: Sequence[str]) -> Sifted:
    """The files in `folder` that git does not ignore, and the paths that it does.

    An ignored folder is not entered, so its size does not count. A tracked file is never ignored.
    """

    def read(path: str) -> bytes:
        file = folder / path
        return file.read_bytes() if file.is_file() and not file.is_symlink() else b""

    own_rules = IgnoreRules(read, spared)
    tracked = {*_listed(folder), *(f"fixture/{path}" for path in _listed(folder / "fixture"))}
    wanted = {place for path in (*tracked, *keep) for place in (*parents_of(path), path)}
    outer = _listed(folder, "--others", "--ignored", "--exclude-standard", "--directory")
    # Where git ignores the whole pack, or a whole part, only the rules inside it say anything.
    whole = {".", *own_rules.spared} & outer
    outer = set() if {".", "pack.toml"} & whole else outer - whole
    left_out = []

    def skip(path: str) -> bool:
        if is_litter(path) or path in (".venv", "venv"):
            return True
        if path in wanted or matches(path, keep):
            return False
        shown = f"{path}/" if (folder / path).is_dir() else path
        if is_ignored := not outer.isdisjoint([*parents_of(path), path]) or own_rules(shown):
            left_out.append(shown)
        return is_ignored

    return read_tree(folder, skip), sorted(left_out)


def _listed(folder: Path, *options: str) -> set[str]:
    try:
        listed = git.git(folder, *RUNNING_NOTHING, "ls-files", "-z", *options)
    except git.GitError:  # It is in no repository.
        return set()
    return {os.fsdecode(path).rstrip("/") for path in listed.split(b"\0")[:-1]}

"""Small packs and repositories for tests."""

import subprocess
from textwrap import dedent

from packs.changes import Changes
from packs.dataset.starter import dataset_files
from packs.hidden_checks import check
from packs.loader import pack_of_files
from packs.tree import File, write_tree

MANIFEST = """\
name = "sample"
version = 1

[task]
entrypoint = "solution.py"

[budget]
max_turns = 4
max_tokens = 1000
wall_seconds = 60
"""
PASS = '{"passed": true, "total": 1, "passed_count": 1, "failures": []}'
CHECK = """\
import json
from solution import double

ok = double(21) == 42
failures = [] if ok else [["21", "not 42"]]
print(json.dumps({"passed": ok, "total": 1, "passed_count": int(ok), "failures": failures}))
"""
RIGHT = "def double(n):\n    return 2 * n\n"
WRONG = "def double(n):\n    return n\n"


def tree(files):
    return {
        path: File(dedent(content).encode()) if isinstance(content, str) else content
        for path, content in files.items()
        if content is not None
    }


def pack_files(changed=None):
    """A working pack's files. In `changed`, None removes one."""
    files = {"pack.toml": MANIFEST, "brief.md": "Double it.", "check.py": CHECK}
    return tree(files | {"fixture/solution.py": WRONG} | (changed or {}))


def make_pack(changed=None):
    return pack_of_files(pack_files(changed))


def write_pack(folder, changed=None):
    write_tree(pack_files(changed), folder)
    return folder


def attempt(pack, files, sandbox):
    """Check `pack` on its fixture with these files changed. A str is solution.py."""
    files = {"solution.py": files} if isinstance(files, str) else files
    return check(pack, Changes.between(pack.fixture, tree({**pack.fixture, **files})), sandbox)


def git(repo, *arguments, feed=None):
    settings = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    settings += ["-c", "commit.gpgsign=false", "-c", "core.autocrlf=false"]
    done = subprocess.run(["git", *settings, *arguments], cwd=repo, input=feed, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode().strip()


def commit(repo, files, message="A change"):
    """Commit these files to `repo`, which is created if need be, and return the SHA."""
    write_tree(tree(files), repo)
    for path in (path for path, content in files.items() if content is None):
        (repo / path).unlink()
    if not (repo / ".git").exists():
        git(repo, "init", "-q")
    git(repo, "add", "-A", "-f")
    git(repo, "commit", "-q", "--allow-empty", "-m", message)
    return git(repo, "rev-parse", "HEAD")


def dataset_with_ids(table):
    """A started dataset pack whose pack.toml names the column `id` as its ids."""
    files = dict(dataset_files("sums", table.encode(), "c.csv"))
    toml = files["pack.toml"].content.replace(b"[dataset]\n", b'[dataset]\nid = "id"\n')
    return pack_of_files(files | {"pack.toml": File(toml)})

"""The tests near a past fix. A mined pack runs these, since the whole suite may take minutes."""

import ast
import posixpath
import re
import shlex
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from packs import briefs, project_commands, projects
from packs.expectations import run_on, with_setting
from packs.hidden_checks.runs import CheckRun
from packs.pack import Pack
from packs.sandbox import Sandbox
from packs.tree import File, Tree, text_at

MOST_NEIGHBOURS = 8
STOPWATCH = Path(__file__).parent / "hidden_checks/probes/assay_stopwatch.py"
PYTHON_TEST = re.compile(r"(?m)^[ \t]*(async )?def test")
OTHER_TEST = re.compile(r"(?m)^func (Test|Example)|\b(it|test|describe)[(.]")
NOT_RUN = re.compile(r"(^|/)(conftest|__init__)\.py$|(^|/)(testdata|fixtures)/")
DEFINITION = re.compile(rf"{briefs.DEFINITION.pattern}|^[ \t]*(?:async )?def (\w+)")


@dataclass(frozen=True)
class NearTests:
    """The test `files` to run, and the pytest tests in them that name nothing the fix changed."""

    pack: Pack
    files: list[str]
    #: pytest's id of each such test, by the name that its cases are reported under.
    unrelated: dict[str, str]

    def pack_without(self, slow: Collection[str]) -> Pack:
        """The pack with a command that runs the files, less the tests with these ids."""
        command = project_commands.test_command(self.pack.fixture, self.pack.hidden, self.files)
        left_out = (shlex.quote(f"--deselect={test}") for test in sorted(slow))
        return with_setting(self.pack, "check", "command", " ".join([command, *left_out]))

    def first_run(self, sandbox: Sandbox) -> tuple[Pack, CheckRun]:
        """Run the tests on the fix. Returns the pack and that run, less the slow unrelated ones."""
        pack = self.pack_without(())
        tree = pack.reference or pack.fixture
        if not self.unrelated:
            return pack, run_on(pack, tree, sandbox)
        plugin = {
            STOPWATCH.name: File(STOPWATCH.read_bytes()),
            f"{STOPWATCH.stem}.txt": File("\n".join(self.unrelated.values()).encode()),
        }
        timed = with_setting(pack, "check", "command", f"{pack.check.command} -p {STOPWATCH.stem}")
        run = run_on(timed, tree, sandbox, plugin)
        slow = set(re.findall(r"(?m)^assay: slow (.+)", run.done.output))
        kept = (n for n in run.cases if self.unrelated.get(n.partition("[")[0]) not in slow)
        return self.pack_without(slow), replace(run, cases={n: run.cases[n] for n in kept})


def near_tests(pack: Pack) -> NearTests:
    """The test files that the fix changed, and those that are named for or use what it changed.

    There are no `files` if the fix changed only helpers or data, which any test may use.
    """
    before, after = pack.fixture, pack.reference or pack.fixture
    tests = {
        path: file.text or ""
        for path, file in {**before, **pack.hidden}.items()
        if projects.is_test(path) and projects.is_code(path) and not NOT_RUN.search(path)
    }
    tests = {
        p: t
        for p, t in tests.items()
        if (PYTHON_TEST if p.endswith(".py") else OTHER_TEST).search(t)
    }
    if not (own := sorted(tests.keys() & pack.hidden.keys())):
        return NearTests(pack, [], {})
    fixed = [p for p in after if projects.is_code(p) and before.get(p) != after[p]]
    names = {name for path in fixed for name in _changed_names(before, after, path)}
    callers = {name for path in fixed for name in _callers(text_at(after, path), names)}
    stems = {_stem(path) for path in fixed}
    folders = {posixpath.dirname(path) for path in fixed if path.endswith(".go")}

    def nearness(path: str) -> tuple[bool, int]:
        is_theirs = _stem(path) in stems or posixpath.dirname(path) in folders
        return is_theirs, _mentions(tests[path], names | callers)

    others = {p: nearness(p) for p in sorted(tests.keys() - own) if "bench" not in p}
    ranked = sorted((p for p in others if any(others[p])), key=others.__getitem__, reverse=True)
    files = own + sorted(ranked[:MOST_NEIGHBOURS])
    unrelated = {
        case: test
        for path in files
        if path.endswith(".py")
        for case, test in _unrelated(path, text_at(before, path), tests[path], names)
    }
    return NearTests(pack, files, unrelated)


def _stem(path: str) -> str:
    """What a module and its tests' file have in common: `cart` for tests/test_cart.py."""
    folder, name = posixpath.split(path)
    stem = re.sub(r"^tests?[_-]|[_-](tests?|spec)$", "", name.partition(".")[0])
    return (posixpath.basename(folder) if stem in ("__init__", "index") else stem).strip("_")


def _mentions(text: str, names: set[str]) -> int:
    return sum(word in names for word in re.findall(r"\w+", text))


def _changed_names(before: Tree, after: Tree, path: str) -> set[str]:
    """The definitions in a file that the fix touched."""
    old, new = (Counter(_definitions(text_at(tree, path))) for tree in (before, after))
    return {name for name, _ in (old - new) + (new - old)}


def _callers(source: str, names: set[str]) -> set[str]:
    return {
        name for name, text in _definitions(source) if names & set(re.findall(r"(\w+)\(", text))
    }


def _definitions(source: str) -> Iterator[tuple[str, str]]:
    """Each definition with its text, up to the next. A special method goes by its class's name."""
    found = list(DEFINITION.finditer(source))
    owner = ""
    for this, end in zip(found, [*(each.start() for each in found[1:]), None], strict=False):
        name = this[1] or this[2]
        owner = name if re.search(r"\bclass\b", this[0]) else owner
        yield owner if name.startswith("__") else name, source[this.start() : end].strip()


def _unrelated(path: str, old: str, new: str, names: set[str]) -> Iterator[tuple[str, str]]:
    known, tests = _python_tests(old), _python_tests(new)
    for place, source in tests.items():
        # pytest leaves out every test whose id begins with the one that it is given.
        is_prefix = any(other != place and other.startswith(place) for other in tests)
        if known.get(place) == source and not is_prefix and not _mentions(source, names):
            owner, _, title = place.rpartition("::")
            group = f"{path.removesuffix('.py').replace('/', '.')}.{owner}".rstrip(".")
            yield f"{group}::{title}", f"{path}::{place}"


def _python_tests(source: str) -> dict[str, str]:
    """The source of each function and method, by its place in pytest's id."""
    try:
        module = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return {}
    lines = re.split(r"\r\n|\r|\n", source)
    bodies = [("", module.body)]
    bodies += [(f"{n.name}::", n.body) for n in module.body if isinstance(n, ast.ClassDef)]
    return {
        owner + node.name: "\n".join(
            lines[[*node.decorator_list, node][0].lineno - 1 : node.end_lineno]
        )
        for owner, body in bodies
        for node in body
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    }

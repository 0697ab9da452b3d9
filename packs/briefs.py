"""Whether the brief of a past fix is fair: it neither gives the fix away nor asks for a guess."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from packs import projects
from packs.pack import Pack
from packs.tree import Tree, text_at

CLOSING = "Tests that you cannot see will check your change. The existing tests must still pass."
INTERFACE = "The tests use this interface:"
ACCEPT = "Mend brief.md, or accept it with `assay accept PACK` or on the pack's page."
FEWEST_WORDS = 8
LONGEST_EXAMPLE = 3
#: The decorators that change how a definition is used. Any other, such as a cache, may be the fix.
MARKS = {"cached_property": "property"} | {
    name: name for name in ("property", "setter", "classmethod", "staticmethod", "contextmanager")
}
TEST_NAME = re.compile(r"\b(?:def|func|fn) ([Tt]est\w{2,})")
ASSERTION = re.compile(r"\b(assert|expect\(|t\.(is|equal|deepEqual)\()")
TOKEN = (
    r'''"""[\s\S]*?"""|\'\'\'[\s\S]*?\'\'\'|%s'''
    r"""|(?P<text>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`)|\b(?P<name>[^\W\d]\w*)"""
)
PYTHON, OTHER = re.compile(TOKEN % "#.*"), re.compile(TOKEN % r"//.*|/\*[\s\S]*?\*/")
DEFINITION = re.compile(
    r"(?m)^[ \t]*(?:(?:export|default|pub(?:\(\w+\))?|async)\s+)*"
    r"(?:func(?:\s*\([^)\n]*\))?|function\*?|fn|class|type|struct|enum|trait|interface)"
    r"\s+(\w+)(?:\([^)\n]*\))?[^{=\n]*"
)
PLACEHOLDER = re.compile(r"\$?\{[^}]*\}|%[-+#.\d]*[a-z]|\.[*+]\??|\\[a-zA-Z][*+]?|^\^|\$$")


@dataclass(frozen=True, slots=True)
class Grade:
    """`name` is "flagged", "thin" for little more than a title, or "fair"."""

    name: str
    flags: tuple[str, ...]
    #: The flags that say what it gives away.
    leaks: tuple[str, ...]
    #: The names and texts that the tests need and it lacks.
    needed: tuple[str, ...]


def drafted(message: str, before: Tree, after: Tree, hidden: Tree) -> str:
    """A brief from a commit's message, with the new signatures that the `hidden` tests use."""
    used = _tokens(_new_tests(before, hidden), "name")
    old = {_shape(s, path) for path in _fixed(before, after) for _, s in _signatures(before, path)}
    lines = [
        f"- `{signature}` in {path}"
        for path in _fixed(before, after)
        for name, signature in _signatures(after, path)
        if name in used and _shape(signature, path) not in old
    ]
    interface = [INTERFACE, "\n".join(dict.fromkeys(lines))] if lines else []
    return "\n\n".join([f"# {message}", *interface, CLOSING]) + "\n"


def grade(pack: Pack) -> Grade:
    """Hold the brief against the reference and the hidden tests, by their words alone."""
    before, after = pack.fixture, pack.reference or pack.fixture
    fix = {path: text_at(after, path) for path in _fixed(before, after)}
    tests = _new_tests(before, pack.hidden)
    fixture = "\n".join(file.text or "" for file in before.values())
    words, said = set(re.findall(r"\w+", fixture)), set(re.findall(r"\w+", pack.brief))
    new_names = _tokens(tests, "name") - words
    named = [name for name in new_names & said if re.match(r"(?i)test.|.+tests?$", name)]
    named += said & _added_tests(before, pack.hidden)
    named += [p for p in pack.hidden if p not in before and p.rpartition("/")[2] in pack.brief]
    names = (new_names & _tokens(fix, "name")) - said
    names = {name for name in names if not _is_tests_own(name, tests)}
    texts = {t for t in _shared_text(tests, fix) if t not in pack.brief and t not in fixture}
    leaks = _flags(
        {
            "It quotes the fix": set(_quoted(pack.brief, before, fix, fixture)),
            "It names hidden tests": set(named),
            "It quotes the hidden tests": _quoted_tests(pack.brief, tests),
        }
    )
    flags = leaks + _flags(
        {
            "The tests need a name that is in neither brief nor fixture": names,
            "The tests need text that is in neither brief nor fixture": texts,
        }
    )
    body = pack.brief.replace(CLOSING, "").partition(INTERFACE)[0].strip().partition("\n")[2]
    name = "flagged" if flags else "thin" if len(body.split()) < FEWEST_WORDS else "fair"
    return Grade(name, flags, leaks, tuple(sorted(names | texts)))


def _flags(found: dict[str, set[str]]) -> tuple[str, ...]:
    return tuple(
        f"{why}: {', '.join(f'`{each[:80]}`' for each in sorted(what)[:5])}."
        for why, what in found.items()
        if what
    )


def summary(brief: str) -> str:
    """The brief's title."""
    return next((line.lstrip("# ") for line in brief.splitlines() if line.strip()), "")[:200]


def writer_of(pack: Pack) -> str:
    """The model that wrote the brief, if one did."""
    return str(history_of(pack).get("brief_by", ""))


def history_of(pack: Pack) -> dict[str, object]:
    """The [history] table, which only a pack made from a past fix has."""
    return table if isinstance(table := pack.settings.get("history"), dict) else {}


def may_be_drafted(pack: Pack) -> bool:
    """Whether it is a past fix whose brief no model has written, and nobody has accepted."""
    history = history_of(pack)
    return bool(history) and not writer_of(pack) and history.get("accepted") is not True


def open_flags(pack: Pack) -> tuple[str, ...]:
    """The flags that keep a pack out of a ranking: those of a past fix that nobody has accepted."""
    history = history_of(pack)
    return grade(pack).flags if history and history.get("accepted") is not True else ()


def _fixed(before: Tree, after: Tree) -> list[str]:
    code = (path for path in after if projects.is_code(path) and not projects.is_test(path))
    return sorted(path for path in code if before.get(path) != after[path])


def _new_lines(old: str, new: str) -> list[str]:
    known = {line.strip() for line in old.splitlines()}
    return [line for line in new.splitlines() if line.strip() not in known]


def _new_tests(before: Tree, hidden: Tree) -> dict[str, str]:
    def code(tree: Tree, path: str) -> str:
        tokens = PYTHON if path.endswith(".py") else OTHER
        return tokens.sub(lambda found: found[0] if found.lastgroup else "", text_at(tree, path))

    return {
        path: "\n".join(_new_lines(code(before, path), code(hidden, path)))
        for path in filter(projects.is_code, hidden)
    }


def _added_tests(before: Tree, hidden: Tree) -> set[str]:
    """The names of new tests, even where an older class has a test of the same name."""

    def names(tree: Tree) -> Counter[str]:
        return Counter(name for path in hidden for name in TEST_NAME.findall(text_at(tree, path)))

    return set(names(hidden) - names(before))


def _tokens(sources: dict[str, str], kind: str) -> set[str]:
    """Each "name" or quoted "text" outside comments and docstrings."""
    return {
        found[kind]
        for path, source in sources.items()
        for found in (PYTHON if path.endswith(".py") else OTHER).finditer(source)
        if found[kind]
    }


def _is_tests_own(name: str, tests: dict[str, str]) -> bool:
    """The tests bind it themselves, so it is chance that the fix has it too."""
    binds = (
        rf"(?m)^[ \t]*(\w+, *)*{name}(, *\w+)* *:?= |\b(def|class|as|for|let|var|const) {name}\b"
        rf"|\bdef test\w*\([^)]*\b{name}\b"
    )
    return any(re.search(binds, source) for source in tests.values())


def _shared_text(tests: dict[str, str], fix: dict[str, str]) -> set[str]:
    """Wording that the tests expect and the fix supplies, either perhaps with gaps to fill."""

    def pieces(sources: dict[str, str]) -> set[str]:
        parts = (
            part for text in _tokens(sources, "text") for part in PLACEHOLDER.split(text[1:-1])
        )
        plain = (part.replace("\\", "").strip() for part in parts)
        return {part for part in plain if len(part) >= 4 and re.search(r"[^\W\d]{2}", part)}

    expected, supplied = pieces(tests), pieces(fix)
    all_expected, all_supplied = "\n".join(expected), "\n".join(supplied)
    return {text for text in expected if text in all_supplied} | {
        text for text in supplied if " " in text and text in all_expected
    }


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _quoted_tests(brief: str, tests: dict[str, str]) -> set[str]:
    """Lines of the new tests in the brief: an assertion, or more lines than an example takes."""
    said = _squeezed(brief)
    lines = (line.strip().rstrip(",;") for source in tests.values() for line in source.splitlines())
    found = {line for line in lines if len(_squeezed(line)) >= 12 and _squeezed(line) in said}
    found = {line for line in found if not re.match(r"(import|from) |[\w.]+$", line)}
    return found if len(found) > LONGEST_EXAMPLE else set(filter(ASSERTION.search, found))


def _quoted(brief: str, before: Tree, fix: dict[str, str], fixture: str) -> Iterator[str]:
    def is_logic(code: str) -> bool:
        return len(_squeezed(code)) >= 5 and bool(re.search(r"[=<>+*%\[]| [-/] |\w\([^)]", code))

    prose = re.sub(r"(?m)^- `.*` in \S+$", "", brief)
    spans, said, known = re.findall(r"`+([^`\n]+)`", prose), _squeezed(prose), _squeezed(fixture)
    for path, source in fix.items():
        for line in _new_lines(text_at(before, path), source):
            if re.match(r"\s*(#|//|\*|>>>|(async )?def |class )", line) or DEFINITION.match(line):
                continue
            whole = line.strip().removeprefix("return ").rstrip(":;{ ")
            for code in (whole, *(span for span in spans if _squeezed(span) in _squeezed(line))):
                if is_logic(code) and _squeezed(code) in said and _squeezed(code) not in known:
                    yield code


def _shape(signature: str, path: str) -> str:
    """What a caller must know. Outside Python a parameter's name is not that, and may be a hint."""
    return signature if path.endswith(".py") else re.sub(r"([(,]\s*)\w+", r"\1_", signature)


def _signatures(tree: Tree, path: str) -> list[tuple[str, str]]:
    """Each definition, as the name that a test would use and its first line."""
    if not path.endswith(".py"):
        return [(found[1], found[0].strip()) for found in DEFINITION.finditer(text_at(tree, path))]
    try:
        return list(_python_signatures(ast.parse(text_at(tree, path)).body, ""))
    except (SyntaxError, ValueError, RecursionError):
        return []


def _python_signatures(body: list[ast.stmt], owner: str) -> Iterator[tuple[str, str]]:
    for node in body:
        if isinstance(node, ast.ClassDef):
            bases = ", ".join(map(ast.unparse, node.bases))
            yield node.name, f"class {node.name}({bases})".removesuffix("()")
            yield from _python_signatures(node.body, node.name)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            keyword = "def" if isinstance(node, ast.FunctionDef) else "async def"
            full = f"{owner}.{node.name}".lstrip(".")
            name = owner if node.name == "__init__" else node.name
            names = (ast.unparse(each).rpartition(".")[2] for each in node.decorator_list)
            marks = "".join(f"@{MARKS[each]} " for each in names if each in MARKS)
            yield name, f"{marks}{keyword} {full}({ast.unparse(node.args)})"

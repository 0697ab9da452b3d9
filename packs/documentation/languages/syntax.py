"""What every language's reader gives back, and the tree walking they share."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field

from tree_sitter import Node

from packs.symbols import Kind, Parameter

MAX_NESTING = 20


@dataclass(frozen=True)
class Doc:
    """Documentation in a file: its bytes, and its text without quotes or comment marks."""

    start: int
    end: int
    text: str
    stand_in: bytes = b""


@dataclass
class Definition:
    node: Node
    name: str
    kind: Kind
    public: bool
    doc: Doc | None = None
    signature: str = ""
    parameters: list[Parameter] = field(default_factory=list)
    members: list[str] = field(default_factory=list)
    returns: bool = False
    return_type: str = ""
    raises: list[str] = field(default_factory=list)


@dataclass
class ParsedFile:
    """One file as its language sees it. `module` is None where a file is not a module."""

    module_name: str
    module: Definition | None
    definitions: list[Definition]
    docs: list[Doc]
    imports: dict[str, str]


@dataclass(frozen=True)
class Syntax:
    """A language: its grammar by file suffix, and how to read a file of it."""

    name: str
    grammars: dict[str, Callable[[], object]]
    read: Callable[[Node, str], ParsedFile]
    # Put around a bare method, it makes a file of it.
    class_wrapper: tuple[str, str] | None = None


def text(node: Node | None) -> str:
    """The node's source, or a blank if there is no node."""
    return node.text.decode() if node is not None and node.text else ""


def part(node: Node, name: str) -> str:
    """The text of the node's field `name`, or nothing if it has none."""
    return text(node.child_by_field_name(name))


def children(node: Node | None) -> list[Node]:
    """Named children, without comments."""
    return [child for child in node.named_children if not child.is_extra] if node else []


def inside(
    node: Node | None, wanted: Collection[str], stop: Collection[str] = ()
) -> Iterator[Node]:
    """Descendants of the wanted types, in order, never looking into a type in `stop`."""
    stack = node.named_children[::-1] if node else []
    while stack:
        child = stack.pop()
        kind = child.type
        if kind in wanted:
            yield child
        if kind not in stop:
            stack.extend(child.named_children[::-1])


def header(node: Node, body: Node | None) -> str:
    """A definition up to its body, on one line."""
    end = body.start_byte if body else node.end_byte
    raw = bytearray((node.text or b"")[: end - node.start_byte])
    for comment in inside(node, {"comment", "line_comment", "block_comment"}, _BODIES):
        if comment.end_byte <= end:
            at = slice(comment.start_byte - node.start_byte, comment.end_byte - node.start_byte)
            raw[at] = b" " * (at.stop - at.start)
    line = " ".join(raw.decode().split()).rstrip(":; ")
    return line.replace("( ", "(").replace(", )", ")").replace(" )", ")")


def names_of(definitions: Iterable[Definition]) -> list[str]:
    """The public names among definitions that stand directly in a file."""
    return [found.name for found in definitions if found.public and "." not in found.name]


def comment_above(node: Node) -> Doc | None:
    """The comment that documents a node: one block, or the run of line comments right above."""
    run: list[Node] = []
    below, above = node, node.prev_named_sibling
    while above is not None and "comment" in above.type and not _trails_code(above):
        raw = text(above)
        apart = below.start_point[0] - above.end_point[0] > 1
        if raw.startswith("/*"):
            if not run and (raw.startswith("/**") or not apart) and not _DIRECTIVE.match(raw):
                run = [above]
            break
        if apart:
            break
        if run or not _DIRECTIVE.match(raw):
            run.append(above)
        below, above = above, above.prev_named_sibling
    doc = comment_doc(run[::-1]) if run else None
    return None if doc is None or is_licence(doc) else doc


def comment_doc(comments: list[Node]) -> Doc:
    """Neighbouring comments as one `Doc`, without their comment marks."""
    if (raw := text(comments[0])).startswith("/*"):
        lines = raw[2:-2].removeprefix("*").rstrip("*").split("\n")
        lines = [lines[0].strip(), *(_STAR.sub("", line) for line in lines[1:])]
    else:
        lines = [_SLASHES.sub("", text(comment)) for comment in comments]
    return Doc(comments[0].start_byte, comments[-1].end_byte, "\n".join(lines))


def doc_comments(root: Node, documented: Collection[str]) -> list[Doc]:
    """Every /** */ comment, and whatever comment stands above a node of a documented type."""
    docs = []
    for node in inside(root, {"comment", "block_comment", *documented}):
        if node.type in documented:
            docs.append(comment_above(node))
        elif text(node).startswith("/**"):
            docs.append(comment_doc([node]))
    return [doc for doc in docs if doc]


def is_licence(doc: Doc) -> bool:
    return bool(_LICENCE.search(doc.text))


def _trails_code(comment: Node) -> bool:
    before = comment.prev_named_sibling
    same_line = before is not None and before.end_point[0] == comment.start_point[0]
    return same_line and not text(comment).startswith("/**")


_BODIES = {"block", "statement_block", "class_body", "interface_body", "constructor_body"}
_STAR = re.compile(r"^[ \t]*\* ?")
_SLASHES = re.compile(r"^//+ ?")
_DIRECTIVE = re.compile(
    r"/[/*] ?(?:go:|nolint|\+build|eslint|@ts-|prettier-|istanbul |NOSONAR|TODO|FIXME|#?region)"
)
_LICENCE = re.compile(
    r"(?im)^[ \t]*(?:copyright (?:\(c\)|©|\d)|@license|SPDX-License|licensed (?:under|to) )"
)

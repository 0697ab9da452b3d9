"""Python's definitions and docstrings."""

from collections.abc import Iterator
from pathlib import PurePosixPath

import tree_sitter_python
from tree_sitter import Node

from packs.documentation.languages.syntax import (
    MAX_NESTING,
    Definition,
    Doc,
    ParsedFile,
    Syntax,
    children,
    header,
    inside,
    names_of,
    part,
    text,
)
from packs.symbols import Kind, Parameter

DEFINITIONS = {"function_definition", "class_definition", "decorated_definition"}
IMPORTS = {"import_statement", "import_from_statement"}
STRINGS = {"string", "concatenated_string"}
# Nothing that is looked for lies inside these, and they are most of a file.
LEAVES = {"expression_statement", "return_statement", "call", "parameters", "decorator"}
NO_VALUE = {"None", "NoReturn", "Never", "typing.NoReturn", "typing.Never"}


def read(root: Node, path: str) -> ParsedFile:
    """A Python file's module, definitions, docstrings and imports."""
    definitions = list(_definitions(root, "", public=True))
    if (exported := _exported(root)) is not None:
        for found in definitions:
            found.public &= found.name.partition(".")[0] in exported
    name = module_name(path)
    public = not name.rpartition(".")[2].startswith("_")
    module = Definition(root, name, Kind.MODULE, public, _docstring(root))
    module.members = names_of(definitions)
    statements = list(inside(root, {"expression_statement", *IMPORTS}, LEAVES))
    docs = [doc for statement in statements if (doc := _as_doc(statement))]
    imports = dict(pair for node in statements if node.type in IMPORTS for pair in _bound(node))
    return ParsedFile(name, module, definitions, docs, imports)


def module_name(path: str) -> str:
    """The dotted name that the file at `path` is imported by."""
    parts = PurePosixPath(path).with_suffix("").parts
    if len(parts) > 1 and parts[-1] == "__init__":
        parts = parts[:-1]
    return ".".join(parts[1:] if len(parts) > 1 and parts[0] == "src" else parts)


def _definitions(scope: Node | None, prefix: str, *, public: bool) -> Iterator[Definition]:
    found: dict[str, list[Definition]] = {}
    replaceable: set[str] = set()
    for outer in inside(scope, DEFINITIONS, DEFINITIONS | LEAVES):
        node = outer.child_by_field_name("definition") or outer
        name = part(node, "name")
        # A setter or a fallback repeats a name; only an @overload gives way to what follows it.
        if name in found and name not in replaceable:
            continue
        decorators = {
            text(d).rpartition(".")[2].lstrip("@").strip()
            for d in children(outer)[:-1]
            if d.type == "decorator"
        }
        (replaceable.add if "overload" in decorators else replaceable.discard)(name)
        visible = public and not name.startswith("_")
        if node.type == "class_definition":
            found[name] = _class(outer, node, prefix + name, public=visible)
        else:
            function = _function(outer, node, prefix + name, public=visible)
            first = function.parameters[0] if function.parameters else Parameter("", variadic=True)
            bound = bool(prefix) and "staticmethod" not in decorators
            if not first.variadic and (bound or (first.name in {"self", "cls"} and not prefix)):
                function.parameters.pop(0)
            found[name] = [function]
    for group in found.values():
        yield from group


def _class(outer: Node, node: Node, name: str, *, public: bool) -> list[Definition]:
    body = node.child_by_field_name("body")
    nested = (
        list(_definitions(body, f"{name}.", public=public)) if name.count(".") < MAX_NESTING else []
    )
    own = {found.name.removeprefix(f"{name}."): found for found in nested}
    found = Definition(outer, name, Kind.CLASS, public, _docstring(body), header(node, body))
    fields = [
        part(statement.named_children[0], "left")
        for statement in children(body)
        if statement.type == "expression_statement"
        and statement.named_children[0].type == "assignment"
    ]
    found.members = [m for m in (*fields, *own) if m.isidentifier() and not m.startswith("_")]
    if constructor := own.get("__init__") or own.get("__new__"):
        found.parameters = constructor.parameters
        found.doc = found.doc or constructor.doc
    return [found, *nested]


def _function(outer: Node, node: Node, name: str, *, public: bool) -> Definition:
    body = node.child_by_field_name("body")
    kind = Kind.METHOD if "." in name else Kind.FUNCTION
    found = Definition(outer, name, kind, public, _docstring(body), header(node, body))
    found.parameters = [
        p for child in children(node.child_by_field_name("parameters")) if (p := _parameter(child))
    ]
    found.return_type = part(node, "return_type")
    exits = list(
        inside(
            body,
            {"return_statement", "yield", "raise_statement"},
            {*DEFINITIONS, "lambda", "call", "string"},
        )
    )
    gives = any(
        text(value) != "None"
        for way in exits
        if way.type != "raise_statement"
        for value in children(way)
    )
    found.returns = found.return_type.strip("'\"") not in NO_VALUE if found.return_type else gives
    raised = (_raised(way, node) for way in exits if way.type == "raise_statement")
    found.raises = [error for error in raised if error]
    return found


def _parameter(node: Node) -> Parameter | None:
    if node.type.endswith("separator"):
        return None
    name = part(node, "name") or text(
        node.named_children[0] if node.type == "typed_parameter" else node
    )
    return Parameter(
        name.lstrip("* "), part(node, "type"), part(node, "value"), name.startswith("*")
    )


def _raised(statement: Node, function: Node) -> str:
    """The class that a raise statement lets out of its function, if that can be told."""
    if not (values := children(statement)):
        return ""
    name = (part(values[0], "function") or text(values[0])).rpartition(".")[2]
    if not name.isidentifier() or not name.lstrip("_")[:1].isupper():
        return ""
    node = statement
    while (parent := node.parent) is not None and parent != function:
        if parent.type == "try_statement" and node == parent.child_by_field_name("body"):
            for clause in children(parent)[1:]:
                caught = {text(n) for n in inside(clause, {"identifier"}, {"block"})}
                again = any(not children(each) for each in inside(clause, {"raise_statement"}))
                if name in caught and not again:
                    return ""
        node = parent
    return name


def _docstring(body: Node | None) -> Doc | None:
    first = next(iter(children(body)), None)
    return _as_doc(first) if first else None


def _as_doc(statement: Node) -> Doc | None:
    """A string that stands alone as a statement: a docstring, or an attribute's."""
    if statement.type != "expression_statement" or statement.named_child_count != 1:
        return None
    if statement.named_children[0].type not in STRINGS:
        return None
    pieces = [
        text(string)[len(text(string.children[0])) : -len(text(string.children[-1])) or None]
        for string in inside(statement, {"string"}, {"string"})
    ]
    block = statement.parent
    alone = block is not None and block.type == "block" and len(children(block)) == 1
    content = "".join(pieces).replace("\\\n", "\n")
    return Doc(statement.start_byte, statement.end_byte, content, b"..." if alone else b"")


def _exported(root: Node) -> set[str] | None:
    """The names in `__all__`, unless it is missing or computed."""
    statements = [s for s in children(root) if (s.text or b"").startswith(b"__all__")]
    names: set[str] = set()
    for statement in statements:
        value = statement.named_children[0].child_by_field_name("right")
        if value is None or value.type not in {"list", "tuple"}:
            return None
        if any(item.type != "string" for item in children(value)):
            return None
        names |= {text(item).strip("'\"") for item in children(value)}
    return names if statements else None


def _bound(statement: Node) -> Iterator[tuple[str, str]]:
    origin = part(statement, "module_name")
    if any(child.type == "wildcard_import" for child in statement.children):
        yield "*", origin
    for imported in statement.children_by_field_name("name"):
        name = part(imported, "name") or text(imported)
        yield part(imported, "alias") or name.partition(".")[0], origin or name


SYNTAX = Syntax("python", dict.fromkeys((".py", ".pyi"), tree_sitter_python.language), read)

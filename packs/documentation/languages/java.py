"""Java's types, methods and Javadoc."""

from collections.abc import Iterator

import tree_sitter_java
from tree_sitter import Node

from packs.documentation.languages.syntax import (
    MAX_NESTING,
    Definition,
    ParsedFile,
    Syntax,
    children,
    comment_above,
    doc_comments,
    header,
    inside,
    part,
    text,
)
from packs.symbols import Kind, Parameter

INTERFACES = {"interface_declaration", "annotation_type_declaration"}
TYPES = {"class_declaration", "enum_declaration", "record_declaration", *INTERFACES}
METHODS = {"method_declaration", "constructor_declaration", "annotation_type_element_declaration"}
FIELDS = {"field_declaration", "constant_declaration", "enum_constant"}
MEMBERS = TYPES | METHODS | FIELDS


def read(root: Node, path: str) -> ParsedFile:
    """A Java file's package, definitions, doc comments and imports."""
    package, module = "", None
    imports = {}
    for node in children(root):
        names = [text(n) for n in children(node) if n.type.endswith("identifier")]
        if node.type == "package_declaration":
            package = names[0]
            if path.endswith("package-info.java"):
                module = Definition(root, package, Kind.MODULE, True, comment_above(node))
        elif node.type == "import_declaration" and names:
            wildcard = any(child.type == "asterisk" for child in node.children)
            imports["*" if wildcard else names[0].rpartition(".")[2]] = names[0]
    definitions = list(_definitions(root, "", public=True, implied=False))
    return ParsedFile(package, module, definitions, doc_comments(root, MEMBERS), imports)


def _definitions(
    body: Node | None, prefix: str, *, public: bool, implied: bool
) -> Iterator[Definition]:
    for node in inside(body, TYPES | METHODS, {*MEMBERS, "block"}):
        name = prefix + part(node, "name")
        visible = public and _is_public(node, implied=implied)
        if node.type in METHODS:
            yield _method(node, name, public=visible)
        elif prefix.count(".") < MAX_NESTING:
            yield from _type(node, name, public=visible)


def _type(node: Node, name: str, *, public: bool) -> Iterator[Definition]:
    body = node.child_by_field_name("body")
    implied = node.type in INTERFACES
    found = Definition(node, name, Kind.CLASS, public, comment_above(node), header(node, body))
    found.parameters = _parameters(node)
    for member in inside(body, MEMBERS, {*MEMBERS, "block"}):
        if member.type != "constructor_declaration" and _is_public(member, implied=implied):
            named = member.children_by_field_name("declarator") or [member]
            found.members += [part(each, "name") for each in named]
    yield found
    yield from _definitions(body, f"{name}.", public=public, implied=implied)


def _method(node: Node, name: str, *, public: bool) -> Definition:
    body = node.child_by_field_name("body")
    found = Definition(node, name, Kind.METHOD, public, comment_above(node), header(node, body))
    found.parameters = _parameters(node)
    found.return_type = part(node, "type")
    found.returns = found.return_type not in {"", "void", "Void"}
    declared = [text(t) for n in children(node) if n.type == "throws" for t in children(n)]
    thrown = [
        part(value, "type")
        for statement in inside(body, {"throw_statement"}, {"class_body", "lambda_expression"})
        for value in children(statement)
        if value.type == "object_creation_expression"
    ]
    found.raises = [error.partition("<")[0].rpartition(".")[2] for error in declared + thrown]
    return found


def _parameters(node: Node) -> list[Parameter]:
    parameters = []
    for each in children(node.child_by_field_name("parameters")):
        if each.type == "formal_parameter":
            kind = part(each, "type") + part(each, "dimensions")
            parameters.append(Parameter(part(each, "name"), kind))
        elif each.type == "spread_parameter":
            *_, element, named = (n for n in children(each) if "annotation" not in n.type)
            parameters.append(Parameter(part(named, "name"), f"{text(element)}...", variadic=True))
    return parameters


def _is_public(node: Node, *, implied: bool) -> bool:
    """Public or protected: what Javadoc publishes."""
    words = {w.type for n in children(node) if n.type == "modifiers" for w in n.children}
    if implied or node.type == "enum_constant":
        return "private" not in words
    return bool(words & {"public", "protected"})


SYNTAX = Syntax("java", {".java": tree_sitter_java.language}, read, ("public class _ {\n", "\n}"))

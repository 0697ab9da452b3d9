"""Go's exported types, functions and doc comments."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

import tree_sitter_go
from tree_sitter import Node

from packs.documentation.languages.syntax import (
    Definition,
    ParsedFile,
    Syntax,
    children,
    comment_above,
    doc_comments,
    header,
    inside,
    names_of,
    part,
    text,
)
from packs.symbols import Kind, Parameter

FUNCTIONS = {"function_declaration", "method_declaration"}
SPECS = {"type_spec", "type_alias"}
MEMBERS = {"field_declaration", "method_elem"}
DOCUMENTED = {"package_clause", "type_declaration", *FUNCTIONS, *SPECS, *MEMBERS}


def read(root: Node, path: str) -> ParsedFile:
    """A Go file's package, definitions, doc comments and imports."""
    definitions: list[Definition] = []
    package, doc = "", None
    for node in children(root):
        if node.type == "package_clause":
            package, doc = text(children(node)[0]), comment_above(node)
        elif node.type in FUNCTIONS:
            receiver = next(inside(node.child_by_field_name("receiver"), {"type_identifier"}), None)
            definitions.append(_function(node, text(receiver)))
        elif node.type == "type_declaration":
            definitions += _types(node)
    by_name = {found.name: found for found in definitions}
    for found in definitions:
        owner, _, method = found.name.rpartition(".")
        if owner in by_name and method[:1].isupper():
            by_name[owner].members.append(method)
    internal = package == "main" or "internal" in PurePosixPath(path).parts
    module = Definition(root, package, Kind.MODULE, not internal, doc, f"package {package}")
    module.members = names_of(definitions)
    docs = doc_comments(root, DOCUMENTED)
    return ParsedFile(package, module if package else None, definitions, docs, dict(_imports(root)))


def _types(declaration: Node) -> Iterator[Definition]:
    specs = [spec for spec in children(declaration) if spec.type in SPECS]
    for spec in specs:
        name = part(spec, "name")
        node = declaration if len(specs) == 1 else spec
        doc = comment_above(spec) or comment_above(node)
        signature = "type " + " ".join(text(spec).partition("{")[0].split())
        found = Definition(node, name, Kind.CLASS, name[:1].isupper(), doc, signature)
        members = list(inside(spec, MEMBERS, MEMBERS))
        fields = [
            text(n)
            for m in members
            if m.type == "field_declaration"
            for n in m.children_by_field_name("name")
        ]
        found.members = [field for field in fields if field[:1].isupper()]
        yield found
        yield from (_function(member, name) for member in members if member.type == "method_elem")


def _function(node: Node, owner: str) -> Definition:
    body = node.child_by_field_name("body")
    name = f"{owner}.{part(node, 'name')}" if owner else part(node, "name")
    public = all(word[:1].isupper() for word in name.split("."))
    kind = Kind.METHOD if owner else Kind.FUNCTION
    found = Definition(node, name, kind, public, comment_above(node), header(node, body))
    found.parameters = [
        Parameter(text(named), part(each, "type"), variadic=each.type.startswith("variadic"))
        for each in children(node.child_by_field_name("parameters"))
        for named in each.children_by_field_name("name")
        if text(named) != "_"
    ]
    result = node.child_by_field_name("result")
    found.return_type = text(result)
    if result is not None and result.type == "parameter_list":
        results = [part(each, "type") for each in children(result)]
    else:
        results = [found.return_type] if result else []
    found.returns = any(each != "error" for each in results)
    found.raises = ["error"] if "error" in results else []
    if any(
        part(call, "function") == "panic"
        for call in inside(body, {"call_expression"}, {"func_literal"})
    ):
        found.raises.append("panic")
    return found


def _imports(root: Node) -> Iterator[tuple[str, str]]:
    for spec in inside(root, {"import_spec"}, FUNCTIONS):
        path = part(spec, "path").strip('"`')
        name = part(spec, "name") or re.sub(r"[./]v\d+$", "", path).rpartition("/")[2]
        yield "*" if name == "." else name, path


SYNTAX = Syntax("go", {".go": tree_sitter_go.language}, read)

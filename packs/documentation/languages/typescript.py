"""TypeScript's and JavaScript's exports and JSDoc. Their grammars share most node types."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

import tree_sitter_javascript
import tree_sitter_typescript
from tree_sitter import Node

from packs.documentation.languages.syntax import (
    MAX_NESTING,
    Definition,
    Doc,
    ParsedFile,
    Syntax,
    children,
    comment_above,
    comment_doc,
    doc_comments,
    header,
    inside,
    is_licence,
    names_of,
    part,
    text,
)
from packs.symbols import Kind, Parameter

SIGNATURES = {"function_signature", "method_signature", "abstract_method_signature"}
FUNCTIONS = {
    *("function_declaration", "generator_function_declaration", "method_definition"),
    *("function_expression", "generator_function", "arrow_function"),
    *SIGNATURES,
}
CLASSES = {
    *("class", "class_declaration", "abstract_class_declaration"),
    *("interface_declaration", "enum_declaration", "type_alias_declaration"),
}
WRAPPERS = {
    *("export_statement", "ambient_declaration", "expression_statement"),
    *("lexical_declaration", "variable_declaration"),
}
DOCUMENTED = {"export_statement", "function_declaration", "class_declaration", "method_definition"}
COMMON_JS = re.compile(r"(?:module\.)?exports\b\.?")
NO_VALUE = {"void", "never", "undefined", "Promise<void>"}


def read(root: Node, path: str) -> ParsedFile:
    """A TypeScript or JavaScript file's definitions, doc comments and imports."""
    definitions = _without_overloads(list(_definitions(root, "", _exported(root))))
    parts = PurePosixPath(path).with_suffix("").parts
    parts = parts[:-1] if len(parts) > 1 and parts[-1] == "index" else parts
    name = ".".join(parts[1:] if len(parts) > 1 and parts[0] == "src" else parts)
    doc = _module_doc(root, definitions)
    module = Definition(root, name, Kind.MODULE, not parts[-1].startswith("_"), doc)
    module.members = names_of(definitions)
    return ParsedFile(
        name, module, definitions, doc_comments(root, DOCUMENTED), dict(_imports(root))
    )


def _exported(root: Node) -> set[str] | None:
    """Local names that the file exports by name, or None for a script, where all is public."""
    exports = [
        node
        for node in children(root)
        if node.type == "export_statement" or COMMON_JS.match(text(node))
    ]
    named = {"identifier", "shorthand_property_identifier"}
    bodies = FUNCTIONS | CLASSES | {"lexical_declaration", "internal_module"}
    return {text(n) for node in exports for n in inside(node, named, bodies)} if exports else None


def _definitions(
    scope: Node | None, prefix: str, exported: set[str] | None
) -> Iterator[Definition]:
    visible: dict[str, bool] = {}
    for statement in children(scope):
        for name, node, outer in _declared(statement):
            direct = statement.type == "export_statement" or bool(COMMON_JS.match(text(statement)))
            owner = name.partition(".")[0]
            listed = exported is None or owner in exported
            public = direct or visible.get(owner, listed)
            visible.setdefault(name, public)
            public &= not name.rpartition(".")[2].startswith("_")
            if node.type in FUNCTIONS:
                yield _function(outer, node, prefix + name, public=public)
            elif node.type in CLASSES:
                yield from _class(outer, node, prefix + name, public=public)
            elif public and prefix.count(".") < MAX_NESTING:
                yield from _definitions(node.child_by_field_name("body"), f"{prefix}{name}.", set())


def _declared(statement: Node) -> Iterator[tuple[str, Node, Node]]:
    """Each name that a statement defines, its value, and the node that its comment stands above."""
    stack = [statement]
    while stack:
        node = stack.pop()
        if node.type in WRAPPERS:
            stack.extend(children(node)[::-1])
        elif node.type in FUNCTIONS | CLASSES | {"internal_module"}:
            yield part(node, "name") or "default", node, statement
        elif node.type in {"variable_declarator", "assignment_expression"}:
            target = part(node, "name") or part(node, "left")
            name = target[found.end() :] if (found := COMMON_JS.match(target)) else target
            value = node.child_by_field_name("value") or node.child_by_field_name("right")
            if value is not None and value.type in FUNCTIONS | CLASSES:
                yield (
                    name.replace(".prototype.", ".") or part(value, "name") or "default",
                    value,
                    statement,
                )
            elif value is not None and value.type == "object" and not name:
                for entry in children(value):
                    if (inner := entry.child_by_field_name("value") or entry).type in FUNCTIONS:
                        yield part(entry, "key") or part(entry, "name"), inner, entry


def _class(outer: Node, node: Node, name: str, *, public: bool) -> Iterator[Definition]:
    body = node.child_by_field_name("body") or node.child_by_field_name("value")
    signature = header(node, body).rstrip("= ")
    found = Definition(outer, name, Kind.CLASS, public, comment_above(outer), signature)
    methods = []
    for member in children(body) if body and body.type.endswith(("body", "object_type")) else []:
        bare = text(member) if member.type == "property_identifier" else ""
        if not (own := part(member, "name") or part(member, "property") or bare):
            continue
        hidden = own.startswith(("_", "#")) or any(
            word.type == "accessibility_modifier" and text(word) == "private"
            for word in children(member)
        )
        if own != "constructor" and not hidden and own.isidentifier():
            found.members.append(own)
        if (value := member.child_by_field_name("value") or member).type in FUNCTIONS:
            visible = public and not hidden and own != "constructor"
            methods.append(method := _function(member, value, f"{name}.{own}", public=visible))
            if own == "constructor":
                found.parameters = method.parameters
    yield found
    yield from methods


def _function(outer: Node, node: Node, name: str, *, public: bool) -> Definition:
    body = node.child_by_field_name("body")
    kind = Kind.METHOD if "." in name else Kind.FUNCTION
    decorated = outer
    while (before := decorated.prev_named_sibling) is not None and before.type == "decorator":
        decorated = before
    signature = header(outer, body).removesuffix(" =>")
    found = Definition(outer, name, kind, public, comment_above(decorated), signature)
    single = node.child_by_field_name("parameter")
    for each in [single] if single else children(node.child_by_field_name("parameters")):
        found.parameters += _parameters(each)
    found.return_type = part(node, "return_type").lstrip(": ")
    exits = list(
        inside(body, {"return_statement", "yield_expression", "throw_statement"}, FUNCTIONS)
    )
    if found.return_type:
        found.returns = found.return_type not in NO_VALUE and not found.return_type.startswith(
            "asserts"
        )
    else:
        expression = body is not None and body.type != "statement_block"
        found.returns = expression or any(children(w) for w in exits if w.type != "throw_statement")
    found.raises = [
        part(value, "constructor").rpartition(".")[2]
        for way in exits
        for value in children(way)
        if way.type == "throw_statement" and value.type == "new_expression"
    ]
    return found


def _parameters(node: Node) -> list[Parameter]:
    """One parameter, or each key of a destructured one."""
    pattern = node.child_by_field_name("pattern") or node.child_by_field_name("left") or node
    if pattern.type == "object_pattern":
        return [
            Parameter(name.lstrip("."), default=part(key, "right"), variadic=name.startswith("..."))
            for key in children(pattern)
            if (name := part(key, "key") or part(key, "left") or text(key))
        ]
    if pattern.type in {"array_pattern", "this"}:
        return [Parameter(text(name)) for name in inside(pattern, {"identifier"})]
    name, default = text(pattern), part(node, "value") or part(node, "right")
    return [
        Parameter(
            name.lstrip("."), part(node, "type").lstrip(": "), default, name.startswith("...")
        )
    ]


def _without_overloads(definitions: list[Definition]) -> list[Definition]:
    """One definition a name: the implementation after its signatures, the getter of a pair."""
    kept: dict[str, Definition] = {}
    for found in definitions:
        earlier = kept.setdefault(found.name, found)
        if earlier is not found and any(
            n.type in SIGNATURES for n in (earlier.node, *children(earlier.node))
        ):
            found.doc = earlier.doc or found.doc
            kept[found.name] = found
    return list(kept.values())


def _module_doc(root: Node, definitions: list[Definition]) -> Doc | None:
    for node in root.named_children:
        if not node.is_extra and node.type != "hash_bang_line":
            break
        if not text(node).startswith("/**") or is_licence(doc := comment_doc([node])):
            continue
        owner = next((found for found in definitions if found.doc == doc), None)
        after = node.next_named_sibling
        apart = (
            after is None
            or after.start_point[0] - node.end_point[0] > 1
            or after.type == "import_statement"
        )
        if re.search(r"@(?:file|module|packageDocumentation)", doc.text) or (apart and not owner):
            if owner:
                owner.doc = None
            return doc
    return None


def _imports(root: Node) -> Iterator[tuple[str, str]]:
    for node in children(root):
        if node.type == "import_statement":
            for name in inside(node, {"identifier"}):
                yield text(name), part(node, "source").strip("'\"")
        for declarator in children(node) if node.type.endswith("_declaration") else []:
            if found := re.match(r"""require\(['"]([^'"]+)""", part(declarator, "value")):
                for bound in re.findall(r"\w+", part(declarator, "name")):
                    yield bound, found[1]


WRAPPER = ("class _ {\n", "\n}")
TYPESCRIPT = Syntax(
    "typescript",
    dict.fromkeys((".ts", ".mts", ".cts"), tree_sitter_typescript.language_typescript)
    | {".tsx": tree_sitter_typescript.language_tsx},
    read,
    WRAPPER,
)
JAVASCRIPT = Syntax(
    "javascript",
    dict.fromkeys((".js", ".mjs", ".cjs", ".jsx"), tree_sitter_javascript.language),
    read,
    WRAPPER,
)

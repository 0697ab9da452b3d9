"""Which of an example's names speak of the documented project, and so must exist in it."""

import re

from packs.documentation.examples import Examples, NameUse, Reference
from packs.documentation.languages.builtin_names import builtin_names, standard_modules
from packs.symbols import IDENTIFIER, Context, Kind

#: Return types that say nothing of an object's members.
ANYTHING = {"Any", "any", "object", "Object", "unknown", "interface", "T"}
#: A type or default that is no object.
SCALAR = re.compile(r"""string|number|boolean|true|false|-?[\d.]+|["'].*""")
#: How many variables may lie between an object and the project's call that made it.
LONGEST_CHAIN = 5


class Claims:
    def __init__(self, context: Context, examples: Examples) -> None:
        self.context, self.symbol, self.examples = context, context.symbol, examples
        self.builtins = builtin_names(self.symbol.language)
        self.path = [part for part in re.split(r"[./]", self.symbol.module) if part]
        self.top = self.symbol.name.partition(".")[0]
        #: The modules from which an example imports the symbol, whatever it calls them.
        self.homes = {
            each.owner
            for each in examples.references
            if each.role is NameUse.IMPORTED and each.name == self.top
        }

    def is_claim(self, reference: Reference) -> bool:
        """Whether the name is wrong unless the project has it."""
        owner = reference.owner
        match reference.role:
            case NameUse.IMPORTED:
                return self.sees_module(owner)
            case NameUse.DECLARED:
                return self.is_symbol(owner)
            case NameUse.KEYWORD:
                return not self.takes_any(owner) and (self.is_symbol(owner) or self.is_ours(owner))
            case NameUse.OPTION:
                # Any keys may be data, unless the signature shows that no object is taken.
                types = [each.type or each.default for each in self.symbol.parameters]
                return self.is_symbol(owner) and all(map(SCALAR.fullmatch, types))
            case NameUse.METHOD:
                return owner == self.top
            case NameUse.MEMBER:
                return self.makes_ours(owner)
        root, dot, _ = reference.name.partition(".")
        return bool(dot) and self.has_known_members(root)

    def is_symbol(self, callee: str) -> bool:
        receiver, dot, name = callee.rpartition(".")
        if name != self.symbol.short_name:
            return False
        if not dot:
            return name not in self.examples.modules or self.is_our_module(
                self.examples.modules[name]
            )
        if self.symbol.kind is Kind.METHOD:
            return self.is_instance(receiver) or self.examples.makers.get(receiver) == self.top
        return self.path[-1:] == [self.examples.modules.get(receiver, receiver).rpartition(".")[2]]

    def takes_any(self, callee: str) -> bool:
        """Whether this may be the symbol, and the symbol takes keywords that it does not name."""
        symbol = self.symbol
        is_open = "**" in (symbol.source if symbol.kind is Kind.CLASS else symbol.signature)
        return is_open and callee.rpartition(".")[2] == symbol.short_name

    def is_our_module(self, module: str) -> bool:
        parts = [part for part in re.split(r"[./]", module) if part]
        if module.startswith(".") or module in self.homes:
            return True
        if self.symbol.language == "java":  # Unrelated packages share "com" and "org".
            return bool(self.path) and parts[:2] == self.path[:2]
        return bool(parts) and parts[0] in {*self.path[:1], *self.path[-1:]} - self._standard()

    def sees_module(self, module: str) -> bool:
        """Whether the module is the project's, and all its names are at hand."""
        if self.context.project is not None:
            return self.is_our_module(module)
        return module in self.homes or self.path[-1:] == [re.split(r"[./]", module)[-1]]

    def is_ours(self, name: str, depth: int = 0) -> bool:
        """Whether a function or class, perhaps behind a dot, is defined by the project."""
        root, dot, _ = name.partition(".")
        if dot:
            return name.count(".") == 1 and self.has_known_members(root, depth)
        if root in self.examples.modules:
            return self.sees_module(self.examples.modules[root])
        if root == self.top:
            return True
        if root in self.examples.bound or root in self.builtins or self._is_foreign(root):
            return False
        return root in self.context.names and (
            self.context.project is not None or root not in self.context.imports
        )

    def has_known_members(self, root: str, depth: int = 0) -> bool:
        """Whether this is a module, a class or an object of the project's."""
        if root in self.examples.makers:
            return depth < LONGEST_CHAIN and self.makes_ours(self.examples.makers[root], depth + 1)
        if module := self.examples.modules.get(root):
            return self.sees_module(module) and (root != self.top or self._is_closed())
        if root in self.examples.bound:
            return False
        if root == self.top or self.is_instance(root):
            return self._is_closed()
        return root in self.path[-1:] and root not in self._standard()

    def is_instance(self, name: str) -> bool:
        """Examples call an object after its class: `token_bucket` for a TokenBucket."""
        has_class = self.symbol.kind in {Kind.CLASS, Kind.METHOD}
        return has_class and name.replace("_", "").lower() == self.top.lower()

    def makes_ours(self, maker: str, depth: int = 0) -> bool:
        """Whether the members of what this call gives are the project's, or built in."""
        name, symbol = maker.rpartition(".")[2], self.symbol
        if self.is_symbol(maker) and symbol.kind is not Kind.CLASS:
            types = IDENTIFIER.findall(symbol.return_type)
            return bool(types) and not any(t in ANYTHING or self._is_unseen(t) for t in types)
        if name == self.top and not self._is_closed():
            return False
        # In Go every exported function has a capital, and constructors start with New.
        is_class = name[:1].isupper() and (symbol.language != "go" or name.startswith("New"))
        return (is_class or name == self.top) and self.is_ours(maker, depth)

    def _is_closed(self) -> bool:
        """Whether the symbol's class inherits nothing from code that is not at hand."""
        if self.symbol.kind is not Kind.CLASS:
            return self.symbol.kind is Kind.METHOD
        bases = re.search(
            rf"class {re.escape(self.top)}(?:\(([^()]*)|[^{{\n]*? extends ([\w.]+))",
            self.symbol.source,
        )
        names = IDENTIFIER.findall(bases[1] or bases[2] or "") if bases else []
        return "__getattr__" not in self.symbol.source and not any(map(self._is_unseen, names))

    def _is_unseen(self, name: str) -> bool:
        if name in self.builtins and name not in self._standard():
            # Only Python's built-in names include the members of its types.
            return self.symbol.language != "python" and name[0].isupper()
        if self.context.project is None:
            is_defined = name == self.top or bool(self.symbol.module)
            return name in self.context.imports or not is_defined
        return self._is_foreign(name)

    def _is_foreign(self, name: str) -> bool:
        origin = self.context.imports.get(name)
        return origin is not None and not self.is_our_module(origin)

    def _standard(self) -> frozenset[str]:
        return standard_modules(self.symbol.language) - {self.symbol.module}

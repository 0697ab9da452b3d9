"""Referential integrity: each technical name is in the source, its imports or the built-ins."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import partial

from packs.documentation.checks.claims import Claims
from packs.documentation.checks.interface import Evidence, MetricResult
from packs.documentation.checks.outsiders import why_outside
from packs.documentation.checks.samples import SURNAME, is_sample
from packs.documentation.examples import NameUse, Reference
from packs.documentation.languages.builtin_names import builtin_names, standard_modules
from packs.documentation.mentions import Mention, Use, mentions
from packs.documentation.words import word_set
from packs.symbols import IDENTIFIER, Context, Kind

# One invented name among fifty real ones still sends a reader looking for it, so each one caps
# the value, and the first already puts it under the gate's 0.9.
CAP_PER_NAME = 0.85

PROPER_NOUNS = word_set("""
    JavaScript TypeScript CoffeeScript ECMAScript GitHub GitLab PostgreSQL MySQL MariaDB MongoDB
    SQLite NoSQL DynamoDB GraphQL OpenAPI OpenAI OpenGL OpenSSL OpenID OAuth WebSocket WebKit
    WebAssembly NumPy SciPy SymPy PyPI PyPy CPython IPython PyTorch TensorFlow jQuery macOS
    MacOS iOS iPhone FreeBSD OpenBSD PowerShell LaTeX TeX MathML MatLab YouTube LinkedIn PayPal
    WordPress WiFi IPv4 IPv6 gRPC RESTful GeoJSON ReST reST reStructuredText ETag KiB MiB GiB
    TiB kB dB kHz Node.js JavaDoc JavaBean JavaBeans JSDoc JUnit OSGi NaN arXiv PhD camelCase
    CamelCase PascalCase snake_case array_like file_like dict_like list_like SQL XML HTML JSON
    YAML CSV URL UTC GET POST PUT PATCH HEAD SELECT INSERT UPDATE DELETE WHERE JOIN NULL
""")
TEST_CALLS = word_set("describe it test expect assertEquals assertTrue assertFalse assertThrows")
PLACEHOLDER = re.compile(
    r"(?:^|_)(?:foo|bar|baz|my|your|some)(?:$|_|[A-Z]|app|model|field|project)|^(?:Foo|Bar|Baz|My|Your|Some)(?:$|[A-Z])|^my(?!sql|py)[a-z]{3,}$|FOO|XXX|Xxx|xxx"
)
QUOTED_NAME = re.compile(r"_?[a-z]+(?:_[a-z]+|[A-Z][a-z]+)+|(?:[A-Z][a-z]+)+(?:Error|Exception)")
GREEK = "alpha|beta|gamma|delta|epsilon|theta|lambda|mu|nu|pi|rho|sigma|tau|phi|chi|psi|omega"
FORMULA = re.compile(
    rf"(?i)(?:[a-z]{{1,2}}|{GREEK})\d*(?:_(?:[a-z\d]{{0,2}}|min|max))*"
    r"|(?:sum|prod|argmin|argmax|lim)_[a-z]"
    r"|\w*[^_]_|(?-i:[A-Z]_[a-z]+|[A-Z][a-z][A-Z]{1,2}s?)"
)
#: After the name of a work or a product: a citation, or a word such as "package".
CITED = re.compile(
    r"\s+(?:\[\w+\]_|\(https?:|(?:\w+ )?(?:package|library|project|toolbox)\b)|, Inc|\]"
)
FORMER = re.compile(
    r"(?i)\b(?:formerly|(?:was|formerly|previously) (?:called|named)|renamed from)\s+`*$"
)
BORROWING = (NameUse.IMPORTED, NameUse.KEYWORD, NameUse.DECLARED)
NOWHERE = "is not in the source, its imports or the built-ins"


class NameStatus(Enum):
    KNOWN = auto()
    INVENTED = auto()
    # The name lies outside what can be seen, or is no claim about the code.
    UNCHECKED = auto()
    NOT_A_NAME = auto()


def score(document: str, context: Context) -> MetricResult:
    """The share of technical names that exist, and at most 0.85 ** k with k that do not."""
    scope = _Scope(context, document)
    known, evidence = set(), []
    for (start, name), (status, reason) in sorted(scope.statuses().items()):
        if status is NameStatus.KNOWN:
            known.add(name)
        elif status is not NameStatus.NOT_A_NAME:
            fault = status is NameStatus.INVENTED
            kind = "unknown_name" if fault else "unchecked_name"
            span = start, start + len(name)
            evidence.append(Evidence(kind, f"{name} {reason}.", name, "document", *span, fault))
    invented = {each.name for each in evidence if each.fault}
    unchecked = {each.name for each in evidence} - invented - known
    total = len(known | invented)
    value = min(1 - len(invented) / total, CAP_PER_NAME ** len(invented)) if total else 1.0
    summary = (
        f"Technical names that exist: {total - len(invented)} of {total}."
        if total
        else "There is no technical name to check."
    )
    summary += f" {len(unchecked)} more cannot be checked." if unchecked and total else ""
    return MetricResult(value, summary, tuple(evidence))


class _Scope:
    """Everything that a name may refer to."""

    def __init__(self, context: Context, document: str) -> None:
        self.context, self.symbol = context, context.symbol
        self.document, self.mentions = document, mentions(document)
        examples = self.mentions.examples
        self.claims = Claims(context, examples)
        self.claimed = [each for each in examples.references if self.claims.is_claim(each)]
        # What an example takes from other code, or passes to it, is that code's affair.
        borrowed = {
            each.name
            for each in examples.references
            if each.role in BORROWING and not self.claims.takes_any(each.owner)
        }
        claimed = {each.name for each in self.claimed}
        self.own = (self.mentions.own | borrowed | examples.modules.keys()) - claimed
        self.builtins = builtin_names(self.symbol.language)
        self.local = frozenset(IDENTIFIER.findall(self.symbol.source))
        self.package = self.symbol.module.partition(".")[0]

    def statuses(self) -> dict[tuple[int, str], tuple[NameStatus, str]]:
        """The status of each name, by where it starts."""
        found = {(m.start, m.name): self.status(m) for m in self.mentions.found}
        return found | {(c.start, c.name): self.status_of_claim(c) for c in self.claimed}

    def status_of_claim(self, claim: Reference) -> tuple[NameStatus, str]:
        """That the example uses a name is no excuse for it."""
        # Of `loan.book.title`, only `book` is sure to be the project's.
        name = claim.name.split(".")[1] if "." in claim.name else claim.name
        is_parameter = claim.role in (NameUse.KEYWORD, NameUse.DECLARED)
        if is_parameter and name in {"self", "cls", "this"}:
            return NameStatus.NOT_A_NAME, ""
        if is_parameter and self.claims.is_symbol(claim.owner) and self.passes_a_stranger(name):
            return NameStatus.INVENTED, f"is not a parameter of {self.symbol.short_name}"
        if self.knows(name, loosely=False):
            return NameStatus.KNOWN, ""
        if PLACEHOLDER.search(name):
            return NameStatus.UNCHECKED, "cannot be checked: it is given as an example"
        return NameStatus.INVENTED, NOWHERE

    def passes_a_stranger(self, name: str) -> bool:
        """Only in Python does one signature say all: elsewhere there may be overloads."""
        symbol = self.symbol
        if symbol.language != "python" or symbol.kind not in {Kind.FUNCTION, Kind.METHOD}:
            return False
        is_open = symbol.source.startswith("@") or "**" in symbol.signature
        return not is_open and all(name != each.name.lstrip("*") for each in symbol.parameters)

    def status(self, mention: Mention) -> tuple[NameStatus, str]:
        parts = re.split(r"\.|#|::", mention.name)
        if mention.use is Use.PARAMETER and self.lists_a_stranger(parts[0]):
            return NameStatus.INVENTED, f"is not a parameter of {self.symbol.short_name}"
        missing = [
            part for part in parts if not self.knows(part, loosely=mention.use is not Use.CALL)
        ]
        if not missing:
            return NameStatus.KNOWN, ""
        if mention.name in PROPER_NOUNS or all(self.is_plain(part, mention) for part in missing):
            return NameStatus.NOT_A_NAME, ""
        if excuse := self.excuse(mention, parts, missing):
            return NameStatus.UNCHECKED, f"cannot be checked: {excuse}"
        return NameStatus.INVENTED, NOWHERE

    def lists_a_stranger(self, name: str) -> bool:
        """Whether a listed parameter is one that the signature cannot take."""
        symbol = self.symbol
        fixed = symbol.kind in {Kind.FUNCTION, Kind.METHOD} and not any(
            p.variadic for p in symbol.parameters
        )
        # A decorator may add parameters, and an options object holds its own.
        wrapped = symbol.language == "python" and symbol.source.startswith("@")
        return fixed and not wrapped and name not in self.local and name.lower() != "none"

    def knows(self, name: str, *, loosely: bool) -> bool:
        project = self.context.project or ()
        return any(
            form in self.context.names or form in self.builtins or form in project
            for form in (_forms(name) if loosely else [name])
        )

    def is_plain(self, part: str, mention: Mention) -> bool:
        if part in self.own or part in PROPER_NOUNS or FORMULA.fullmatch(part):
            return True
        steps = part.split("__")  # A path through fields, as in Django's `author__name`.
        if len(steps) > 1 and all(step and self.knows(step, loosely=False) for step in steps):
            return True
        if mention.use is not Use.BARE:
            # A call in capitals is SQL or Fortran.
            is_foreign = part in TEST_CALLS or (part.isupper() and part.isalpha())
            return mention.use is Use.CALL and is_foreign
        # Prose capitalises freely, and says "a ManyToMany" for a ManyToManyField.
        respelled = any(
            (name.lower() == part.lower() and "_" not in part)
            or (part[0].isupper() and (name.startswith(part) or name.endswith(part)))
            for name in self.context.names
        )
        if part.endswith("s") and part[:-1] in self.context.names:
            return True
        end = mention.start + len(mention.name)
        if part[0].isupper() and "_" not in part and CITED.match(self.document, end):
            return True
        return respelled or part.lower() in PROPER_NOUNS or bool(SURNAME.fullmatch(part))

    def excuse(self, mention: Mention, parts: list[str], missing: list[str]) -> str:
        is_member = len(parts) == 2 and parts[0] in self.mentions.examples.makers
        if is_member and self.claims.has_known_members(parts[0]):
            return ""
        if len(parts) > 1 and self.is_outside(parts[0]):
            return f"it belongs to {parts[0]}, whose source is not at hand"
        if len(parts) > 2 and parts[0] in missing and parts[0].islower():
            return f"it belongs to {parts[0]}, which is no part of the project"
        if (
            mention.use is Use.CALL
            and len(parts) > 1
            and parts[0] not in {"self", "this", self.symbol.name.partition(".")[0]}
        ):
            return f"the type of {parts[0]} is not known"
        if mention.use is Use.CROSS_REFERENCE and (
            self.context.project is None or (len(parts) > 1 and parts[0] in missing)
        ):
            return "it points to code that is not at hand"
        # "Such as `fetch_all`" still says that fetch_all exists; 'such as "user_id"' does not.
        sample = mention.illustrative and mention.use is Use.QUOTED
        if sample or all(PLACEHOLDER.search(part) for part in missing):
            return "it is given as an example"
        if FORMER.search(self.document, max(mention.start - 40, 0), mention.start):
            return "it is a former name"
        if mention.use is Use.QUOTED and not QUOTED_NAME.fullmatch(mention.name):
            return "it is quoted, and may be a value"
        if mention.use is not Use.CALL and mention.name in self.mentions.examples.values:
            return "an example has it as a value"
        if mention.use is Use.CODE and is_sample(mention, self.document):
            return "it reads as a sample value"
        is_python = self.symbol.language == "python"
        return why_outside(mention, self.document, partial(self.knows, loosely=False), is_python)

    def is_outside(self, root: str) -> bool:
        imports = self.context.imports
        if root in self.symbol.name.split(".") and self.symbol.kind is not Kind.MODULE:
            return False
        if (
            root in self.own
            or root in standard_modules(self.symbol.language)
            or root in {"np", "numpy", "plt", "pd"}
        ):
            return True
        if self.symbol.language == "java" and root in self.builtins and root[0].isupper():
            return True
        if self.context.project is None:
            return (
                root in imports
                or root == self.package
                or any(origin.partition(".")[0] == root for origin in imports.values())
            )
        origin = imports.get(root, ".").partition(".")[0]
        return origin not in {"", self.package} and origin not in self.builtins - standard_modules(
            self.symbol.language
        )


def _forms(name: str) -> Iterator[str]:
    """A name, and what it may be the plural, capitals, a numbered one or public spelling of."""
    yield name
    yield f"_{name}"
    if name.isalpha() and name.isupper():  # An option that is read in any letter case.
        yield name.lower()
    if name[-1].isdigit():
        yield name.rstrip("0123456789_")
    if name.endswith("s") and "_" not in name:
        yield name[:-1]
        if name.endswith("es"):
            yield name[:-2]

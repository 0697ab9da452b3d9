"""Symbol coverage: the document names each parameter, and each member of a class or module."""

import re

from packs.documentation.checks.interface import Evidence, MetricResult
from packs.documentation.mentions import mentions
from packs.documentation.outline import outline
from packs.documentation.words import FUNCTION_WORDS, split_name
from packs.symbols import IDENTIFIER, Context, Parameter, Symbol

THE_REST = re.compile(
    r" (?:other|extra|additional|remaining|keyword|positional|variable) (?:\w+ ){0,2}arguments "
)


def score(document: str, context: Context) -> MetricResult:
    """The share of the symbol's parameters and public members that the prose names."""
    symbol = context.symbol
    text = Naming(document)
    missing = [
        _missing("parameter", parameter.name, symbol)
        for parameter in symbol.parameters
        if not text.names_parameter(parameter)
    ] + [
        _missing("member", member, symbol) for member in _members(symbol) if not text.names(member)
    ]
    total = len(symbol.parameters) + len(_members(symbol))
    if not total:
        return MetricResult(1.0, "There is no parameter or member to name.")
    summary = f"Parameters and members named: {total - len(missing)} of {total}."
    return MetricResult(1 - len(missing) / total, summary, tuple(missing))


class Naming:
    """Which names a document's prose uses. An example that passes one does not explain it."""

    def __init__(self, document: str) -> None:
        shape, found = outline(document), mentions(document)
        spans = " ".join(shape.prose[start:end] for start, end in found.code_spans)
        dressed = re.findall(r"""['"*](\w++)['"*]""", found.plain)
        self.marked = {*IDENTIFIER.findall(spans), *dressed, *(e.name for e in shape.entries)}
        self.exact = set(IDENTIFIER.findall(found.plain))
        self.words = " ".join(["", *re.findall(r"[^\W_]+", found.plain.lower()), ""])

    def names(self, name: str) -> bool:
        """As written, or spelled out: "file name" names `file_name`."""
        name = name.lstrip("$")
        if name in self.marked:
            return True
        if name.lower() in FUNCTION_WORDS:
            return False
        return name in self.exact or f" {' '.join(split_name(name))} " in self.words

    def names_parameter(self, parameter: Parameter) -> bool:
        return self.names(parameter.name) or (
            parameter.variadic and bool(THE_REST.search(self.words))
        )


def _members(symbol: Symbol) -> list[str]:
    parameters = {parameter.name for parameter in symbol.parameters}
    return [member for member in symbol.members if member not in parameters]


def _missing(what: str, name: str, symbol: Symbol) -> Evidence:
    word = rf"(?<![\w.]){re.escape(name)}(?!\w)"
    # Where it is declared, rather than a decorator or a call that uses the same word.
    declared = re.search(rf"(?<![\w.]){re.escape(symbol.short_name)}\b", symbol.source)
    found = re.compile(word).search(symbol.source, declared.end() if declared else 0) or re.search(
        word, symbol.source
    )
    message = f"The {what} {name} is not mentioned."
    if found is None:
        return Evidence(f"missing_{what}", message, name)
    return Evidence(f"missing_{what}", message, name, "source", *found.span())

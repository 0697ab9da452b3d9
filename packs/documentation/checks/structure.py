"""Structural completeness: a summary, and parameters, returns and errors where they apply."""

import re

from packs.documentation.checks.coverage import Naming
from packs.documentation.checks.interface import Evidence, MetricResult
from packs.documentation.outline import Outline, Section, outline
from packs.symbols import Context, Symbol

RETURNS = re.compile(
    r"(?i)\b(?:return|yield)(?:s|ed|ing)?\b|\breports whether\b|\bresolves (?:to|with)\b"
)
ERRORS = re.compile(
    r"(?i)\b(?:rais(?:e|es|ed|ing)|throw(?:s|n|ing)?|panics?|reject(?:s|ed)?|fails?|errors?|exceptions?)\b"
)
# These mark unfinished or impossible paths, which a caller is not meant to handle.
NOT_FOR_CALLERS = {"NotImplementedError", "AssertionError", "StopIteration", "StopAsyncIteration"}


def score(document: str, context: Context) -> MetricResult:
    """The share of the parts that apply which are present, as a section or said in the prose."""
    symbol, shape = context.symbol, outline(document)
    errors = [error for error in symbol.raises if error not in NOT_FOR_CALLERS]
    parts = {"summary": (_has_summary(shape, symbol), "There is no summary of what the code does.")}
    if symbol.parameters:
        parts["parameters"] = _has_parameters(document, symbol), "The parameters are not described."
    if symbol.returns:
        said = _says_something(shape, Section.RETURNS) or bool(RETURNS.search(shape.prose))
        parts["returns"] = said, "The code returns a value, but the document does not say what."
    if errors:
        named = any(error in shape.prose for error in errors)
        said = named or _says_something(shape, Section.ERRORS) or bool(ERRORS.search(shape.prose))
        parts["errors"] = (
            said,
            f"The code can fail ({', '.join(errors)}), but the document does not say when.",
        )
    missing = [
        Evidence("missing_section", why, part) for part, (ok, why) in parts.items() if not ok
    ]
    summary = f"Parts present: {len(parts) - len(missing)} of {len(parts)} ({', '.join(parts)})."
    return MetricResult(1 - len(missing) / len(parts), summary, tuple(missing))


def _has_summary(shape: Outline, symbol: Symbol) -> bool:
    body = shape.sections.get(Section.BODY, "")
    # A one-line docstring such as "Returns: the total." has nothing else to be its summary.
    body = body or (
        shape.sections.get(Section.RETURNS, "")
        if len(shape.sections) == 1 and not symbol.parameters
        else ""
    )
    own = {symbol.short_name, *(parameter.name for parameter in symbol.parameters)}
    words = re.findall(r"[^\W\d]\w*", body)
    return len(words) >= 2 and not own.issuperset(words)


def _has_parameters(document: str, symbol: Symbol) -> bool:
    text = Naming(document)
    listed = _says_something(outline(document), Section.PARAMETERS)
    return listed or all(text.names_parameter(parameter) for parameter in symbol.parameters)


def _says_something(shape: Outline, section: Section) -> bool:
    return shape.sections.get(section, "").strip("-*`. ").lower() not in {"", "none", "n/a"}

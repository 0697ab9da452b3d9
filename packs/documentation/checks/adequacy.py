"""Three signals of whether a document says what its code does.

They compare word stems, so they know nothing of any language but its keywords. They cannot tell a
true sentence from a false one in the same words: that is the judge's job.
"""

import re
from collections import Counter
from functools import lru_cache

from packs.documentation.checks.interface import Evidence, MetricResult
from packs.documentation.outline import Section, outline
from packs.documentation.words import FUNCTION_WORDS, Sentence, sentences, split_name, stem
from packs.symbols import IDENTIFIER, Context, Kind, Symbol

KEYWORDS = re.compile(
    r"\b(?:abstract|assert|async|await|bool|boolean|break|byte|case|catch|char|class|cls|const"
    r"|continue|def|default|defer|double|elif|else|err|except|export|extends|[Ff]alse|final|finally"
    r"|float|func|function|implements|import|instanceof|int|isinstance|lambda|len|let|long|new|nil"
    r"|None|null|Override|package|pass|private|protected|public|raise|return|self|short|static|str"
    r"|String|super|switch|synchronized|throws?|[Tt]rue|try|typeof|undefined|var|void|yield)\b"
)
# Fewer words make a label or a type, which need share nothing with the code.
SHORTEST_CLAIM = 4
REPEATED_RUN = 4


def behaviour(document: str, context: Context) -> MetricResult:
    """The share of the code's distinct words, in names and strings, that the prose takes up."""
    code = _code_words(context.symbol)
    if not code:
        return MetricResult(1.0, "The code has no words to account for.")
    said = _stems(outline(document).prose)
    left = [word for word, _ in code.most_common() if word not in said]
    summary = f"Words of the code that the prose takes up: {len(code) - len(left)} of {len(code)}."
    spelled = _spellings(context.symbol.source)
    message = f"Not spoken of: {', '.join(spelled.get(word, word) for word in left[:8])}."
    evidence = (Evidence("unaccounted_words", message, fault=False),) if left else ()
    return MetricResult(1 - len(left) / len(code), summary, evidence)


def explanation(document: str, context: Context) -> MetricResult:
    """How much the description adds to the signature, against how much code there is.

    With d distinct words that the signature lacks, and c in the code, it is d / (d + c). Lists of
    parameters are left out: a template can fill them without understanding anything.
    """
    description = outline(document).sections.get(Section.BODY, "")
    added = len(_stems(description).keys() - _stems(context.symbol.signature).keys())
    code = len(_code_words(context.symbol))
    summary = f"Words that the description adds to the signature: {added}, for {code} in the code."
    return MetricResult(added / (added + code) if added else 0.0, summary)


def focus(document: str, context: Context) -> MetricResult:
    """The product of three shares: sentences that touch the code, prose, and unrepeated text."""
    code, prose = _code_words(context.symbol), outline(document).prose
    claims = [each for each in sentences(document) if len(each.words) >= SHORTEST_CLAIM]
    astray = [
        each for each in claims if not code.keys() & _stems(prose[each.start : each.end]).keys()
    ]
    on_topic = (
        1 - len(astray) / len(claims) if claims else float(bool(code.keys() & _stems(prose).keys()))
    )
    in_prose = min(
        len(re.findall(r"\w+", prose))
        / max(len(re.findall(r"\w+", prose + " " + outline(document).code)), 1),
        1.0,
    )
    words = re.findall(r"\w+", document.lower())
    runs = [tuple(words[at : at + REPEATED_RUN]) for at in range(len(words) - REPEATED_RUN + 1)]
    fresh = len(set(runs)) / len(runs) if runs else 1.0
    summary = (
        f"{on_topic:.0%} of the sentences touch the code, {in_prose:.0%} of the text is prose, "
        f"and {1 - fresh:.0%} is repeated."
    )
    return MetricResult(on_topic * in_prose * fresh, summary, tuple(map(_astray, astray)))


def _astray(sentence: Sentence) -> Evidence:
    message = "This sentence shares no word with the code."
    return Evidence("off_topic", message, "", "document", sentence.start, sentence.end, fault=False)


@lru_cache(maxsize=16)
def _code_words(symbol: Symbol) -> Counter[str]:
    """A class or module answers for what it offers, not for how each member works."""
    if symbol.kind in {Kind.CLASS, Kind.MODULE} and symbol.members:
        parameters = (parameter.name for parameter in symbol.parameters)
        return _stems(" ".join([symbol.short_name, *parameters, *symbol.members]))
    return _stems(KEYWORDS.sub(" ", symbol.source))


def _words(text: str) -> list[str]:
    words = (word for name in IDENTIFIER.findall(text) for word in split_name(name))
    return [word for word in words if len(word) > 2 and word not in FUNCTION_WORDS]


def _stems(text: str) -> Counter[str]:
    return Counter(map(stem, _words(text)))


def _spellings(text: str) -> dict[str, str]:
    return {stem(word): word for word in _words(text)}

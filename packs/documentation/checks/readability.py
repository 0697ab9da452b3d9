"""Readability of the prose alone: code, names, formulas and links do not count."""

import re

from packs.documentation.checks.interface import Evidence, MetricResult
from packs.documentation.mentions import is_code_shaped
from packs.documentation.words import sentences
from packs.symbols import Context

# Flesch calls 50 and above no harder than "fairly difficult", and 0 the end of his scale.
EASY_ENOUGH = 50
LONG_SENTENCE = 40
# Three long words do not make a text hard. Short texts are drawn towards plain English, as if
# this many words of 1.5 syllables were added.
PRIOR_WORDS, PRIOR_SYLLABLES = 10, 1.5


def score(document: str, context: Context) -> MetricResult:
    """Reading ease (Flesch, 1948), scaled so that 0 or less is 0 and 50 or more is 1."""
    found = sentences(document)
    words = [word for sentence in found for word in sentence.words if not is_code_shaped(word)]
    if not words:
        return MetricResult(
            0.0, "There is no prose.", (Evidence("no_prose", "There is no prose."),)
        )
    length = len(words) / len(found)
    syllables = sum(map(_syllables, words)) + PRIOR_WORDS * PRIOR_SYLLABLES
    ease = 206.835 - 1.015 * length - 84.6 * syllables / (len(words) + PRIOR_WORDS)
    long = tuple(
        Evidence(
            "long_sentence",
            f"This sentence has {len(each.words)} words.",
            "",
            "document",
            each.start,
            each.end,
        )
        for each in found
        if len(each.words) > LONG_SENTENCE
    )
    summary = f"Reading ease is {ease:z.0f}, at {length:.0f} words a sentence."
    return MetricResult(min(max(ease / EASY_ENOUGH, 0.0), 1.0), summary, long)


def _syllables(word: str) -> int:
    sounded = re.sub(
        r"(?<=[^aeiouylcgsxz])es$|(?<=[^aeiouytd])ed$|(?<=[^aeiouyl])e$|(?<=[aeiouy]l)e$",
        "",
        word.lower(),
    )
    return max(len(re.findall(r"[aeiouy]+", sounded)), 1)

"""Words and sentences, of prose and of identifiers alike."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import snowballstemmer

from packs.documentation.mentions import mentions
from packs.documentation.outline import outline


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


FUNCTION_WORDS = word_set("""
    a about after all also an and any are as at be been before being both but by can could do
    does each either for from had has have how i if in into is it its may more must no not of on
    only or other our out over same should so some such than that the their them then there
    these they this those through to up upon use used uses using was we were what when where
    whether which while will with within without would you your
""")
WORD = re.compile(r"[^\W\d]\w*+(?:['’][a-z]++)?")
SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)(?<!\bvs)[.!?]++[)\"']?(?=\s|$)")


@dataclass(frozen=True)
class Sentence:
    start: int
    end: int
    words: tuple[str, ...]


@lru_cache(maxsize=16)
def sentences(document: str) -> tuple[Sentence, ...]:
    """The sentences of the prose. A list's item is one, with or without a full stop."""
    plain = mentions(document).plain
    ends = (found.end() for found in SENTENCE_END.finditer(plain))
    edges = sorted({0, len(plain), *outline(document).breaks, *ends})
    stretches = (list(WORD.finditer(plain, start, end)) for start, end in pairwise(edges))
    return tuple(
        Sentence(words[0].start(), words[-1].end(), tuple(word[0] for word in words))
        for words in stretches
        if words
    )


def split_name(name: str) -> list[str]:
    """ "parseHTTPHeader" and "parse_http_header" both give parse, http, header."""
    spaced = re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    return re.findall(r"[^\W_]+", spaced.lower())


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """The word's Snowball stem, which its other English forms share."""
    # A stemmer holds state while it works, so threads cannot share one.
    return snowballstemmer.stemmer("english").stemWord(word)

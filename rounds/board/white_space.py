"""White space that a reader would miss, which is often all that makes an answer wrong."""

import re
import unicodedata

#: All but a single plain space between two other characters.
UNSEEN = re.compile(r"[^\S ]|(?<!\S) | (?!\S)")
UNPRINTED = re.compile(r"[\x00-\x1f\x7f-\x9f\xad\u200b\u202a-\u202e\u2060-\u2069\ufeff]")
SIGNS = {" ": "·", "\t": "→", "\n": "↵", "\r": "␍"}


def sign(character: str) -> str:
    """What is shown in place of a character that cannot be seen."""
    return SIGNS.get(character) or f"‹U+{ord(character):04X}›"


def spelled_out(text: str) -> str:
    """One line with a sign for each such character, for where nothing can be drawn beside it."""
    for pattern in (UNSEEN, UNPRINTED):
        text = pattern.sub(lambda found: sign(found[0]), text)
    return text


def look_alike(first: str, second: str) -> bool:
    """Whether two texts are the same but for white space and what is not printed."""

    def seen(text: str) -> str:
        return "".join(c for c in text if not c.isspace() and unicodedata.category(c) != "Cf")

    return seen(first) == seen(second)

"""Two systems' outputs for one item, side by side, with the difference marked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any

from django.http import HttpRequest
from django.utils.safestring import SafeString, mark_safe

from assay_site import markup
from assay_site.comparison.digests import MOST_REPEATS

#: Matching takes up to the product of two lengths. Past this many parts, they are marked whole.
MOST_PARTS = 1500
#: Lines are matched word by word until this many pairs of words have been weighed.
MOST_WORK = 2 * MOST_PARTS**2
_LINES = re.compile(r"[^\n]*\n|[^\n]+")
# A run of anything but ASCII stays whole, so that no mark parts a letter from its accent. Chinese
# and Japanese have no spaces, and go by the character.
_WORDS = re.compile(
    r"\s+|[\u3041-\u3096\u30a1-\u30ff\u4e00-\u9fff]|(?:\w|[^\x00-\x7f\u3000-\u9fff])+|."
)

Runs = list[tuple[str, bool]]


@dataclass(frozen=True)
class ShownOutput:
    """What one `system` wrote. `result` says how it fared, and `url` opens its own page.

    `facts` are further names and values to show beneath it.
    """

    system: str
    text: str
    result: str = ""
    url: str = ""
    facts: Sequence[tuple[str, str]] = ()


def asked_refs(request: HttpRequest) -> tuple[list[str], list[str]]:
    """The `refs` of the left and the right side, from a link that `page_context` made."""
    left, right = (request.GET.get(side, "").split(",") for side in ("left", "right"))
    return [*filter(None, left)][:MOST_REPEATS], [*filter(None, right)][:MOST_REPEATS]


def side_by_side(left: Sequence[ShownOutput], right: Sequence[ShownOutput]) -> dict[str, Any]:
    """The context of "site/comparison/outputs.html". Each side has an output for each repeat."""
    pairs = []
    for one, other in zip_longest(left, right):
        texts = [output.text if output else "" for output in (one, other)]
        is_marked = all(texts) and texts[0] != texts[1]
        shown = marked(*texts) if is_marked else tuple(map(markup.written, texts))
        pairs.append(
            {
                "sides": [pair for pair in zip((one, other), shown, strict=True) if pair[0]],
                "is_marked": is_marked,
                "is_same": all(texts) and not is_marked,
            }
        )
    return {"pairs": pairs}


def marked(left: str, right: str) -> tuple[SafeString, SafeString]:
    """Both texts exactly as written, with what the other lacks in `<del>` and in `<ins>`."""
    ours: Runs = []
    theirs: Runs = []
    work = MOST_WORK
    for one, other, differ in _match(_LINES.findall(left), _LINES.findall(right)):
        words = _WORDS.findall(one), _WORDS.findall(other)
        work -= differ * min(len(words[0]) * len(words[1]), MOST_PARTS**2)
        for a, b, is_new in _match(*words) if differ and work > 0 else [(one, other, differ)]:
            ours.append((a, is_new))
            theirs.append((b, is_new))
    is_aligned = bool(markup.ALIGNED.search(left) or markup.ALIGNED.search(right))
    return _block(ours, "del", is_aligned), _block(theirs, "ins", is_aligned)


def _match(a: list[str], b: list[str]) -> list[tuple[str, str, bool]]:
    """Stretches of both lists, joined, and whether they differ."""
    if len(a) * len(b) > MOST_PARTS**2:
        return [("".join(a), "".join(b), True)]
    found: list[tuple[str, str, bool]] = []
    for tag, i, j, k, m in SequenceMatcher(str.isspace, a, b).get_opcodes():
        one, other = "".join(a[i:j]), "".join(b[k:m])
        # A lone space between two changes would cut one mark into many.
        differ = tag != "equal" or bool(one == " " and found and found[-1][2] and j < len(a))
        if found and found[-1][2] == differ:
            last = found.pop()
            one, other = last[0] + one, last[1] + other
        found.append((one, other, differ))
    return found


def _block(runs: Runs, tag: str, is_aligned: bool) -> SafeString:
    parts = (
        f"<{tag}>{markup.characters(text)}</{tag}>" if is_new else markup.characters(text)
        for text, is_new in runs
        if text
    )
    return markup.block(mark_safe("".join(parts)), is_aligned)

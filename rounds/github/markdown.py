"""GitHub Markdown in which anyone's text stays text, within a budget of bytes."""

import re
from collections.abc import Iterable, Sequence

#: GitHub finds mentions and references after rendering, where escapes no longer exist.
JOINER = "\u2060"
LIVE = re.compile(r"@|#(?=\d)|:(?=//)|\bwww(?=\.)|\bgh(?=-\d)", re.IGNORECASE)
MARKUP = re.compile(r"[\\`*\[\]|~]|(?<![^\W_])_|_(?![^\W_])")
#: Control characters, marks that turn the direction of text, and halves of surrogate pairs.
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
#: GitHub's parser takes no fence to be longer than 255, so a longer run would close any fence.
LONG_RUN = re.compile("`{100}(?=`)")


def size(text: str) -> int:
    """The text's length in bytes of UTF-8."""
    return len(text.encode())


def plain(text: str, most: int = 1_500) -> str:
    """One line of at most `most` bytes, for a cell or a sentence. It must not start a line."""
    line = UNPRINTABLE.sub("\ufffd", " ".join(text.split()))
    kept = min(len(line), most)
    while size(escaped := _escaped(line[:kept]) + ("…" if kept < len(line) else "")) > most:
        kept = kept * 3 // 4
    return escaped


def inert(text: str) -> str:
    """It reads the same, but mentions nobody and links to nothing."""
    return LIVE.sub(rf"\g<0>{JOINER}", text)


def _escaped(line: str) -> str:
    line = MARKUP.sub(r"\\\g<0>", inert(line)).translate(ENTITIES)
    return line.replace("$", r"\$") if line.count("$") > 1 else line  # Two would make a formula.


def code(text: str) -> str:
    """A name or a path. An at sign inside a word, as before a version, mentions nobody."""
    is_simple = re.fullmatch(r"(?:[\w./:+=-]|(?<=[A-Za-z0-9])@){1,300}", text)
    return f"`{text}`" if is_simple else plain(text, 600)


def prose(message: str) -> str:
    """One of Assay's own messages. It may quote a user, so only simple code spans stay live."""
    parts = re.split(r"`([\w./: -]{1,80})`", " ".join(message.split())[:3_000])
    return "".join(
        f"`{part}`" if at % 2 else _escaped(UNPRINTABLE.sub("\ufffd", part))
        for at, part in enumerate(parts)
    )


def fenced(text: str, language: str = "") -> str:
    """`text` in a code block that it cannot break out of."""
    text = UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n")).removesuffix("\n")
    text = LONG_RUN.sub(rf"\g<0>{JOINER}", text)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return (
        f"{fence}{language if re.fullmatch(r'[a-z0-9]{1,12}', language) else ''}\n{text}\n{fence}"
    )


def row(cells: Iterable[str]) -> str:
    """A table's row, of `cells` that are already escaped."""
    return f"| {' | '.join(cells)} |"


def table(headings: Sequence[str], rows: Iterable[str]) -> str:
    """A table of `rows` that `row` has written, under `headings`."""
    return "\n".join([row(headings), row(["---"] * len(headings)), *rows])


def folded(summary: str, content: str) -> str:
    """`summary` is HTML, not Markdown: it takes Assay's own words only."""
    return f"<details><summary>{summary}</summary>\n\n{content}\n\n</details>"


def paragraphs(*parts: str) -> str:
    """The `parts` that are not blank, with an empty line between them."""
    return "\n\n".join(filter(None, parts))


def fitting(parts: Iterable[str], room: int) -> list[str]:
    """As many of the first parts as fit, with a blank line between each two."""
    kept = []
    for part in parts:
        if (room := room - size(part) - 2) < 0:
            break
        kept.append(part)
    return kept

"""What people ask for in Markdown: an issue's `pack:` and `models:` lines, and `/assay choose`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markdown_it.token import Token

from assay.errors import InputError
from rounds.systems import System, parse_systems

COMMAND = re.compile(r"/assay(?:\s+(.*))?", re.IGNORECASE)
SETTING = re.compile(r"[*_`]*(pack|model)s?[*_`]*\s*[:：][*_]*(.*)", re.IGNORECASE)
BULLET = re.compile(r"^(?:[-*+]|\d+[.)])\s+")
DECORATION = " \t\u00a0*`\"'“”‘’"


@dataclass(frozen=True)
class IssueRequest:
    """Whatever is empty was left to the defaults."""

    pack: str = ""
    models: tuple[System, ...] = ()


def commands_in(body: str) -> list[str]:
    """What follows `/assay` on each line that starts with it, outside quotes, lists and code."""
    if "/assay" not in body.lower():
        return []
    # A blank line inside one of these ends it for Markdown, but not for whoever reads the page.
    unquoted = re.sub(r"(?is)<(blockquote|pre|code)\b.*?(?:</\1>|$)", "…", body)
    lines = (
        line.strip()
        for block in _blocks(unquoted)
        if block.type == "inline" and block.level == 1
        # Code spans and HTML comments may run over several lines.
        for line in re.sub(r"(?s)<!--.*?(?:-->|$)|`[^`]*\n[^`]*`", "…", block.content).split("\n")
    )
    return [found[1] or "" for line in lines if (found := COMMAND.fullmatch(line))]


def choice_in(commands: list[str]) -> str:
    """The label that a comment's commands choose."""
    labels = set()
    for command in commands:
        verb, *rest = command.split() or [""]
        label = " ".join(rest).strip(DECORATION + ".!")
        if verb.lower().rstrip(":") != "choose" or not label:
            raise InputError(
                "The command is `/assay choose` with an attempt's letter, or with `none`, on a "
                "line of its own."
            )
        labels.add(label.upper().removeprefix("ATTEMPT").strip(DECORATION))
    if len(labels) > 1:
        raise InputError("That comment makes more than one choice. Reply with just one.")
    return labels.pop()


def request_in(body: str) -> IssueRequest:
    """The pack and models that an issue's `body` asks for."""
    given: dict[str, str] = {}
    for name, value in _settings(_own_lines(body)):
        if not value:
            raise InputError(f"The `{name}:` line is empty. Fill it in, or delete it.")
        if given.setdefault(name, value) != value:
            raise InputError(f"There are two different `{name}:` lines. Keep one.")
    listed = re.sub(r"[`\[\]]|\band\b(?=\s)|\.$", " ", given.get("models", ""))
    try:
        models = parse_systems(listed)
    except InputError as error:
        raise InputError(f"The `models:` line cannot be read: {error}") from None
    if "models" in given and not models:
        raise InputError("The `models:` line names no model. Write provider:name, or delete it.")
    return IssueRequest(given.get("pack", ""), tuple(models))


def _settings(lines: list[str]) -> Iterator[tuple[str, str]]:
    for at, line in enumerate(lines):
        if not (found := SETTING.fullmatch(BULLET.sub("", line))):
            continue
        values = [found[2].strip(DECORATION)]
        # The value may go on below: as a list under a bare name, or after a comma.
        for below in lines[at + 1 : at + 100]:
            goes_on = values[-1].endswith(",") or (not values[0] and BULLET.match(below))
            if not goes_on or SETTING.fullmatch(BULLET.sub("", below)):
                break
            values.append(BULLET.sub("", below).strip(DECORATION))
        yield "pack" if found[1].lower() == "pack" else "models", " ".join(values).strip()


def _own_lines(body: str) -> list[str]:
    """The lines outside quotes and comments. Code counts only if it is nothing but settings."""
    source = re.split(r"\r\n?|\n", body.removeprefix("\ufeff"))
    for block in _blocks(body):
        inside = [line.strip() for line in block.content.split("\n") if line.strip()]
        is_other_code = block.type in ("fence", "code_block") and not (
            inside
            and SETTING.fullmatch(inside[0])
            and all(SETTING.fullmatch(line) or BULLET.match(line) for line in inside)
        )
        if block.map and (is_other_code or block.type == "blockquote_open"):
            source[slice(*block.map)] = [""] * (block.map[1] - block.map[0])
    text = re.sub(r"(?s)<!--.*?(?:-->|$)", "", "\n".join(source))
    return [line.strip() for line in text.split("\n") if line.strip()]


def _blocks(body: str) -> list[Token]:
    return MarkdownIt("commonmark").disable("inline").parse(body.removeprefix("\ufeff"))

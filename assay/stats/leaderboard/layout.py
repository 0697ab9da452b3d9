"""An answer with its tables, set as plain text, as Markdown or as HTML. Names stay text."""

import html
import re
from collections.abc import Sequence
from typing import NamedTuple

#: GitHub takes 65,536 characters in a comment.
MOST_MARKDOWN = 60_000
_MARKUP = re.compile(r"[\\`*_\[\]|~$!]")
# These would mention a person, or link to an issue or a site. An invisible joiner stops that.
_LINKS = re.compile(r"[@#]|:(?=//|\w+:)|www(?=\.)", re.I)
_STYLE = "padding:.2em .7em;font-variant-numeric:tabular-nums;text-align:left;white-space:nowrap"


class Section(NamedTuple):
    """A table under a title. `bars` holds each row's low, value and high, as shares of a track."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    folded: bool = False
    bars: Sequence[tuple[float, float, float] | None] = ()


class Page(NamedTuple):
    """The paragraphs that answer, the evidence, and the small print."""

    answer: Sequence[str]
    sections: Sequence[Section]
    notes: Sequence[str]

    def text(self) -> str:
        parts = [*map(_one_line, self.answer)]
        for section in self.sections:
            rows = [[_one_line(cell) for cell in row] for row in (section.header, *section.rows)]
            widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
            lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
            parts.append("\n  ".join([_one_line(section.title), *lines]))
        return "\n\n".join(filter(None, [*parts, "\n".join(map(_one_line, self.notes))]))

    def markdown(self, most: int = MOST_MARKDOWN) -> str:
        """No longer than `most` characters: tables that do not fit are left out, and counted."""
        first, *rest = map(_escaped, self.answer)
        parts = [f"**{first}**", *rest]
        notes = "\n".join(f"- {_escaped(note)}" for note in self.notes)
        room, left_out = most - sum(map(len, parts)) - len(notes) - 200, 0
        for table in map(_markdown_table, self.sections):
            if len(table) + 2 > room:
                left_out += 1
            else:
                parts.append(table)
                room -= len(table) + 2
        if left_out:
            parts.append(f"Tables left out for length: {left_out}.")
        return "\n\n".join(filter(None, [*parts, notes]))[: most - 1] + "\n"

    def html(self) -> str:
        first, *rest = map(html.escape, self.answer)
        parts = [f"<p><strong>{first}</strong></p>", *(f"<p>{each}</p>" for each in rest)]
        parts += map(_html_table, self.sections)
        parts += (f"<p><small>{html.escape(note)}</small></p>" for note in self.notes)
        return f"<div style='overflow-x:auto'>{''.join(parts)}</div>"


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _escaped(text: str) -> str:
    text = _LINKS.sub("\\g<0>\u2060", _MARKUP.sub(r"\\\g<0>", _one_line(text)))
    return html.escape(text, quote=False)


def _markdown_table(section: Section) -> str:
    header, *rows = ([_escaped(cell) for cell in row] for row in (section.header, *section.rows))
    table = "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
    if section.folded:
        title = html.escape(_LINKS.sub("\\g<0>\u2060", _one_line(section.title)))
        return f"<details><summary>{title}</summary>\n\n{table}\n\n</details>"
    return f"**{_escaped(section.title)}**\n\n{table}"


def _html_table(section: Section) -> str:
    def cells(tag: str, row: Sequence[str]) -> str:
        return "".join(f'<{tag} style="{_STYLE}">{html.escape(cell)}</{tag}>' for cell in row)

    bars = [f"<td>{_bar(bar)}</td>" for bar in section.bars] or [""] * len(section.rows)
    rows = zip(section.rows, bars, strict=True)
    body = "".join(f"<tr>{cells('td', row)}{bar}</tr>" for row, bar in rows)
    return (
        f"<details{'' if section.folded else ' open'}>"
        f"<summary>{html.escape(section.title)}</summary><table><thead>"
        f"<tr>{cells('th', section.header)}</tr></thead><tbody>{body}</tbody></table></details>"
    )


def _bar(bar: tuple[float, float, float] | None) -> str:
    if bar is None:
        return ""
    low, value, high = (5 + 150 * share for share in bar)
    return (
        '<svg width="160" height="12" aria-hidden="true">'
        f'<line x1="{low:.1f}" x2="{high:.1f}" y1="6" y2="6" stroke="currentColor" '
        f'stroke-width="2" opacity=".45"/><circle cx="{value:.1f}" cy="6" r="3.5" '
        'fill="currentColor"/></svg>'
    )

"""A criterion's levels, as an owner types them."""

import re
from typing import Any

from assay.errors import InputError
from rating.models import Criterion

Level = dict[str, Any]
Kind = Criterion.Kind

MOST_LEVELS = 101
LONGEST_LABEL = 200
FIXED = {
    Kind.BINARY.value: {Criterion.FAIL: "Fail", Criterion.PASS: "Pass"},
    Kind.PAIR.value: {Criterion.TIE: "Tie", Criterion.FIRST: "A", Criterion.SECOND: "B"},
}
_NUMBERED = re.compile(r"(-?\d{1,9}(?:[.,]\d+)?)(?:\s*[=.)–—-]\s*|\s+|$)(.*)")


def write_levels(criterion: Criterion) -> str:
    """The inverse of `read_levels`."""
    lines = []
    for level in criterion.levels:
        label, description = criterion.label(level["value"]), level.get("description", "")
        if criterion.kind == Kind.SCALE and label != f"{level['value']:g}":
            label = f"{level['value']:g} = {label}"
        if description or criterion.kind not in FIXED:
            lines.append(f"{label}: {description}" if description else label)
    return "\n".join(lines)


def read_levels(kind: str, text: str) -> list[Level]:
    """One level a line, as "Label: what it means". On a scale, a number may come first."""
    lines = [line.strip().removeprefix("- ").removeprefix("* ") for line in text.splitlines()]
    pairs = [(a.strip(), b.strip()) for a, _, b in (line.partition(":") for line in lines if line)]
    if kind in FIXED:
        return _fixed(FIXED[kind], pairs)
    if not 2 <= len(pairs) <= MOST_LEVELS:
        raise InputError(f"Give from 2 to {MOST_LEVELS} levels, one on each line.")
    if kind == Kind.SCALE:
        levels = _scale(pairs)
    else:
        levels = [_level(value, *pair) for value, pair in enumerate(pairs, 1)]
    if not all(0 < len(level["label"]) <= LONGEST_LABEL for level in levels):
        raise InputError(f"Start each line with a label of up to {LONGEST_LABEL} characters.")
    labels, values = {lv["label"].casefold() for lv in levels}, {lv["value"] for lv in levels}
    if min(len(labels), len(values)) < len(levels):
        raise InputError("Two levels have the same label or number. Make each its own.")
    return levels


def _level(value: float, label: str, description: str) -> Level:
    return {"value": value, "label": label, "description": description}


def _fixed(labels: dict[int, str], pairs: list[tuple[str, str]]) -> list[Level]:
    described = {label.capitalize(): description for label, description in pairs}
    if unknown := sorted(described.keys() - labels.values()):
        raise InputError(
            f"The levels here are {', '.join(labels.values())}, and “{unknown[0]}” is not one. "
            f"Leave this empty, or describe them as in “{labels[1]}: what it means”."
        )
    return [_level(value, label, described.get(label, "")) for value, label in labels.items()]


def _scale(pairs: list[tuple[str, str]]) -> list[Level]:
    numbered = [_NUMBERED.fullmatch(head) for head, _ in pairs]
    if any(numbered) and not all(numbered):
        raise InputError("Number every level, or none.")
    levels = []
    for position, (match, (label, description)) in enumerate(zip(numbered, pairs, strict=True), 1):
        value = float(match[1].replace(",", ".")) if match else position
        label = match[2] if match else label
        if match and not description:
            label, description = "", label
        if not description:
            raise InputError(
                f"Level {value:g} has no description. Raters agree far better when every level has "
                "one: write it after a colon, as in “3: Right, but leaves something out”."
            )
        levels.append(
            _level(int(value) if value % 1 == 0 else value, label or f"{value:g}", description)
        )
    return sorted(levels, key=lambda level: level["value"])

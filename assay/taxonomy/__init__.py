"""The shapes that pipelines take, each with the way it fails while reporting success.

>>> get("judge.model").graph
'chain'
"""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from difflib import get_close_matches
from functools import cache
from importlib.resources import files
from typing import Any

from assay.errors import InputError

__all__ = ["Shape", "choices", "coverage", "families", "find", "get", "search", "shapes"]


@dataclass(frozen=True)
class Shape:
    family: str
    name: str
    title: str
    summary: str
    graph: str
    steps: tuple[str, ...]
    fails_as: str

    def __post_init__(self) -> None:
        if not self.fails_as.strip():
            raise InputError(
                f"{self.id} has no fails_as. Say how it fails while reporting success."
            )

    @property
    def id(self) -> str:
        """As in "judge.model". A name alone may recur: two families have a "document"."""
        return f"{self.family}.{self.name}"

    def as_json(self) -> dict[str, Any]:
        return {"id": self.id} | asdict(self) | {"steps": list(self.steps)}

    def text(self) -> str:
        return (
            f"{self.id}: {self.title}. {self.summary}\n"
            f"  Graph: {self.graph} ({' → '.join(self.steps)})\n"
            f"  Fails as: {self.fails_as}"
        )

    def __str__(self) -> str:
        return self.id


@cache
def _catalogue() -> dict[str, Any]:
    return tomllib.loads(files(__name__).joinpath("shapes.toml").read_text(encoding="utf-8"))


def families() -> dict[str, str]:
    """Each family's name and what its pipelines are for."""
    return dict(_catalogue()["families"])


def shapes(family: str | None = None) -> list[Shape]:
    """Every shape, or one family's."""
    wanted = list(families()) if family is None else [family.strip().lower()]
    if wanted[0] not in families():
        raise InputError(f'No family is called "{family}". Choose from {", ".join(families())}.')
    return [
        Shape(family=each, name=name, **entry | {"steps": tuple(entry["steps"])})
        for each in wanted
        for name, entry in _catalogue()["shapes"][each].items()
    ]


def _named(name: str) -> list[Shape]:
    key = ".".join(re.findall(r"\w+", name.lower()))
    return [shape for shape in shapes() if key in (shape.id, shape.name)]


def find(name: str | None) -> Shape | None:
    """The shape of that name, or None: for pages, where a blank or stale name is no error."""
    matches = _named(name or "")
    return matches[0] if len(matches) == 1 else None


def get(name: str) -> Shape:
    """The shape called "judge.model", "Judge/Model" or, where only one family has it, "model"."""
    matches = _named(name)
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(f'"{name}" may mean {" or ".join(s.id for s in matches)}. Name one.')
    close = get_close_matches(name.lower(), [shape.id for shape in shapes()], n=1)
    hint = f"Did you mean {close[0]}?" if close else "`assay taxonomy` lists them."
    raise InputError(f'No pipeline shape is called "{name}". {hint}')


def search(words: str) -> list[Shape]:
    """The shapes that mention every word; those that have one in their name come first."""
    wanted = words.lower().split()
    found = [shape for shape in shapes() if all(word in shape.text().lower() for word in wanted)]
    return sorted(found, key=lambda shape: not {shape.family, shape.name} & set(wanted))


def coverage(uses: Iterable[tuple[str, str]] = ()) -> dict[str, list[str]]:
    """What covers each shape, from (shape, pack or study) pairs. An uncovered shape has []."""
    covered: dict[str, list[str]] = {shape.id: [] for shape in shapes()}
    for name, user in uses:
        if shape := find(name):
            covered[shape.id].append(user)
    return covered


def choices() -> list[tuple[str, list[tuple[str, str]]]]:
    """Options for a select box, grouped by family."""
    return [
        (family.capitalize(), [(shape.id, shape.title) for shape in shapes(family)])
        for family in families()
    ]

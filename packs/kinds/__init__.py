"""The kinds of pack. Each is a module here, named as in pack.toml, whose `KIND` is a `PackKind`."""

import pkgutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol

from packs.cases import Case, Cases
from packs.pack import Pack, PackError

if TYPE_CHECKING:
    from packs.models import Corpus, PackVersion
    from packs.validation import Findings


@dataclass(frozen=True)
class Graded:
    """A reply as it is kept. `value` is None when nothing graded it, or a grader failed."""

    text: str
    value: float | None = None
    details: Mapping[str, Any] = field(default_factory=dict)


class PackKind(Protocol):
    #: True if systems change files in a sandbox, and false if one plain call answers a case.
    in_workspace: bool = False
    #: It has a check that `validate` must find sound before a real model is paid.
    has_check: bool = False
    #: Its cases come from a corpus, and its outputs are documents for a gate to score.
    has_corpus: bool = False
    #: The `assay` commands that run it and that read its outputs, and its words on pages.
    command: str
    next_command: str = "compare"
    case_noun: str = "case"
    output_noun: str = "output"

    def verify(self, pack: Pack, where: str) -> None:
        """Raise a `PackError`, with paths under `where`, if the files do not fit the settings."""

    def cases(self, version: "PackVersion", corpus: "Corpus | None" = None) -> Cases:
        """The version's cases. A round that goes on gives back the `corpus` that they named."""

    def grade(self, pack: Pack, replies: Sequence[tuple[Case, str]]) -> Sequence[Graded]:
        """One for each reply to a plain call, in order. Reused replies are graded afresh."""
        return [Graded(text) for _, text in replies]

    def marked_by(self, pack: Pack) -> Sequence[str]:
        """Modules above, by name, whose models finish the grades that `grade` left waiting.

        Each has `check(pack)`, which refuses before any call, and `mark(generation, lease)`.
        """
        return ()

    def validate(self, pack: Pack) -> tuple["Findings", str]:
        """Whether the check can be believed, and the name of the sandbox used, if any."""
        raise PackError(f"{pack.name} has no hidden check.")

    def named_paths(self, pack: Pack) -> Sequence[str]:
        """The paths that pack.toml asks for, which are stored even if git ignores them."""
        return ()

    def require_prompt(self, pack: Pack) -> None:
        """Raise a `PackError` if the pack is sound, but has nothing to ask a model."""
        return None


def kind_named(name: str) -> PackKind:
    """The kind that a loaded pack or a stored version names."""
    return import_module(f"{__name__}.{name}").KIND


def kind_names(**traits: bool) -> list[str]:
    """The name of every kind, or of those with these `traits`, such as `in_workspace=True`."""
    names = sorted(module.name for module in pkgutil.iter_modules(__path__))
    return [n for n in names if all(getattr(kind_named(n), t) == has for t, has in traits.items())]


def require_command(version: "PackVersion", command: str) -> None:
    """Raise a `PackError` that names the right command, unless `command` runs this version."""
    if (own := kind_named(version.kind).command) != command:
        raise PackError(f"{version.name} is a {version.kind} pack. Run it with `assay {own}`.")

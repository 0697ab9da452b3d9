"""What a pack asks of a system, one case at a time."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from assay.errors import InputError

if TYPE_CHECKING:
    from packs.models import Corpus

MOST_CASES = 100_000


@dataclass(frozen=True)
class Prompt:
    """Chat messages, and the request's `settings`, such as its temperature."""

    messages: Sequence[dict[str, Any]]
    settings: Mapping[str, Any] = field(default_factory=dict)
    #: The cells that the messages were made from, for an application that takes them apart.
    inputs: Mapping[str, str] = field(default_factory=dict)
    #: How many earlier prompts of the pack say the same. If it is given, an answer is reused for
    #: whatever says the same, and not only for a case and a prompt with the same names.
    twin: int | None = None


@dataclass(frozen=True)
class Case:
    #: Finds it among its `Cases`.
    number: int
    #: With `source`, it is unique in the pack and the same in every version. Outputs are reused
    #: and results are paired by it.
    key: str
    name: str
    #: Cases that are not independent share a group.
    group: str
    #: By the prompt's name. A pack's only prompt has the empty name.
    prompts: Mapping[str, Prompt]
    source: str = ""
    #: For the kind's own grading. No model sees it.
    data: Any = None
    #: The corpus row that it was made from, if any.
    symbol_id: int | None = None

    @property
    def full_key(self) -> str:
        return f"{self.source}/{self.key}" if self.source else self.key


class Cases(Protocol):
    """The cases of one pack version."""

    prompt_names: Sequence[str] = ("",)
    prompt_hash: str = ""
    #: Where they come from if the pack's hash does not settle that, and hashes that do.
    corpus: "Corpus | None" = None
    identity: Sequence[str] = ()

    def numbers(self, name: str = "") -> list[int]:
        """Every case's number in order, or those of the cases called `name`."""

    def read(self, numbers: Sequence[int]) -> Iterable[Case]:
        """The cases with these numbers, of which there may be too many to hold at once."""

    def asked(self, number: int) -> str:
        """What a case asks, as a page shows it beside any system's output, if that can be said."""
        return ""

    def expected(self, number: int) -> Mapping[str, str]:
        """A case's right answers by name, if it has any. No model sees them."""
        return {}


class ListedCases(Cases):
    """Cases held in memory. Each one's number is its place in the list."""

    def __init__(self, cases: Sequence[Case]) -> None:
        self.cases, self.prompt_names = cases, list(cases[0].prompts)

    def numbers(self, name: str = "") -> list[int]:
        return [case.number for case in self.cases if name in ("", case.name, case.key)]

    def read(self, numbers: Sequence[int]) -> Iterable[Case]:
        return (self.cases[number] for number in numbers)


def chosen(cases: Cases, names: Sequence[str], limit: int | None) -> list[int] | None:
    """The numbers of the first `limit` cases with these `names`. None stands for all cases."""
    if limit is not None and not 1 <= limit <= MOST_CASES:
        raise InputError(f"The limit is {limit}, but must be from 1 to {MOST_CASES:,}.")
    if not names:
        return None if limit is None else cases.numbers()[:limit]
    numbers: list[int] = []
    for name in names:
        if not (found := cases.numbers(name)):
            raise InputError(f"The pack has no case called {name!r}.")
        numbers += found
    return numbers[:limit]

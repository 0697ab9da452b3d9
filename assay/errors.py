"""The one kind of error that is the user's to mend, and a way to report several at once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self, TypeVar

T = TypeVar("T")
MOST_FAULTS = 20
_MOST_NOTED = 5 * MOST_FAULTS
MORE_FAULTS = "There may be more. Mend these, and try again."


class InputError(ValueError):
    """Bad input. Each argument is one fault, and says what is wrong, where, and what to do.

    A command prints it and exits 2; a page shows it beside the form.
    """

    @property
    def faults(self) -> list[str]:
        return list(map(str, self.args))

    def __str__(self) -> str:
        return "\n".join(self.faults)


class Faults:
    """A `with` block that goes on past the errors it has `noted`, and raises them all as it ends.

    A lone error is raised as it was. Several are raised as one of the class `kind`.
    """

    def __init__(self, kind: type[InputError] = InputError) -> None:
        self.kind = kind
        self.errors: list[InputError] = []
        self.is_open = False

    def note(self, error: InputError) -> None:
        """Keep `error` for the end. Outside the block, or past a limit, it is raised at once."""
        if not self.is_open or len(self.errors) >= _MOST_NOTED:
            raise error
        self.errors.append(error)

    @contextmanager
    def noted(self) -> Iterator[None]:
        """An `InputError` ends this inner block alone."""
        try:
            yield
        except InputError as error:
            self.note(error)

    def read(self, fallback: Any, reader: Callable[..., T], *arguments: Any) -> T:
        """What `reader(*arguments)` returns, or `fallback` if it raised an `InputError`."""
        with self.noted():
            return reader(*arguments)
        return fallback

    def __enter__(self) -> Self:
        self.is_open = True
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self.is_open = False
        if isinstance(error, InputError):
            self.errors.append(error)
        elif error or not self.errors:
            return
        ranks = {fault: at for each in self.errors for at, fault in enumerate(each.faults)}
        if len(ranks) == 1:
            raise self.errors[0]
        # Each error has its turn, so that one column's many faults hide no other's.
        shown = set(sorted(ranks, key=ranks.__getitem__)[:MOST_FAULTS]) - {MORE_FAULTS}
        faults = [fault for fault in ranks if fault in shown]
        raise self.kind(*faults, *[MORE_FAULTS] * (len(faults) < len(ranks))) from None

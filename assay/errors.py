"""The one kind of error that is the user's to mend, and a way to report several at once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self, TypeVar

T = TypeVar("T")
MOST_FAULTS = 20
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

    @contextmanager
    def noted(self) -> Iterator[None]:
        """An `InputError` ends this inner block alone."""
        try:
            yield
        except InputError as error:
            self.errors.append(error)

    def read(self, fallback: Any, reader: Callable[..., T], *arguments: Any) -> T:
        """What `reader(*arguments)` returns, or `fallback` if it raised an `InputError`."""
        with self.noted():
            return reader(*arguments)
        return fallback

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if isinstance(error, InputError):
            self.errors.append(error)
        elif error or not self.errors:
            return
        faults = list(dict.fromkeys(fault for each in self.errors for fault in each.faults))
        if len(faults) == 1:
            raise self.errors[0]
        if len(faults) > MOST_FAULTS:
            faults[MOST_FAULTS:] = [MORE_FAULTS]
        raise self.kind(*faults) from None

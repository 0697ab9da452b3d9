"""An exception as its parts, and back."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SLOTS = ("errno", "strerror", "filename", "code", "value", "msg", "lineno")


def details(error: BaseException) -> tuple[str, dict[str, Any], BaseException | None]:
    """An exception's message, public attributes and cause."""
    members = (pair for base in type(error).__mro__ for pair in vars(base).items())
    names = [*SLOTS, *(name for name, member in members if type(member) is property)]
    found = {name: getattr(error, name, None) for name in names}
    fields = {name: value for name, value in found.items() if value is not None} | vars(error)
    cause = error.__cause__ if error.__cause__ is not error else None
    return str(error), {name: value for name, value in fields.items() if name[0] != "_"}, cause


def blank(kind: Any, args: Any) -> BaseException:
    """An exception of class `kind`, made without running its `__init__`."""
    if not issubclass(kind, BaseException):
        raise TypeError(f"{kind} is not an exception")
    try:
        return type.__call__(kind, *args)
    except Exception:  # noqa: BLE001
        return kind.__new__(kind, *args)  # Its constructor takes other things than it keeps.


def fill(error: Any, args: Any, message: str, fields: dict[str, Any], cause: Any) -> BaseException:
    """Give `error` the details that crossed with it, and return it."""
    if not isinstance(error, BaseException):
        raise TypeError("that is not an exception")
    error.args, error.__cause__ = args, cause
    for name, value in fields.items():
        if name[0] != "_" and not hasattr(BaseException, name):
            try:  # noqa: SIM105
                setattr(error, name, value)
            except (AttributeError, TypeError):
                pass
    vars(error)["_message"] = str(message)
    return error

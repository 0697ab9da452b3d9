"""A script's subclass of one of the attempt's classes. It is made in the attempt's process."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .connection import Connection

WRAPPERS: dict[str, Any] = {kind.__name__: kind for kind in (property, classmethod, staticmethod)}


def ask_for_subclass(
    peer: Connection, name: str, bases: Any, members: dict[str, Any], scope: Any
) -> Any:
    """The methods stay with the script, and the attempt's class calls them from there."""
    cell = members.pop("__classcell__", None)
    parts = {key: _unwrapped(value) for key, value in members.items()}
    kind = peer.ask("subclass", name, bases, parts)
    if cell is not None:
        cell.cell_contents = kind
        scope["super"] = _super
    return kind


def make_subclass(name: str, bases: Any, parts: dict[str, Any]) -> type:
    """The class that `ask_for_subclass` asked for, made on the attempt's side."""
    members = {key: WRAPPERS[how](*of) if how else of[0] for key, (how, *of) in parts.items()}
    return type(name, bases, members)


def _unwrapped(member: Any) -> tuple[Any, ...]:
    if type(member) is property:
        return ("property", member.fget, member.fset, member.fdel)
    if type(member) in (classmethod, staticmethod):
        return (type(member).__name__, member.__func__)
    return ("", member)


def _super(*args: Any) -> Any:
    if not args:
        frame = sys._getframe(1)
        args = (frame.f_locals["__class__"], frame.f_locals[frame.f_code.co_varnames[0]])
    peer = vars(args[0]).get("_peer")
    return _Inherited(peer, args) if peer and not issubclass(args[0], Exception) else super(*args)


class _Inherited:
    def __init__(self, peer: Connection, args: Any) -> None:
        self.where = (peer, args)

    def __getattribute__(self, name: str) -> Any:
        peer, args = object.__getattribute__(self, "where")
        return peer.ask("inherited", *args, name)

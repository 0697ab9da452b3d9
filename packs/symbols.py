"""What is known about a piece of code that a document describes."""

import re
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

IDENTIFIER = re.compile(r"(?<!\w)[^\W\d]\w*")


class Kind(StrEnum):
    MODULE = "module"
    CLASS = "class"
    FUNCTION = "function"
    METHOD = "method"


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str = ""
    default: str = ""
    variadic: bool = False


@dataclass(frozen=True)
class Symbol:
    """A module, class, function or method.

    `name` is qualified within its file ("Cache.get"). `overload` tells apart symbols that share
    one, as in "(int, String)". A class has its constructor's parameters. `source` holds no
    documentation. Line k of `documentation` is line `documentation_line + k` of the file.
    """

    name: str
    kind: Kind
    language: str
    path: str
    module: str
    line: int
    end_line: int
    source: str
    signature: str = ""
    overload: str = ""
    public: bool = True
    parameters: tuple[Parameter, ...] = ()
    members: tuple[str, ...] = ()
    returns: bool = False
    return_type: str = ""
    raises: tuple[str, ...] = ()
    documentation: str = ""
    documentation_line: int = 0

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def full_name(self) -> str:
        """As in "shop.cache.Cache.get"."""
        if self.kind is Kind.MODULE or not self.module:
            return self.name
        return f"{self.module}.{self.name}"

    @property
    def key(self) -> str:
        """Unique within a checkout: "shop/cache.py::Cache.get", or the path for a module."""
        return self.path if self.kind is Kind.MODULE else f"{self.path}::{self.name}{self.overload}"

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"parameters": [vars(parameter) for parameter in self.parameters]}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Symbol":
        rebuilt = {
            "kind": Kind(stored["kind"]),
            "parameters": tuple(Parameter(**each) for each in stored["parameters"]),
            "members": tuple(stored["members"]),
            "raises": tuple(stored["raises"]),
        }
        fields: dict[str, Any] = {**stored, **rebuilt}
        return cls(**fields)


@dataclass(frozen=True)
class Context:
    """What a static check may know besides the document.

    `names` holds every identifier of the symbol's file outside its documentation, and `project`
    those of the whole repository, or is None when only a file or a snippet is known. `imports`
    maps each name that an import binds to the module it comes from.
    """

    symbol: Symbol
    names: frozenset[str]
    imports: Mapping[str, str] = field(default_factory=dict)
    project: Container[str] | None = None


@dataclass(frozen=True)
class SourceFile:
    """A parsed file with all its symbols, private ones too."""

    path: str
    language: str
    symbols: tuple[Symbol, ...]
    names: frozenset[str]
    imports: Mapping[str, str]

    def context(self, symbol: Symbol, project: Container[str] | None = None) -> Context:
        return Context(symbol, self.names, self.imports, project)

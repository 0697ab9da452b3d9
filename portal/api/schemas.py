"""The types that many answers share. An answer may gain fields, and never loses one."""

from typing import Annotated, Any, NotRequired

from pydantic import Field
from typing_extensions import TypeAliasType, TypedDict


def about(description: str, **rules: Any) -> Any:
    """A schema's field, with its `description` for OpenAPI and pydantic's `rules` for its value."""
    return Field(description=description, **rules)


class Estimate(TypedDict):
    """An estimate with its 95% interval."""

    value: float
    low: float
    high: float
    n: int
    rough: NotRequired[Annotated[str, about("Why the interval may cover less than it claims.")]]


class CannotCheck(TypedDict):
    cannot_check: Annotated[str, about("What is missing.")]


Result = TypeAliasType("Result", Estimate | CannotCheck)
Moment = Annotated[str, Field(json_schema_extra={"format": "date-time"})]
Ok = Annotated[bool, about("True only on PASS.")]
NextPage = Annotated[int | None, about("The `page` to ask for next, or null on the last.")]

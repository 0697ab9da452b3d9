"""What every route shares: how it is declared, how its body is read, and what it may refuse."""

import json
from collections.abc import Callable, Collection
from inspect import signature
from typing import Annotated, Any, Literal

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from ninja import Router
from ninja.decorators import decorate_view
from ninja.errors import HttpError, ValidationError
from ninja.parser import Parser
from ninja.renderers import JSONRenderer
from pydantic import BaseModel, Field, PlainValidator, WrapValidator, model_validator

from assay.errors import InputError
from assay.results import Json
from assay.tables.cells import quoted
from assay_site.models import Role
from assay_site.pagination import paged
from portal.api import limits

ERRORS = {
    400: ("bad_input", "The request cannot be used. Nothing was stored."),
    401: ("bad_token", "The token is missing or unknown."),
    403: ("forbidden", "The token may only read."),
    404: ("not_found", "Nothing has this name."),
    405: ("wrong_method", "The route does not take this method."),
    409: ("conflict", "Something else is stored under this name. Nothing was stored."),
    413: ("too_large", "The body is too large, or has too many records."),
    429: ("too_many_requests", "Too many requests. Wait for `Retry-After` seconds."),
    500: ("our_fault", "Assay's own fault. It is safe to send the request again."),
}
CODES = {status: code for status, (code, _) in ERRORS.items()}
RETRY = {"headers": {"Retry-After": {"required": True, "schema": {"type": "integer"}}}}


class Error(BaseModel):
    error: str = Field(description="What to mend.")
    code: Literal[*CODES.values()]  # type: ignore[valid-type]


class Refusal(Exception):
    def __init__(self, status: int, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.status, self.headers = status, headers


class Routes(Router):
    def add(
        self, operation: str, name: str, answers: dict[int, tuple[Any, str]], *errors: int
    ) -> Callable[[Any], Any]:
        """Declare a view as `operation`, such as "GET /studies", with `name` as its operationId.

        `answers` gives each status its schema and meaning; `errors` are refusals beside the usual.
        The view takes its body as `body`. Any method but GET needs a maintainer's token.
        """
        method, path = operation.split()
        refusals = sorted({400, 401, 429, 500, *errors, *(() if method == "GET" else (403, 413))})
        answers = answers | {status: (Error, ERRORS[status][1]) for status in refusals}
        told = {s: {"description": text} for s, (_, text) in answers.items()}
        told |= {s: told[s] | RETRY for s in (202, 429) if s in told}  # type: ignore[misc]

        def register(view: Any) -> Any:
            own = ("request", "response", "body")
            query = [n for n in signature(view).parameters if not (n in own or f"{n}}}" in path)]
            return self.api_operation(
                [method],
                path,
                operation_id=name,
                response={status: schema for status, (schema, _) in answers.items()},
                openapi_extra={"responses": told},
            )(decorate_view(lambda run: _guarded(run, query))(view))

        return register


def _guarded(run: Callable[..., HttpResponse], query: list[str]) -> Callable[..., HttpResponse]:
    def view(request: Any, **names: str) -> HttpResponse:
        sends, length = request.method != "GET", request.headers.get("Content-Length", "")
        if sends and request.auth.role < Role.MAINTAINER:
            raise Refusal(403, "This token may only read. Sending takes a maintainer's.")
        _refuse_unknown("The query", request.GET, query)
        if sends and length.isdecimal() and int(length) > limits.MEGABYTES * 2**20:
            raise Refusal(413, f"The body is over {limits.MEGABYTES} MB. Send it in parts.")
        return run(request, **names)

    return view


def _refuse_unknown(where: str, given: Collection[str], known: Collection[str]) -> None:
    """To ignore a misspelt name would be to answer another question."""
    if unknown := [name for name in given if name not in known]:
        takes = ", ".join(known) or "nothing"
        raise InputError(f"{where} has {quoted(unknown[0])}, but takes {takes}.")


class Sent(BaseModel, extra="forbid"):
    """The base of every request's body."""

    @model_validator(mode="before")
    @classmethod
    def _is_known(cls, sent: Any) -> Any:
        if not isinstance(sent, dict):
            first = next(iter(cls.model_fields))
            raise InputError(f'The body must be a JSON object, such as {{"{first}": ...}}.')
        _refuse_unknown("The body", sent, cls.model_fields)
        return sent


def record(schema: Any) -> PlainValidator:
    """An object that `schema` describes, passed on as sent to the code that also reads files."""

    def check(sent: Any) -> Json:
        if not (sent and isinstance(sent, dict)):
            raise InputError("this must be an object with fields.")
        return sent

    return PlainValidator(check, json_schema_input_type=schema)


def or_say(message: str) -> WrapValidator:
    """Put `message` in the place of pydantic's own. `{name}` in it is the field's name."""

    def check(value: Any, validate: Any, info: Any) -> Any:
        try:
            return validate(value)
        except ValueError:
            raise InputError(message.replace("{name}", info.field_name)) from None

    return WrapValidator(check)


def whole(least: int, most: int, description: str) -> tuple[Any, ...]:
    """Annotations for a whole number in a query."""
    message = f"{{name}} must be a whole number from {least:,} to {most:,}."
    return Field(ge=least, le=most, description=description), or_say(message)


#: The bounds on a list of records that must be sent.
SOME_RECORDS = Field(min_length=1, max_length=limits.RECORDS, fail_fast=True)
PageNumber = Annotated[int, *whole(1, 10**6, "From 1.")]


def page_of(request: HttpRequest, name: str, rows: QuerySet[Any]) -> Json:
    """The requested page of `rows` under the key `name`, with the `next_page` or None."""
    page = paged(request, rows.order_by("pk"), size=limits.PAGE)
    return {name: list(page), "next_page": page.number + 1 if page.has_next else None}


def refusal_of(error: Exception) -> Refusal:
    """The API's own answer to bad input, whoever noticed it."""
    if isinstance(error, Refusal):
        return error
    if not isinstance(error, ValidationError):  # ninja wraps what the parser raises.
        return Refusal(400, str(error.__cause__ if isinstance(error, HttpError) else error))
    first = error.errors[0]
    context, (*_, outer, name) = first.get("ctx", {}), first["loc"]
    if first["type"] == "too_long":
        count, most = context["actual_length"], context["max_length"]
        return Refusal(413, f"There are {count:,} {name}. Send at most {most:,} at a time.")
    if "error" in context:
        place = f"{outer}, record {name + 1}: " if isinstance(name, int) else ""
        return Refusal(400, place + context["error"])
    if name == "body":
        return Refusal(400, "The body is not valid JSON: it is empty.")
    if first["type"] in ("missing", "list_type", "too_short") and first["loc"][0] == "body":
        return Refusal(400, f'"{name}" must be a list of one or more objects.')
    return Refusal(400, f"{name}: {first['msg']}.")


class Renderer(JSONRenderer):
    json_dumps_params = {"allow_nan": False}


class BodyParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        too_deep = InputError(f"The body is nested more than {limits.DEPTH} deep.")
        try:
            sent = json.loads(request.body, parse_constant=_constant)
        except RecursionError:
            raise too_deep from None
        except ValueError as error:
            raise InputError(f"The body is not valid JSON: {error}.") from error
        level = [sent]
        for _ in range(limits.DEPTH + 1):
            nests = [each for each in level if isinstance(each, dict | list)]
            if not nests:
                return sent
            level = [x for n in nests for x in (n.values() if isinstance(n, dict) else n)]
        raise too_deep


def _constant(word: str) -> None:
    """NaN is how Python and pandas write a missing score."""
    if word != "NaN":
        raise ValueError(f"{word} is not a number that JSON has")

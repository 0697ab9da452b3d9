"""What every route shares: the token, the limits, reading a body and answering in JSON."""

import json
import logging
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from assay.errors import InputError
from assay.tables.cells import quoted
from assay_site import throttle
from assay_site.access import public
from assay_site.commands import Encoder
from assay_site.models import ApiToken, Role
from portal.api import limits

logger = logging.getLogger(__name__)

Json = dict[str, Any]

CODES = {
    400: "bad_input",
    401: "bad_token",
    403: "forbidden",
    404: "not_found",
    405: "wrong_method",
    409: "conflict",
    413: "too_large",
    429: "too_many_requests",
    500: "our_fault",
}


class Refusal(Exception):
    def __init__(self, status: int, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.status, self.headers = status, headers

    def response(self) -> HttpResponse:
        return reply({"error": str(self), "code": CODES[self.status]}, self.status, self.headers)


@dataclass(frozen=True)
class Call:
    request: HttpRequest
    token: ApiToken

    def query(self, *known: str) -> dict[str, str]:
        """A misspelt filter is refused: ignoring it would answer another question."""
        _refuse_unknown("The query", self.request.GET.keys(), known)
        return {name: str(self.request.GET[name]).replace("\0", "") for name in self.request.GET}

    def number(self, name: str, default: int, least: int, most: int) -> int:
        text = self.request.GET.get(name, str(default))
        if not (text.isdecimal() and len(text) < 10 and least <= int(text) <= most):
            raise InputError(f"{name} must be a whole number from {least:,} to {most:,}.")
        return int(text)

    def body(self, *known: str) -> Json:
        length = self.request.headers.get("Content-Length", "")
        if length.isdecimal() and int(length) > limits.MEGABYTES * 2**20:
            raise Refusal(413, f"The body is over {limits.MEGABYTES} MB. Send it in parts.")
        sent = _parse(self.request.body)
        if not isinstance(sent, dict):
            raise InputError(f'The body must be a JSON object, such as {{"{known[0]}": ...}}.')
        _refuse_unknown("The body", sent, known)
        return sent


def records(sent: Json, name: str, most: int, *, required: bool = True) -> list[Json]:
    found = sent.get(name)
    if not found and not required:
        return []
    if not (found and isinstance(found, list)):
        raise InputError(f'"{name}" must be a list of one or more objects.')
    if len(found) > most:
        raise Refusal(413, f"There are {len(found):,} {name}. Send at most {most:,} at a time.")
    for position, record in enumerate(found, 1):
        if not (record and isinstance(record, dict)):
            raise InputError(f"{name}, record {position}: this must be an object with fields.")
    return found


def reply(data: Json, status: int = 200, headers: dict[str, str] | None = None) -> HttpResponse:
    options = {"allow_nan": False}
    return JsonResponse(data, Encoder, json_dumps_params=options, status=status, headers=headers)


def route(**handlers: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """A view from one handler for each method. A cookie counts for nothing, so CSRF cannot."""

    def view(request: HttpRequest, **names: str) -> HttpResponse:
        try:
            token = _admit(request)
            method = "GET" if request.method == "HEAD" else str(request.method)
            if not handlers or any("\0" in name for name in names.values()):
                raise Refusal(404, "There is no such route. /api/v1/openapi.json lists them.")
            if method not in handlers:
                allowed = ", ".join(handlers)
                raise Refusal(405, f"This route takes {allowed}.", {"Allow": allowed})
            if method != "GET" and token.role < Role.MAINTAINER:
                raise Refusal(403, "This token may only read. Sending takes a maintainer's.")
            return handlers[method](Call(request, token), **names)
        except InputError as error:
            return Refusal(400, str(error)).response()
        except Refusal as refusal:
            return refusal.response()
        except Exception:
            logger.exception("The API failed on %s %r", request.method, request.path)
            return Refusal(500, "Assay failed. The server's log has the details.").response()

    return public(csrf_exempt(never_cache(view)))


def _admit(request: HttpRequest) -> ApiToken:
    scheme, _, secret = request.headers.get("Authorization", "").strip().partition(" ")
    token = ApiToken.authenticate(secret.strip()) if scheme.lower() == "bearer" else None
    if token is None:
        _spend(limits.BAD_TOKENS, throttle.address(request), "requests without a valid token")
        advice = "Send `Authorization: Bearer TOKEN`. An admin makes tokens under Team."
        raise Refusal(
            401, f"The token is missing or unknown. {advice}", {"WWW-Authenticate": "Bearer"}
        )
    _spend(limits.REQUESTS, f"token {token.pk}", "requests")
    return token


def _spend(limit: throttle.Limit, client: str, what: str) -> None:
    if wait := limit.take(client):
        message = f"The limit is {limit.times:,} {what} in {limit.seconds} s. Wait {wait} s."
        raise Refusal(429, message, {"Retry-After": str(wait)})


def _parse(body: bytes) -> Any:
    too_deep = InputError(f"The body is nested more than {limits.DEPTH} deep.")
    try:
        sent = json.loads(body, parse_constant=_constant)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise InputError(f"The body is not valid JSON: {error}.") from error
    level = [sent]
    for _ in range(limits.DEPTH + 1):
        nests = [each for each in level if isinstance(each, dict | list)]
        if not nests:
            return sent
        level = [x for each in nests for x in (each.values() if isinstance(each, dict) else each)]
    raise too_deep


def _constant(word: str) -> None:
    """NaN is how Python and pandas write a missing score."""
    if word != "NaN":
        raise ValueError(f"{word} is not a number that JSON has")


def _refuse_unknown(where: str, given: Collection[str], known: Collection[str]) -> None:
    if unknown := [name for name in given if name not in known]:
        takes = ", ".join(known) or "nothing"
        raise InputError(f"{where} has {quoted(unknown[0])}, but takes {takes}.")

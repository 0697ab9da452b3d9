"""Turns an HTTP response into a reply or a typed error. A status of 200 proves nothing."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from rounds.providers.errors import ContextFull, OutOfCredit, ProviderError, Rejected, Unavailable
from rounds.providers.receipts import Receipt
from rounds.providers.replies import Reply, regular_message

LONGEST_MESSAGE = 500
NO_CREDIT = re.compile(r"insufficient_quota|credit.balance|PerDay|free-models-per-day")
NO_ROOM = re.compile(
    r"context.(length|size|window)|prompt is too long|input token count", re.IGNORECASE
)
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]
    text: str


def read_reply(response: Response) -> Reply:
    body = _body(response.text)
    choice = _first(body.get("choices"))
    receipt = Receipt.from_usage(body.get("usage"))
    error = body.get("error") or choice.get("error")
    finish_reason = str(choice.get("finish_reason") or "")
    if "max_tokens_exceeded" in json.dumps(error):
        finish_reason = "length"
    elif error or finish_reason == "error" or response.status != 200:
        raise _error(response, error or (body if response.status != 200 else {}), receipt)
    elif not choice:
        raise Unavailable("The provider answered, but with no completion.", receipt=receipt)
    message = regular_message(_first(choice.get("message")))
    return Reply(message, finish_reason, receipt, str(body.get("model") or ""))


def _body(text: str) -> dict[str, Any]:
    try:
        return _first(_storable(json.loads(text, parse_constant=lambda _: None)))
    except (ValueError, RecursionError):
        return {}


def _storable(value: Any) -> Any:
    """JSON can spell NUL and half a surrogate pair; PostgreSQL and UTF-8 can hold neither."""
    if isinstance(value, str):
        return UNSTORABLE.sub("\ufffd", value)
    if isinstance(value, list):
        return [_storable(item) for item in value]
    if isinstance(value, dict):
        return {_storable(key): _storable(item) for key, item in value.items()}
    return value


def _first(value: Any) -> dict[str, Any]:
    """An object, or the first in a list of them: Gemini wraps its errors in one."""
    if isinstance(value, list) and value:
        value = value[0]
    return value if isinstance(value, dict) else {}


def _error(response: Response, error: Any, receipt: Receipt) -> ProviderError:
    details = error if isinstance(error, dict) else {"message": error}
    whole = json.dumps(details)
    status = response.status
    billed = receipt if status == 200 or receipt != Receipt() else None
    if status == 200 and str(details.get("code")).isdecimal():
        status = int(details["code"])
    said = " ".join(str(details.get("message") or details.get("detail") or "").split())
    message = f"HTTP {status}: {said[:LONGEST_MESSAGE] or 'the provider gave no reason.'}"
    if status == 402 or NO_CREDIT.search(whole):
        return OutOfCredit(f"The credit or quota is used up. {message}", receipt=billed)
    if status in (200, 400, 413) and NO_ROOM.search(whole):
        return ContextFull(message, receipt=billed)
    if status in (200, 408, 409, 429) or status >= 500:
        return Unavailable(message, receipt=billed, retry_after=_delay(response.headers, whole))
    return Rejected(message, receipt=billed)


def _delay(headers: Mapping[str, str], error: str) -> float | None:
    """Retry-After, as seconds or a date, or Gemini's `retryDelay`."""
    header = headers.get("retry-after", "").strip()
    if re.fullmatch(r"\d+(\.\d+)?", header):
        return float(header)
    if found := re.search(r'"retryDelay": "(\d+(?:\.\d+)?)s"', error):
        return float(found[1])
    try:
        return max(0.0, (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds())
    except (TypeError, ValueError):
        return None

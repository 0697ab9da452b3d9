"""Names the failure in a provider's answer, in any dialect. A status of 200 proves nothing."""

import json
import re
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from rounds.providers.catalogue import Endpoint
from rounds.providers.errors import (
    ContextFull,
    Filtered,
    OutOfCredit,
    ProviderError,
    RateLimited,
    Rejected,
    SetupFault,
    Unavailable,
)
from rounds.providers.receipts import Receipt

LONGEST_MESSAGE = 500
TOKEN_LIMIT = re.compile(r"max_tokens_exceeded|Could not finish the message because max_tokens")
NO_CREDIT = re.compile(r"insufficient_quota|credit.balance|PerDay|free-models-per-day|[RT]PD\)")
NO_ROOM = re.compile(r"context.(length|size|window)|prompt is too long|input token count", re.I)
FILTER = re.compile(
    r"content.?(filter|policy|management)|invalid_prompt|(cyber|bio)_policy|policy_violation"
    r"|moderation|flagged|prohibited.content",
    re.I,
)
BAD_KEY = re.compile(r"(invalid|incorrect|valid).(x.)?api.key|api.key.(not valid|invalid)", re.I)
NO_MODEL = re.compile(
    r"model.{0,80}(not.found|not exist)|(not a valid|invalid|unknown) model", re.I
)
NO_TOOLS = re.compile(r"tool-call-parser|auto-tool-choice|--jinja|not support tool", re.I)
TOOL_PARSER = (
    "Use a model that supports tools, on a server that parses them: for vLLM, "
    "--enable-auto-tool-choice and --tool-call-parser; for llama.cpp, --jinja."
)
#: An error inside a stream has a type and no status of its own.
STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
}


def is_token_limit(error: Any) -> bool:
    """Some providers report a reply that used all its tokens as an error."""
    return bool(TOKEN_LIMIT.search(json.dumps(error)))


def failure(
    endpoint: Endpoint, status: int, headers: Mapping[str, str], error: Any, receipt: Receipt
) -> ProviderError:
    """The typed error for a response's status, headers and `error` value."""
    details = error if isinstance(error, dict) else {"message": error}
    whole = json.dumps(details)
    billed = receipt if status == 200 or receipt != Receipt() else None
    if status == 200:
        code = str(details.get("code"))
        named = STATUSES.get(code) or STATUSES.get(str(details.get("type")), 200)
        status = int(code) if re.fullmatch(r"[0-9]{3}", code) else named
    said = " ".join(str(details.get("message") or details.get("detail") or "").split())
    cause = f"HTTP {status}: {said[:LONGEST_MESSAGE] or 'the provider gave no reason.'}"
    if status == 402 or NO_CREDIT.search(whole):
        return OutOfCredit(f"The credit or quota is used up. {cause}", receipt=billed)
    if status in (200, 400, 413) and NO_ROOM.search(whole):
        return ContextFull(cause, receipt=billed)
    if status in (200, 400, 403, 422, 451) and FILTER.search(whole):
        return Filtered(f"The provider's content filter stopped it. {cause}", receipt=billed)
    if NO_TOOLS.search(whole):
        return SetupFault(cause, advice=TOOL_PARSER, receipt=billed)
    if status == 429 and "Request too large" in said:
        advice = "Lower the token ceiling, or ask the provider for a higher rate limit."
        return Rejected(cause, advice=advice, receipt=billed)
    if status in (200, 408, 409, 429) or status >= 500:
        outage = (RateLimited if status == 429 else Unavailable)(cause, receipt=billed)
        outage.retry_after = _delay(headers, whole, is_rate_limit=status == 429)
        return outage
    return Rejected(cause, advice=_advice(endpoint, status, whole), receipt=billed)


def _advice(endpoint: Endpoint, status: int, error: str) -> str:
    variable = endpoint.provider.variable
    if status == 401 or BAD_KEY.search(error):
        return f"Set {variable('API_KEY')} to a key that works."
    if "/v1/responses" in error and endpoint.api != "responses":
        return f"Set {variable('API')}=responses."
    if NO_MODEL.search(error) or (status == 404 and "model" in error):
        return "Check the model's name: `assay doctor --live` shows what the provider has."
    if status in (404, 405) or 300 <= status < 400:
        return f"Check the address in {variable('BASE_URL')}, which usually ends in /v1."
    if status == 403:
        return f"Check that {variable('API_KEY')} may use this model."
    if re.search("effort|thinking", error):
        return "Name a reasoning effort that this model takes, or none."
    return ""


def _delay(headers: Mapping[str, str], error: str, *, is_rate_limit: bool) -> float | None:
    """Retry-After as seconds or a date, Gemini's `retryDelay`, or OpenRouter's time of reset."""
    header = headers.get("retry-after", "").strip()
    if re.fullmatch(r"\d+(\.\d+)?", header):
        return float(header)
    if found := re.search(r'(?:"retryDelay": "|try again in )(\d+(?:\.\d+)?)s', error):
        return float(found[1])
    reset = headers.get("x-ratelimit-reset", "").strip()
    if is_rate_limit and re.fullmatch(r"\d{10}(\d{3})?", reset):
        left = int(reset) / 10 ** (len(reset) - 10) - time.time()
        return left if left > 0 else None
    try:
        return max(0.0, (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds())
    except (TypeError, ValueError):
        return None

"""Finds what a server did to a reply that it passed off as an ordinary one."""

import re
from collections.abc import Iterable

from rounds.providers.catalogue import Endpoint
from rounds.providers.errors import Filtered, ProviderError, SetupFault, Truncated, Unavailable
from rounds.providers.failures import TOOL_PARSER
from rounds.providers.replies import BYTES_PER_TOKEN, Reply
from rounds.providers.requests import Message, Request

#: A tokeniser gives each of these about one token at the least.
WORD = re.compile(r"[^\W_]{1,12}")
#: A prompt of fewer tokens fits any server's context.
SMALLEST_CONTEXT = 1_000
#: How the common chat templates spell a call to the tool NAME.
CALL_SPELLINGS = (
    r"""["'](?:name|tool|function)["']\s*:\s*["'](?:functions\.)?NAME["']\s*,\s*"""
    r"""["'](?:arguments|parameters|args|input)["']""",
    r"""(?s:["'](?:arguments|parameters)["']\s*:.*)["']name["']\s*:\s*["']NAME["']\s*}""",
    r"<function=NAME>|<invoke name=\"NAME\"|to=functions\.NAME\b",
    r"(?s:(?:<\|?tool[_▁]call|<｜tool▁|\[TOOL_CALLS\]|<\|python_tag\|>|```tool_c).{0,80}?)\bNAME\b",
)


def fault_in(reply: Reply, request: Request, endpoint: Endpoint) -> ProviderError | None:
    """The error that this reply stands for, or None if it is the model's own answer."""
    receipt = reply.receipt
    if reply.is_filtered:
        return Filtered("The provider's content filter stopped the reply.", receipt=receipt)
    if reply.is_empty and not (reply.finish_reason or reply.spent):
        return Unavailable("The provider answered, but with no completion.", receipt=receipt)
    if _is_truncated(receipt.prompt_tokens or 0, request, endpoint):
        cause = f"The server read only {receipt.prompt_tokens:,} tokens of a longer prompt."
        return Truncated(cause, receipt=receipt)
    if not endpoint.is_hosted and _is_unparsed_call(reply, request):
        cause = "The server returned the model's tool call as plain text, so it could not run."
        return SetupFault(cause, advice=TOOL_PARSER, receipt=receipt)
    return None


def _is_unparsed_call(reply: Reply, request: Request) -> bool:
    """A server that parsed an earlier call has a parser, and a cut call is no call."""
    if not request.tools or reply.tool_calls or reply.is_cut_short:
        return False
    if any(message.get("tool_calls") for message in request.messages):
        return False
    names = "|".join(re.escape(tool["function"]["name"]) for tool in request.tools)
    said = reply.text[:20_000] + reply.text[20_000:][-200:]
    return any(re.search(form.replace("NAME", f"(?:{names})"), said) for form in CALL_SPELLINGS)


def _is_truncated(read: int, request: Request, endpoint: Endpoint) -> bool:
    """Ollama drops old messages, or the start of a long one, and says only how much it read."""
    is_ollama = endpoint.provider.name == "ollama" or ":11434" in endpoint.base_url
    # A prompt that was cut to fit fills a context, whose size is a power of two.
    is_full = any(abs(read - 2**power) <= 4 for power in range(10, 21))
    if not read or not (is_ollama or (is_full and not endpoint.is_hosted)):
        return False
    prompt = _text(request.messages)
    least = 0.8 * len(WORD.findall(prompt))
    if request.read_before:
        roles = [message["role"] for message in reversed(request.messages)]
        new = request.messages[-roles.index("assistant") - 1 :] if "assistant" in roles else ()
        least = max(least, request.read_before + 0.5 * len(WORD.findall(_text(new))))
    if is_full:
        least = max(least, 0.9 * len(" ".join(prompt.split())) / BYTES_PER_TOKEN)
    return least > max(read, SMALLEST_CONTEXT)


def _text(messages: Iterable[Message]) -> str:
    parts = []
    for message in messages:
        parts.append(message.get("content") or "")
        parts += [call["function"]["arguments"] for call in message.get("tool_calls", ())]
    return "\n".join(parts)

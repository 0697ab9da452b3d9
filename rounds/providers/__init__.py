"""Talking to models: names, keys, one completion with its receipt. No Django in here."""

from rounds.providers.catalogue import (
    Model,
    available_providers,
    default_models,
    parse_model,
    parse_models,
)
from rounds.providers.client import complete, send
from rounds.providers.errors import (
    ContextFull,
    DeadlinePassed,
    OutOfCredit,
    ProviderError,
    Rejected,
    Unavailable,
)
from rounds.providers.receipts import Receipt
from rounds.providers.replies import Reply, ToolCall
from rounds.providers.requests import Message, Request

__all__ = [
    "ContextFull",
    "DeadlinePassed",
    "Message",
    "Model",
    "OutOfCredit",
    "ProviderError",
    "Receipt",
    "Rejected",
    "Reply",
    "Request",
    "ToolCall",
    "Unavailable",
    "available_providers",
    "complete",
    "default_models",
    "parse_model",
    "parse_models",
    "send",
]

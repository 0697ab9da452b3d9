"""Talking to models: names, keys, one completion with its receipt. No Django in here."""

from rounds.providers.catalogue import (
    Model,
    available_providers,
    default_models,
    parse_model,
    parse_models,
)
from rounds.providers.client import complete, send
from rounds.providers.clock import Clock
from rounds.providers.errors import (
    ContextFull,
    DeadlinePassed,
    Filtered,
    OutOfCredit,
    ProviderError,
    RateLimited,
    Rejected,
    SetupFault,
    Silent,
    Truncated,
    Unavailable,
)
from rounds.providers.lanes import width
from rounds.providers.receipts import Receipt
from rounds.providers.replies import Reply, ToolCall
from rounds.providers.requests import Message, Request

"""Hides the names of models and vendors in text that an attempt wrote."""

import re
from collections.abc import Callable, Iterable
from copy import copy
from functools import cache
from typing import Self

MASK = "[hidden]"
# A space stands for any one separator, or none.
VENDORS = (
    "open ai|chat gpt|gpt|codex|anthropic|claude|sonnet|opus|haiku|google|deep mind|gemini|gemma|"
    "bard|meta ai|code llama|ollama|llama|mistral|mixtral|codestral|devstral|qwen|alibaba|tongyi|"
    "deep seek|grok|xai|cohere|kimi|moonshot|glm|zhipu|nemotron|nvidia|microsoft|copilot|smol lm|"
    "hugging face|open router|vllm"
)
# Alone these are ordinary words; after a name they tell one of its models from another.
VARIANTS = (
    "mini|nano|pro|flash|lite|turbo|max|plus|ultra|large|medium|small|instruct|chat|coder|code|"
    "preview|latest|free|base|thinking|oss|model|meta|exp|ai"
)
SHORTEST_NAME = 3
GAP = "[-_ ./:]?"
# A name may start or end at a capital inside an identifier, as in `writtenByClaudeAgent`.
START = r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))"
END = r"(?:(?![A-Za-z])|(?<=[a-z])(?=[A-Z])|(?=[A-Z][a-z]))"


class Mask:
    """Every name becomes the same mark, however long it was and whoever wrote it."""

    def __init__(self, models: Iterable[str] = ()) -> None:
        names = {tuple(vendor.split()) for vendor in VENDORS.split("|")}
        for model in models:
            names |= _names_in(model)
        longest_first = sorted(names, key=lambda words: -len("".join(words)))
        name = "|".join(GAP.join(map(re.escape, words)) for words in longest_first)
        version = rf"v?\d+(?:\.\d+)*[a-z]?|{VARIANTS}"
        self._pattern = re.compile(rf"{START}(?i:{name})(?:{GAP}(?i:{name}|{version})){{0,8}}{END}")
        self._name = re.compile(name, re.IGNORECASE)
        self._spares: Callable[[str], bool] = lambda name: False

    def __call__(self, text: str) -> str:
        return self._pattern.sub(lambda found: found[0] if self._spares(found[0]) else MASK, text)

    def sparing(self, own_text: Callable[[], str]) -> Self:
        """A mask that leaves the names that are in that text, which is read only if need be."""
        known = cache(lambda: self._names_in(own_text()))
        return self._with(lambda name: self._spares(name) or self._names_in(name) <= known())

    def lifted(self) -> Self:
        """A mask that hides nothing, for after the reveal."""
        return self._with(lambda name: True)

    def _with(self, spares: Callable[[str], bool]) -> Self:
        other = copy(self)
        other._spares = spares
        return other

    def _names_in(self, text: str) -> set[str]:
        """A wrong answer may have the pack's names in another order, letter case or spacing."""
        runs = self._pattern.findall(re.sub(r"\\[nrt]", " ", text))
        return {re.sub(GAP, "", name).lower() for run in runs for name in self._name.findall(run)}


def _names_in(model: str) -> set[tuple[str, ...]]:
    """A model's whole name, its provider, and each telling word of it; and its agent's name."""
    if found := re.fullmatch(r"([\w.-]+)(?:@[\w.-]+)?\+(.+)", model):
        agent = tuple(re.findall(r"[a-z0-9]+", found[1].lower()))
        return _names_in(found[2]) | ({agent} if len("".join(agent)) >= SHORTEST_NAME else set())
    provider, _, name = re.sub(r"@[a-z]+$", "", model.lower()).partition(":")
    words = tuple(re.findall(r"[a-z0-9]+", name))
    telling = {
        word
        for word in re.findall(r"[a-z]+", name if provider == "simulated" else f"{provider} {name}")
        if len(word) > SHORTEST_NAME and word not in VARIANTS.split("|")
    }
    whole = "".join(words)
    is_distinct = len(whole) >= SHORTEST_NAME or re.fullmatch(r"[a-z]\d", whole)
    return {(word,) for word in telling} | ({words} if is_distinct else set())

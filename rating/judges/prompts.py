"""What a judge is shown: the rubric that people see, or the owner's own template."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from assay.errors import InputError
from assay.patterns import compile_pattern
from rating.judges import wordings
from rating.judges.choices import choices_of
from rating.models import Criterion, Item, Rating
from rounds.providers import Message

MAX_TEMPLATE = 100_000
MAX_PATTERN = 500
PLACEHOLDER = re.compile(r"\{\{\s*([\w.]+)\s*\}\}|\{(\w+)\}")
ASKS_FOR_JSON = re.compile(
    r'(?i)\{\s*"\w+"\s*:|\b(?:reply|respond|answer|return)\b[\w ]{0,20} JSON\b'
)
#: What a template may name, and the part of `Shown` that each name stands for.
PARTS = {
    **dict.fromkeys(["text", "output", "response", "answer", "text_a", "output_a"], "text"),
    **dict.fromkeys(["text_b", "output_b"], "text_b"),
    **dict.fromkeys(["input", "question", "instruction"], "input"),
    "context": "context",
    "code": "code",
    "data": "as_data",
}


@dataclass(frozen=True)
class Shown:
    """All that a judge may see of an item. It holds no system's name."""

    text: str
    text_b: str = ""
    input: str = ""
    context: str = ""
    code: str = ""
    is_pair: bool = False

    @classmethod
    def of(cls, item: Item, order: str = "", *, padded: bool = False) -> "Shown":
        text = wordings.pad(item.text) if padded else item.text
        first, second = (item.text_b, text) if order == Rating.Order.BA else (text, item.text_b)
        return cls(first, second, item.input, item.context, item.code, is_pair=bool(order))

    @property
    def whole(self) -> str:
        return "\n".join([self.input, self.context, self.code, self.text, self.text_b])

    @property
    def as_data(self) -> str:
        """Each part between tags that end in the parts' own hash, which no part can hold."""
        outputs = {"output_a": self.text, "output_b": self.text_b} if self.is_pair else {}
        around = {"input": self.input, "context": self.context, "code": self.code}
        parts = {k: v for k, v in around.items() if v} | (outputs or {"output": self.text})
        mark = _digest(parts)[:16]
        return "\n\n".join(f"<{k}-{mark}>\n{v}\n</{k}-{mark}>" for k, v in parts.items())


@dataclass(frozen=True)
class Prompt:
    """`wording` 0 is the prompt itself. The rewording probe asks 1 and 2."""

    criteria: Sequence[Criterion]
    guidelines: str = ""
    template: str = ""
    verdict_field: str = ""
    wording: int = 0
    verdict_pattern: str = ""
    #: Sent as written, after the rubric or before a template.
    instructions: str = ""
    examples: str = ""

    def reworded(self, wording: int) -> "Prompt":
        return replace(self, wording=wording)

    @property
    def is_pair(self) -> bool:
        return any(criterion.kind == Criterion.Kind.PAIR for criterion in self.criteria)

    @property
    def hash(self) -> str:
        pattern = [self.verdict_pattern] if self.verdict_pattern else []
        return _digest([self.messages(Shown("{text}")), self.schema, *pattern])

    @property
    def wants_json(self) -> bool:
        """An own template with no verdict field gives its verdict by a pattern or a bare word."""
        return not self.template or bool(self.verdict_field)

    def path_to(self, criterion: Criterion) -> list[str]:
        """Where the reply's JSON holds this criterion's verdict."""
        return self.verdict_field.split(".") if self.template else [criterion.name, "verdict"]

    def messages(self, shown: Shown) -> list[Message]:
        if not self.template:
            return [
                {"role": "system", "content": self._instructions()},
                {"role": "user", "content": shown.as_data},
            ]
        template = wordings.reword_template(self.template, self.wording)

        def fill(found: re.Match[str]) -> str:
            part = PARTS.get(found[1] or found[2])
            return getattr(shown, part) if part else found[0]

        # One pass, so that a placeholder inside the judged text stays as it is.
        parts = [self.instructions, self.examples, PLACEHOLDER.sub(fill, template)]
        return [{"role": "user", "content": "\n\n".join(filter(None, parts))}]

    @property
    def schema(self) -> dict[str, Any] | None:
        if not self.wants_json:
            return None
        if not self.template:
            return _object({c.name: self._answer(c, ["verdict"]) for c in self.criteria})
        return self._answer(self.criteria[0], self.verdict_field.split("."))

    def _answer(self, criterion: Criterion, path: list[str]) -> dict[str, Any]:
        verdict: dict[str, Any] = {"type": "string", "enum": list(choices_of(criterion))}
        if criterion.kind == Criterion.Kind.SCALE and (self.template or not criterion.levels):
            verdict = {"type": "number"}  # The owner's judge may have a scale of its own.
        for name in reversed(path[1:]):
            verdict = _object({name: verdict})
        return _object({"reasoning": {"type": "string"}, path[0]: verdict})

    def _instructions(self) -> str:
        example = {c.name: {"reasoning": "...", "verdict": "..."} for c in self.criteria}
        sections = [
            wordings.OPENINGS[self.wording],
            wordings.DATA_WARNING,
            self.guidelines and f"Guidelines:\n{wordings.reword(self.guidelines, self.wording)}",
            *map(self._describe, self.criteria),
            wordings.reword(self.instructions, self.wording),
            self.examples,
            wordings.CLOSINGS[self.wording],
            json.dumps(example, ensure_ascii=False),
        ]
        return "\n\n".join(filter(None, sections))

    def _describe(self, criterion: Criterion) -> str:
        levels = {level["value"]: level for level in criterion.levels}
        lines = []
        for choice, value in choices_of(criterion).items():
            label, description = (
                levels.get(value, {}).get(k, "") for k in ("label", "description")
            )
            named = label if criterion.kind == Criterion.Kind.SCALE and label != choice else ""
            meaning = ". ".join(filter(None, [named, wordings.reword(description, self.wording)]))
            lines.append(f"- {choice}: {meaning}" if meaning else f"- {choice}")
        question = wordings.reword(criterion.question, self.wording)
        heading = f'Criterion "{criterion.name}". {question}'.strip()
        if not lines:
            return f"{heading}\nThe verdict is a number."
        ordered = reversed(lines) if self.wording == 2 else lines
        return "\n".join([heading, "The verdict is one of:", *ordered])


@lru_cache(maxsize=32)
def compiled(pattern: str) -> Any:
    """A verdict pattern, which ignores letter case. Raises `InputError` if it is of no use."""
    if len(pattern) > MAX_PATTERN:
        raise InputError(f"The verdict pattern is over the limit of {MAX_PATTERN} characters.")
    found = compile_pattern(pattern, "The verdict pattern", any_case=True)
    if found.search(""):
        raise InputError("The verdict pattern matches an empty reply. Make it match the verdict.")
    return found


def check_template(prompt: Prompt) -> None:
    """Raise `InputError` unless an owner's template shows the output and can be read."""
    template, verdict_field = prompt.template, prompt.verdict_field
    if len(template) > MAX_TEMPLATE:
        raise InputError(f"The template is over the limit of {MAX_TEMPLATE:,} characters.")
    if prompt.verdict_pattern:
        if verdict_field:
            raise InputError("Give a verdict field or a verdict pattern, not both.")
        compiled(prompt.verdict_pattern)
    if verdict_field and not re.fullmatch(r"[^.]+(\.[^.]+){0,4}", verdict_field):
        raise InputError('Name the JSON field that holds the verdict, such as "score".')
    if not (verdict_field or prompt.verdict_pattern) and ASKS_FOR_JSON.search(template):
        raise InputError(
            'The template asks for JSON. Name the field that holds the verdict, such as "score".'
        )
    found = PLACEHOLDER.findall(template)
    if unknown := [double for double, _ in found if double and double not in PARTS]:
        raise InputError(
            f"The template names {{{{{unknown[0]}}}}}, which no item has. "
            "It may use text, text_b, input, context, code and data."
        )
    used = {PARTS.get(double or single) for double, single in found}
    for part in ("text", "text_b") if prompt.is_pair else ("text",):
        if not used & {part, "as_data"}:
            raise InputError(f"The template never shows the output. Put {{{{{part}}}}} in it.")


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()

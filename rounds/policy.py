"""The conditions that an attempt ran under. Attempts under different ones are never pooled."""

from dataclasses import dataclass

SANDBOXES = {
    "bubblewrap": "Code ran in a bubblewrap sandbox.",
    "landlock": "Code ran in a Landlock sandbox.",
    "none": "Code ran with no sandbox.",
}


@dataclass(frozen=True)
class Policy:
    max_turns: int
    max_tokens: int
    wall_seconds: float
    sandbox: str
    shares_process: bool = False
    tokens_overridden: bool = False

    @property
    def ceilings(self) -> str:
        turns = f"{self.max_turns:,} turn{'' if self.max_turns == 1 else 's'}"
        override = " (set by --max-tokens)" if self.tokens_overridden else ""
        return f"{turns}, {self.max_tokens:,} output tokens{override} and {self.wall_seconds:g} s"

    def __str__(self) -> str:
        sentences = [f"Each attempt had at most {self.ceilings}.", SANDBOXES.get(self.sandbox, "")]
        if self.shares_process:
            sentences.append(
                "This check shares a process with the attempt's code, which could tamper with it."
            )
        return " ".join(filter(None, sentences))

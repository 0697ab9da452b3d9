"""What has been said in an attempt so far, and what that leaves of each ceiling."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from rounds.agent.tools import DONE
from rounds.outcomes import Stop
from rounds.policy import Policy
from rounds.providers import Message, Reply

INSTRUCTIONS = (
    "Do the task by changing the files in your workspace with the tools. Only those files count: "
    "code in a reply is not seen. Paths are relative to the workspace. Call done when finished."
)
MALFORMED = "Your tool call was malformed and did not run. Send it again."


@dataclass
class Turn:
    """One reply, and the result of each of its tool calls that has run."""

    reply: Reply
    results: list[str] = field(default_factory=list)

    @property
    def is_blank(self) -> bool:
        """The provider billed the prompt and generated nothing, as on a cold start."""
        return self.reply.is_empty and not (self.reply.spent or self.reply.is_malformed_call)

    @property
    def messages(self) -> list[Message]:
        if self.reply.is_empty:  # Providers refuse an assistant's turn with nothing in it.
            return [{"role": "user", "content": MALFORMED}] if self.reply.is_malformed_call else []
        return [self.reply.echo()] + [
            {"role": "tool", "tool_call_id": call.id, "content": result}
            for call, result in zip(self.reply.tool_calls, self.results, strict=False)
        ]


class Transcript:
    """`seconds` is the attempt's own time so far: its model's work and its tools', and no waits."""

    def __init__(
        self,
        brief: str,
        policy: Policy,
        turns: Iterable[Turn] = (),
        seconds: float = 0.0,
        on_results: Callable[[Turn], None] = lambda turn: None,
    ) -> None:
        self.brief = brief
        self.policy = policy
        self.turns = list(turns)
        self.on_results = on_results
        self.seconds = seconds

    @property
    def messages(self) -> list[Message]:
        opening = [
            {"role": "system", "content": INSTRUCTIONS},
            {"role": "user", "content": self.brief},
        ]
        return opening + [message for turn in self.turns for message in turn.messages]

    def add(self, reply: Reply) -> None:
        self.turns.append(Turn(reply))
        self.seconds += reply.seconds

    @property
    def read_before(self) -> int | None:
        return self.turns[-1].reply.receipt.prompt_tokens if self.turns else None

    @property
    def seconds_left(self) -> float:
        return self.policy.wall_seconds - self.seconds

    @property
    def tokens_left(self) -> int:
        return self.policy.max_tokens - sum(turn.reply.spent for turn in self.turns)

    @property
    def said_anything(self) -> bool:
        return any(not turn.reply.is_empty for turn in self.turns)

    def stop(self) -> Stop | None:
        """Why the attempt must end now, if it must."""
        if self.turns and self.tokens_left >= 0 and (ending := self._own_ending()):
            return ending
        if self.tokens_left <= 0:
            return Stop.TOKENS
        if self.seconds_left <= 0:
            return Stop.WALL_CLOCK
        taken = sum(not turn.is_blank for turn in self.turns)
        return Stop.TURNS if taken >= self.policy.max_turns else None

    def _own_ending(self) -> Stop | None:
        reply = self.turns[-1].reply
        if calls := reply.tool_calls:
            ran = calls[: len(self.turns[-1].results)]
            return Stop.FINISHED if any(call.name == DONE for call in ran) else None
        if reply.is_cut_short:
            return Stop.TOKENS
        if self.turns[-1].is_blank:  # It is worth one more try, which costs no turn.
            return Stop.FINISHED if len(self.turns) > 1 and self.turns[-2].is_blank else None
        return None if reply.is_empty and reply.is_malformed_call else Stop.FINISHED

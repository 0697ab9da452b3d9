"""The simulated models. Each goes through its own cycle of good and bad answers to a task."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.resources import files
from itertools import count

from rounds.providers.scripted import Answer, Asked, Say, call

ENTRYPOINT = "solution.py"
TASKS = {"def due_dates(": "chores", "def split_bill(": "bill"}
CRASH = "crash"
TALK = "talk"


@dataclass
class SimulatedModel:
    """It reads the file, writes its next solution, and finishes. `price` is for each reply."""

    price: float | None
    answers: dict[str, list[str]]
    _asked: dict[str, Iterator[int]] = field(default_factory=lambda: defaultdict(count))

    def __call__(self, asked: Asked) -> Answer:
        task = next((task for sign, task in TASKS.items() if sign in asked.text), None)
        if task is None:
            return "I am a simulated model, and know only the built-in packs."
        if asked.turn == 0:
            look = call("read_file", path=ENTRYPOINT)
            return Say("I will look at the starting file first.", [look], cost=self.price)
        if asked.turn > 1:
            return Say(calls=[call("done", summary="It follows every rule.")], cost=self.price)
        answer = self.answers[task][next(self._asked[task]) % len(self.answers[task])]
        if answer == TALK:
            return Say("Take the rules one at a time, and test each of them.", cost=self.price)
        code = f"# Written by {asked.model}.\n{_solution(task, answer)}"
        return Say(calls=[call("write_file", path=ENTRYPOINT, content=code)], cost=self.price)


def _solution(task: str, answer: str) -> str:
    if answer == CRASH:
        return "from schedule_tools import plan\n" + _solution(task, "right")
    return files("rounds.demo.solutions").joinpath(f"{task}_{answer}.py").read_text()


careful = SimulatedModel(0.0021, {"chores": ["right"], "bill": ["right"]})
hasty = SimulatedModel(
    0.0003,
    {
        "chores": ["short_month", "right", "one_holiday", "short_month", "right", "short_month"],
        "bill": ["rounded", "first_pays", "right"],
    },
)
sloppy = SimulatedModel(
    None,
    {
        "chores": ["one_holiday", "short_month", TALK, "one_holiday"],
        "bill": ["first_pays", "rounded"],
    },
)
flaky = SimulatedModel(0.0008, {"chores": ["right", CRASH], "bill": ["right", CRASH]})

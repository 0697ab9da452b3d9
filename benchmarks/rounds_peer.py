"""The attempts of `benchmarks.rounds` as an Inspect task, run by the peer's own interpreter.

Usage: python rounds_peer.py PACK_FOLDER ATTEMPTS LOG_FOLDER. It prints how many passed.
"""

import json
import sys
from pathlib import Path
from typing import Any

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, mean, scorer
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import tool
from inspect_ai.util import sandbox


@tool
def write_file() -> Any:
    async def execute(path: str, content: str) -> str:
        """Create or replace a file.

        Args:
            path: Where the file goes.
            content: The whole of it.
        """
        await sandbox().write_file(path, content)
        return "Written."

    return execute


@tool
def done() -> Any:
    async def execute(summary: str) -> str:
        """Finish.

        Args:
            summary: What was done.
        """
        return "Finished."

    return execute


@scorer(metrics=[mean()])
def hidden_check(pack: Path) -> Any:
    async def score(state: Any, target: Any) -> Any:
        for script in pack.glob("*.py"):
            await sandbox().write_file(script.name, script.read_text())
        ran = await sandbox().exec([sys.executable, "check.py"])
        return Score(value=int(json.loads(ran.stdout.splitlines()[-1])["passed"]))

    return score


def main(pack: Path, attempts: int, logs: str) -> None:
    files = {"solution.py": str(pack / "fixture" / "solution.py")}
    brief = (pack / "brief.md").read_text()
    turn = generate(tool_calls="single")
    task = inspect_ai.Task(
        dataset=[Sample(brief, files=files) for _ in range(attempts)],
        solver=[use_tools(write_file(), done()), turn, turn],
        scorer=hidden_check(pack),
        sandbox="local",
    )
    [log] = inspect_ai.eval(task, "openai-api/scripted/solver", display="none", log_dir=logs)
    print(round(log.results.scores[0].metrics["mean"].value * log.results.completed_samples))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3])

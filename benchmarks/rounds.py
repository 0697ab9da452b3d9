"""Whole commands, start-up included: Assay with its sandbox beside inspect-ai with none.

Both make two turns and run the same check for each attempt, against one instant loopback
endpoint. Assay also runs the pack's outcome.py. The peer needs an environment of its own:

    python -m venv /tmp/peer && /tmp/peer/bin/pip install inspect-ai openai
    python -m benchmarks.rounds /tmp/peer/bin/python
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from packs.pack import builtin_folder
from rounds.providers.scripted import ScriptedEndpoint, writes

PACK = builtin_folder("split-the-bill")
PEER = Path(__file__).with_name("rounds_peer.py")
TARGETS = {1: 0.5, 200: 0.5}


@dataclass(frozen=True)
class Bench:
    endpoint: ScriptedEndpoint
    peer_python: str
    scratch: Path

    def assay(self, attempts: int) -> float:
        arguments = ["repeat", str(PACK), "--models", "scripted:solver", "--n", str(attempts)]
        seconds, output = self._timed(
            [sys.executable, "-m", "assay", *arguments, "--json"], attempts
        )
        result = json.loads(output)
        assert result["models"][0]["passed"] == attempts, result["models"]
        assert "no sandbox" not in result["policy"], result["policy"]
        return seconds

    def peer(self, attempts: int) -> float:
        arguments = [str(PEER), str(PACK), str(attempts), str(self.scratch / "logs")]
        seconds, output = self._timed([self.peer_python, "-P", *arguments], attempts)
        assert int(output.splitlines()[-1]) == attempts, output
        return seconds

    def _timed(self, command: list[str], attempts: int) -> tuple[float, str]:
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.scratch),
            "ASSAY_HOME": str(self.scratch / "assay"),
            **self.endpoint.environment("scripted"),
        }
        self.endpoint.requests.clear()
        began = time.perf_counter()
        ran = subprocess.run(
            command, env=environment, stdout=subprocess.PIPE, text=True, check=True
        )
        seconds = time.perf_counter() - began
        assert len(self.endpoint.requests) == 2 * attempts
        return seconds, ran.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer_python", help="a Python that has inspect-ai and openai")
    parser.add_argument("--attempts", type=int, nargs="+", default=list(TARGETS))
    parser.add_argument("--runs", type=int, default=3, help="the median of this many is shown")
    options = parser.parse_args()
    solver = writes({"solution.py": (PACK / "reference" / "solution.py").read_text()})
    with ScriptedEndpoint({"solver": solver}) as endpoint, tempfile.TemporaryDirectory() as scratch:
        bench = Bench(endpoint, options.peer_python, Path(scratch))
        first = bench.assay(1), bench.peer(1)
        print("First use, which creates the database: Assay {:.2f} s, peer {:.2f} s".format(*first))
        for attempts in options.attempts:
            pairs = [(bench.assay(attempts), bench.peer(attempts)) for _ in range(options.runs)]
            ours, theirs = map(statistics.median, zip(*pairs, strict=True))
            target = f" (target: at most {TARGETS[attempts]})" if attempts in TARGETS else ""
            print(
                f"{attempts:>4} attempts: Assay {ours:.2f} s, inspect-ai {theirs:.2f} s, "
                f"ratio {ours / theirs:.2f}{target}",
                flush=True,
            )


if __name__ == "__main__":
    main()

"""Whole commands, start-up included: `assay eval` beside promptfoo and Inspect, at their defaults.

All ask one loopback endpoint the same made-up sums and grade the replies. A judge run and a
documentation round make as many calls. The peers need places of their own:

    npm install --prefix /tmp/peers promptfoo
    python -m venv /tmp/peers/inspect && /tmp/peers/inspect/bin/pip install inspect-ai openai
    python -m benchmarks.datasets /tmp/peers
    python -m benchmarks.datasets --memory 20000000    # 100,000 cases, with no peer
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rounds.providers.scripted import Asked, ScriptedEndpoint

PEER = Path(__file__).with_name("datasets_peer.py")
ASSAY = [sys.executable, "-m", "assay"]
MODEL = "openai:model"
#: Cases, and the seconds that a reply takes.
TRIALS = [(1_319, 0.0), (200, 0.5)]
MANY = 100_000
STORY = "A shop sells apples by the crate, and keeps count of them at the end of each day. " * 3
VERDICT = json.dumps({"right": {"reasoning": "The sum holds.", "verdict": "pass"}})


@dataclass(frozen=True)
class Ran:
    wall: float
    cpu: float
    megabytes: float
    calls: int
    output: str


class Bench:
    def __init__(self, endpoint: ScriptedEndpoint, scratch: Path) -> None:
        self.endpoint, self.scratch = endpoint, scratch
        self.delay = 0.0
        self.calls: list[None] = []
        endpoint.models["model"], endpoint.requests = self.answer, deque(maxlen=1)

    def answer(self, asked: Asked) -> str:
        self.calls.append(None)
        time.sleep(self.delay)
        if "verdict" in asked.text:
            return VERDICT
        found = re.search(r"(\d+) plus (\d+)", asked.text)
        return f"{STORY}\nA: {sum(map(int, found.groups())) if found else 0}"

    def run(self, *command: object, may_stop: bool = False) -> Ran:
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.scratch),
            "PYTHONPATH": str(Path(__file__).parents[1]) * (command[0] == sys.executable),
            **self.endpoint.environment("openai"),
            **{f"PROMPTFOO_DISABLE_{name}": "1" for name in ("TELEMETRY", "UPDATE", "SHARING")},
            # Whatever else a peer would send ends at our endpoint, which is no proxy.
            "HTTPS_PROXY": self.endpoint.url.removesuffix("/v1"),
            "NO_PROXY": "127.0.0.1",
        }
        self.calls.clear()
        with tempfile.TemporaryFile("w+") as said:
            began = time.perf_counter()
            process = subprocess.Popen(
                list(map(str, command)), cwd=self.scratch, env=environment, stdout=said, stderr=said
            )
            _, status, used = os.wait4(process.pid, 0)
            wall, process.returncode = time.perf_counter() - began, status
            said.seek(0)
            output = said.read()
        assert os.waitstatus_to_exitcode(status) in (0, may_stop), output[-2000:]
        cpu = used.ru_utime + used.ru_stime
        return Ran(wall, cpu, used.ru_maxrss / 1024, len(self.calls), output)

    def pack(self, cases: int) -> str:
        """Writes NAME.csv, the pack NAME, and a right output for each case in NAME-outputs.csv."""
        name = f"sums{cases}"
        rows = [f'{n},"{STORY}What is {n} plus {cases}?",{n + cases}\n' for n in range(cases)]
        outputs = [f'{n},"{STORY}A: {n + cases}"\n' for n in range(cases)]
        (self.scratch / f"{name}.csv").write_text("id,question,answer\n" + "".join(rows))
        (self.scratch / f"{name}-outputs.csv").write_text("id,text\n" + "".join(outputs))
        self.run(*ASSAY, "init", name, "--dataset", f"{name}.csv")
        return name

    def promptfoo(self, peers: Path, name: str) -> Ran:
        settings = {
            "prompts": ["{{question}}"],
            "providers": ["openai:chat:model"],
            "defaultTest": {"assert": [{"type": "contains", "value": "A: {{answer}}"}]},
            "tests": f"file://{name}.csv",
        }
        (self.scratch / "promptfooconfig.json").write_text(json.dumps(settings))
        return self.run(peers / "node_modules/.bin/promptfoo", "eval")

    def trial(self, peers: Path, cases: int) -> Iterator[tuple[str, Ran]]:
        name = self.pack(cases)
        yield "promptfoo", self.promptfoo(peers, name)
        ran = self.run(peers / "inspect/bin/python", "-P", PEER, f"{name}.csv", "logs")
        assert int(ran.output.split()[-1]) == cases, ran.output
        yield "Inspect", ran
        ran = self.run(*ASSAY, "eval", name, "--models", MODEL)
        assert "100.0%" in ran.output or "100%" in ran.output, ran.output
        yield "assay eval", ran
        criterion = ("--criterion", "right", "--scale", "pass-fail")
        self.run(*ASSAY, "import", name, "--items", f"{name}-outputs.csv", *criterion)
        once = ("--repeats", "1", "--no-probes")
        yield "assay run-judge", self.run(*ASSAY, "run-judge", name, "--model", MODEL, *once)
        yield "assay generate", self.run(*ASSAY, "generate", self.corpus(cases), "--models", MODEL)

    def corpus(self, symbols: int) -> Path:
        (source := self.scratch / f"docs{symbols}" / "source").mkdir(parents=True)
        # The module is a symbol too.
        functions = (f"def add_{n}(number):\n    return number + {n}\n" for n in range(1, symbols))
        (source / "sums.py").write_text("\n\n".join(functions))
        (source.parent / "brief.md").write_text("Document it.")
        head = f'name = "docs{symbols}"\nversion = "1"\nkind = "documentation"\n'
        (source.parent / "pack.toml").write_text(
            f'{head}[[corpus]]\nfolder = "source"\naccept_licence = "unknown"\n'
        )
        self.run(*ASSAY, "build-corpus", source.parent)
        return source.parent


def speed(bench: Bench, peers: Path) -> None:
    first = bench.pack(2)  # Each tool makes its database on first use, which is not timed.
    bench.run(*ASSAY, "validate", first)
    bench.promptfoo(peers, first)
    for cases, bench.delay in TRIALS:
        print(f"{cases:,} replies of {bench.delay} s; load average {os.getloadavg()[0]:.1f}")
        for name, ran in bench.trial(peers, cases):
            assert ran.calls == cases, (name, ran.calls, ran.output)
            print(
                f"  {name:<16}{ran.wall:6.1f} s wall {ran.cpu:6.1f} s CPU {ran.megabytes:5.0f} MB",
                flush=True,
            )


def memory(bench: Bench, tokens: int) -> None:
    """Sent outputs for every case, beside a model that answers as many as `tokens` pay for."""
    name = bench.pack(MANY)
    systems = ("--outputs", f"{name}-outputs.csv", "--models", MODEL)
    ran = bench.run(*ASSAY, "eval", name, *systems, "--max-tokens", 2 * tokens, may_stop=True)
    assert f"{MANY:,}" in ran.output, ran.output
    print(f"{MANY:,} cases and sent outputs, {ran.calls:,} calls: {ran.megabytes:.0f} MB")
    print(f"{ran.wall:.0f} s wall, {ran.cpu:.0f} s CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    either = parser.add_mutually_exclusive_group(required=True)
    either.add_argument("peers", type=Path, nargs="?", help="where the peers are installed")
    either.add_argument("--memory", type=int, metavar="TOKENS", help="a call uses about 140")
    options = parser.parse_args()
    with ScriptedEndpoint() as endpoint, tempfile.TemporaryDirectory() as scratch:
        bench = Bench(endpoint, Path(scratch))
        if options.memory:
            memory(bench, options.memory)
        else:
            speed(bench, options.peers.absolute())


if __name__ == "__main__":
    main()
